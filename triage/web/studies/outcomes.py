"""The page that previews, imports and removes outcomes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from detection.tables.outcomes import MOST_LABEL_VALUES, with_meanings
from detection.tables.roles import Roles
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.outcomes import imports
from triage.models import Dataset
from triage.web.access import Request, dataset_action, dataset_view, paginate
from triage.web.uploads.meanings import read_meanings

FILES_A_PAGE = 20


class OutcomesForm(forms.Form):
    file = forms.FileField(help_text="Any format that an upload takes, with a header row.")
    all_incidents = forms.BooleanField(
        label="Every row of the file is an incident", required=False, help_text="As in a list of chargebacks."
    )
    id_column = forms.CharField(required=False)
    outcome_column = forms.CharField(required=False)
    sheet = forms.CharField(required=False, help_text="If blank, a workbook's largest.")
    encoding = forms.CharField(required=False, help_text="Needed unless it is UTF-8, UTF-16 or Windows-1252.")


@dataset_view(Permission.VIEW)
def outcomes_page(request: Request, dataset: Dataset) -> HttpResponse:
    """The file stays in the form, and is sent again with each answer until it is imported."""
    context: dict[str, Any] = {"form": OutcomesForm()}
    if request.method == "POST":
        require(request.user, Permission.MANAGE, dataset)
        form = OutcomesForm(_answers_for_this_file(request), request.FILES)
        context = {"form": form} | (_preview_or_import(request, form) if form.is_valid() else {})
    files = dataset.outcome_imports.defer("meanings").select_related("user").order_by("-pk")
    context["files"] = paginate(request, files, FILES_A_PAGE)
    context["stored"] = dataset.outcomes.aggregate(rows=Count("pk"), incidents=Count("pk", filter=Q(incident=True)))
    return render(request, "studies/outcomes.html", context)


@dataset_action(Permission.MANAGE)
def remove_one(request: Request, dataset: Dataset, import_id: int) -> HttpResponse:
    imports.remove_import(request.user, dataset, import_id)
    messages.success(request, "That file's outcomes were removed.")
    return redirect("outcomes", dataset.pk)


@dataset_action(Permission.MANAGE)
def remove_all(request: Request, dataset: Dataset) -> HttpResponse:
    imports.remove_outcomes(request.user, dataset)
    messages.success(request, "The imported outcomes were removed.")
    return redirect("outcomes", dataset.pk)


def _answers_for_this_file(request: Request) -> QueryDict:
    """The columns on the page may be those of the file that was chosen before."""
    answers = request.POST.copy()
    if answers.get("previewed", _identity_of_file(request)) != _identity_of_file(request):
        answers["id_column"] = answers["outcome_column"] = ""
    return answers


def _identity_of_file(request: Request) -> str:
    return "".join(f"{file.name} {file.size}" for file in request.FILES.getlist("file"))


def _preview_or_import(request: Request, form: OutcomesForm) -> dict[str, Any]:
    fields = dict(form.cleaned_data)
    if fields["all_incidents"]:
        fields["outcome_column"] = ""
    elif answers := read_meanings(request.POST).get(fields["outcome_column"]):
        roles = with_meanings(Roles(), answers)
        fields |= {name: getattr(roles, name) for name in ("incident_values", "normal_values", "unknown_values")}
    preview = imports.preview_outcomes(request.user, request.dataset, **fields)
    if "import" in request.POST and preview.result:
        return {"form": OutcomesForm(), "result": imports.import_outcomes(request.user, request.dataset, **fields)}
    values = preview.file.values if preview.file and not fields["all_incidents"] else []
    return {"preview": preview, "previewed": _identity_of_file(request), "values": values[:MOST_LABEL_VALUES]}
