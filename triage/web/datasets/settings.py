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
from triage.domain.upkeep.erasure.erasures import erasable_columns, request_erasure
from triage.models import Dataset
from triage.web.access import Request, dataset_action, dataset_view, under_lock
from triage.web.datasets.fields import LinesField, RotaForm
from triage.web.datasets.ranking_form import RankingForm
from triage.web.datasets.words_form import WordsForm
from triage.web.forms import EditForm, TimezoneField, refusals_on

SECTIONS = {
    "Dataset": ["name", "timezone", "guidelines", "verdict_reasons"],
    "Capacity": ["capacity", "weekday_capacity", "days_off", "capacity_per_analyst"],
    "Queue": ["audit_share", "second_review_share", "lease_minutes", "stop_at_line", "urgent_chance"],
    "Rows": ["eligible_days", "first_upload_whole", "settling_days", "follow_days", "normal_from", "normal_until"],
}
FIELDS = [name for names in SECTIONS.values() for name in names]
ERASURES_LISTED = 50
RANKED_AGAIN = "Saved. Today's waiting alerts are being ranked again."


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


class SettingsForm(RotaForm):
    timezone = TimezoneField()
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
    sections = {title: [form[name] for name in names] for title, names in SECTIONS.items()}
    return _edit(request, form, "settings", RANKED_AGAIN, sections=sections)


@dataset_view(Permission.MANAGE)
@under_lock
def ranking(request: Request, dataset: Dataset) -> HttpResponse:
    form = RankingForm(request.POST or None, dataset=dataset)
    return _edit(request, form, "ranking", RANKED_AGAIN, notes=detector_notes(dataset))


@dataset_view(Permission.MANAGE)
@under_lock
def words(request: Request, dataset: Dataset) -> HttpResponse:
    form = WordsForm(request.POST or None, dataset=dataset)
    return _edit(request, form, "words", "Saved. Alerts that are still waiting will use these words.")


@dataset_view(Permission.MANAGE)
@under_lock
def privacy(request: Request, dataset: Dataset) -> HttpResponse:
    columns = sorted(erasable_columns(dataset), key=lambda name: name not in dataset.roles.entities)
    erasures = dataset.erasures.select_related("user", "job").order_by("-pk")[:ERASURES_LISTED]
    form = PrivacyForm(request.POST or None, dataset)
    return _edit(request, form, "privacy", "Saved.", columns=columns, erasures=erasures)


@dataset_action(Permission.MANAGE)
def erase(request: Request, dataset: Dataset) -> HttpResponse:
    erasure = request_erasure(request.user, dataset, request.POST.get("column", ""), request.POST.get("value", ""))
    messages.success(request, f"{erasure} has begun. Reload this page to see it finish.")
    return redirect("dataset-privacy", dataset.pk)


@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        if request.POST.get("name", "").strip() != dataset.name:
            raise InputError("The name does not match, so nothing was removed.")
        remove_dataset(request.user, dataset)
        messages.success(request, f"{dataset.name} is removed.")
        return redirect("home")
    return render(request, "datasets/remove.html", {"contents": contents_of(dataset)})


def _edit(request: Request, form: EditForm, page: str, saved: str, **context: Any) -> HttpResponse:
    if form.is_valid():
        with refusals_on(form):
            update_dataset(request.user, request.dataset, **form.changes)
            messages.success(request, saved)
            return redirect(request.path)
    return render(request, f"datasets/{page}.html", {"form": form} | context)


urlpatterns = [
    path("datasets/<int:dataset_id>/settings/", general, name="dataset-settings"),
    path("datasets/<int:dataset_id>/settings/ranking/", ranking, name="ranking-settings"),
    path("datasets/<int:dataset_id>/settings/words/", words, name="dataset-words"),
    path("datasets/<int:dataset_id>/settings/privacy/", privacy, name="dataset-privacy"),
    path("datasets/<int:dataset_id>/settings/privacy/erase/", erase, name="dataset-erase"),
    path("datasets/<int:dataset_id>/settings/remove/", remove, name="dataset-remove"),
]
