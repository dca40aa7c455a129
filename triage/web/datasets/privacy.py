"""A dataset's personal data: what is masked, how long rows are kept, and who is erased."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from triage.domain.core.permissions import Permission
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.upkeep.erasure.erasures import erasable_columns, request_erasure
from triage.models import Dataset
from triage.web.access import Request, dataset_action, dataset_view, under_lock
from triage.web.forms import EditForm, refusals_on

ERASURES_LISTED = 50


class PrivacyForm(EditForm, forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ["masked_columns", "retention_days"]

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, record=dataset)
        self.fields["masked_columns"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in dataset.column_types],
            widget=forms.CheckboxSelectMultiple,
            required=False,
            help_text="Card numbers and IBANs are masked in every column, without being chosen here.",
        )


@dataset_view(Permission.MANAGE)
@under_lock
def privacy(request: Request, dataset: Dataset) -> HttpResponse:
    form = PrivacyForm(request.POST or None, dataset)
    if form.is_valid():
        with refusals_on(form):
            update_dataset(request.user, dataset, **form.changes)
            messages.success(request, "Saved.")
            return redirect("dataset-privacy", dataset.pk)
    context = {
        "form": form,
        "columns": sorted(erasable_columns(dataset), key=lambda name: name not in dataset.roles.entities),
        "erasures": dataset.erasures.select_related("user", "job").order_by("-pk")[:ERASURES_LISTED],
    }
    return render(request, "datasets/privacy.html", context)


@dataset_action(Permission.MANAGE)
def erase(request: Request, dataset: Dataset) -> HttpResponse:
    erasure = request_erasure(request.user, dataset, request.POST.get("column", ""), request.POST.get("value", ""))
    messages.success(request, f"{erasure} has begun. Reload this page to see it finish.")
    return redirect("dataset-privacy", dataset.pk)


urlpatterns = [
    path("datasets/<int:dataset_id>/settings/privacy/", privacy, name="dataset-privacy"),
    path("datasets/<int:dataset_id>/settings/privacy/erase/", erase, name="dataset-erase"),
]
