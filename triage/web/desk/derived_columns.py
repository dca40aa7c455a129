"""The page of the columns that are worked out from others."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from detection.tables.formulas import LONGEST_FORMULA, SIGNS, USAGES
from detection.tables.roles import Role
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.deriving import remove_derived, save_derived
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset, DerivedColumn
from triage.models.rules import DERIVED_ROLES
from triage.web.access import Request, dataset_action, dataset_view, under_lock
from triage.web.forms import EditForm, refusals_on

EXAMPLES = 3
ROLES = [(role.value, role.replace("_", " ").capitalize()) for role in DERIVED_ROLES]


class DerivedForm(forms.Form):
    name = forms.CharField(max_length=100)
    formula = forms.CharField(
        max_length=LONGEST_FORMULA,
        help_text="Such as left(card, 6), or `Torque [Nm]` * speed. Backticks go round a name with spaces or signs.",
    )
    role = forms.ChoiceField(label="The ranker reads it as", choices=ROLES, initial=Role.MEASURE)


class EditDerivedForm(EditForm, DerivedForm):
    name = forms.CharField(widget=forms.TextInput({"readonly": True}))  # Rules find it by its name.


@dataset_view(Permission.VIEW)
@under_lock
def derived_columns(request: Request, dataset: Dataset) -> HttpResponse:
    edited = dataset.derived_columns.filter(name=request.GET.get("name", "").replace("\0", "")).first()
    form = EditDerivedForm(request.POST or None, record=edited) if edited else DerivedForm(request.POST or None)
    if request.method == "POST":
        require(request.user, Permission.MANAGE, dataset)
    if form.is_valid():
        with refusals_on(form):
            if not edited and dataset.derived_columns.filter(name=form.cleaned_data["name"]).exists():
                raise Conflict("There is a derived column of this name already. Edit it, or choose another name.")
            save_derived(request.user, dataset, **form.cleaned_data)
            messages.success(request, "Saved. The rows are being ranked again.")
            return redirect("derived-columns", dataset.pk)
    problems, roles = dataset.added.problems, dataset.roles
    context = {
        "form": form,
        "lines": [
            (column, dict(ROLES).get(roles.role_of(column.name)), problems.get(column.name) or _examples(column))
            for column in dataset.derived_columns.all()
        ],
        "functions": [SIGNS, *USAGES],
    }
    return render(request, "desk/derived_columns.html", context)


@dataset_action(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, derived_id: int) -> HttpResponse:
    remove_derived(request.user, get_object_or_404(dataset.derived_columns, pk=derived_id))
    messages.success(request, "The column is removed.")
    return redirect("derived-columns", dataset.pk)


def _examples(column: DerivedColumn) -> str:
    shown = reader_of(column.dataset).newest(column.name, EXAMPLES)
    return ", ".join(
        f"{value:.6g}" if isinstance(value, float) else "blank" if value is None else str(value) for value in shown
    )


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/columns/", derived_columns, name="derived-columns"),
    path("datasets/<int:dataset_id>/rules/columns/<int:derived_id>/remove/", remove, name="derived-column-remove"),
]
