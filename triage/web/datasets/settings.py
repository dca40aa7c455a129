"""A dataset's settings, and its removal."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from detection.errors import InputError
from triage.domain.core.permissions import Permission
from triage.domain.intake.datasets.settings import contents_of, remove_dataset, update_dataset
from triage.domain.ranking.scoring.assessments import detector_notes
from triage.models import Dataset
from triage.models.validators import timezone_names
from triage.web.access import Request, dataset_view, under_lock
from triage.web.datasets.fields import LinesField, RotaForm
from triage.web.datasets.ranking_form import RankingForm
from triage.web.forms import refusals_on

SECTIONS = {
    "Dataset": ["name", "timezone", "guidelines", "verdict_reasons"],
    "Capacity": ["capacity", "weekday_capacity", "days_off", "capacity_per_analyst"],
    "Queue": ["audit_share", "second_review_share", "lease_minutes", "stop_at_line", "urgent_chance"],
    "Rows": ["eligible_days", "first_upload_whole", "settling_days", "follow_days", "normal_from", "normal_until"],
}
FIELDS = [name for names in SECTIONS.values() for name in names]


class SettingsForm(RotaForm):
    timezone = forms.ChoiceField(label="Time zone", choices=lambda: [(name, name) for name in timezone_names()])
    verdict_reasons = LinesField(required=False, help_text="One to a line. An analyst may add one to a verdict.")

    class Meta:
        model = Dataset
        fields = FIELDS
        widgets = {
            "guidelines": forms.Textarea({"rows": 4}),
            "normal_from": forms.DateInput({"type": "date"}),
            "normal_until": forms.DateInput({"type": "date"}),
        }
        help_texts = {"normal_until": "Detectors fit on these dates alone, and their rows are not queued."}


@dataset_view(Permission.MANAGE)
@under_lock
def general(request: Request, dataset: Dataset) -> HttpResponse:
    form = SettingsForm(request.POST or None, record=dataset)
    if form.is_valid():
        with refusals_on(form):
            return _save(request, **form.changes)
    sections = {title: [form[name] for name in names] for title, names in SECTIONS.items()}
    return render(request, "datasets/settings.html", {"form": form, "sections": sections})


@dataset_view(Permission.MANAGE)
@under_lock
def ranking(request: Request, dataset: Dataset) -> HttpResponse:
    form = RankingForm(request.POST or None, dataset=dataset)
    if form.is_valid():
        with refusals_on(form):
            return _save(request, ranking=form.ranking())
    return render(request, "datasets/ranking.html", {"form": form, "notes": detector_notes(dataset)})


@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("name", "").strip() != dataset.name:
            raise InputError("The name does not match, so nothing was removed.")
        remove_dataset(request.user, dataset)
        messages.success(request, f"{dataset.name} is removed.")
        return redirect("home")
    return render(request, "datasets/remove.html", {"contents": contents_of(dataset)})


def _save(request: Request, **fields: Any) -> HttpResponse:
    update_dataset(request.user, request.dataset, **fields)
    messages.success(request, "Saved. Today's waiting alerts are being ranked again.")
    return redirect(request.path)


urlpatterns = [
    path("datasets/<int:dataset_id>/settings/", general, name="dataset-settings"),
    path("datasets/<int:dataset_id>/settings/ranking/", ranking, name="ranking-settings"),
    path("datasets/<int:dataset_id>/settings/remove/", remove, name="dataset-remove"),
]
