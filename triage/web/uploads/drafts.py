"""Choosing a file and previewing it, for a new dataset or an existing one."""

from dataclasses import replace
from pathlib import PurePath

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from detection.tables.roles import Role
from detection.tables.table import Layout
from triage.domain.core.permissions import Permission, may_create_datasets
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.drafts import (
    Entered,
    Preview,
    confirm_draft,
    get_draft,
    preview_draft,
    start_draft,
    upload_made_from,
)
from triage.domain.intake.uploads.samples import create_sample
from triage.domain.store.privacy.shown import Shown
from triage.models import Dataset, Draft, Upload
from triage.web.access import Request, dataset_view
from triage.web.uploads.column_table import column_table, read_choices
from triage.web.uploads.forms import FileForm, NewDatasetForm, ReadingForm
from triage.web.uploads.loading import read_rule, rule_menu

KEPT = ("type:", "role:", "meaning:", "rows_are", "rule_mode", "rule_key", "same_rows", "replace_outcomes")
"""The fields that a file which cannot be read has no place to show."""

page = require_http_methods(["GET", "HEAD", "POST"])


@page
def new_dataset(request: Request) -> HttpResponse:
    if not may_create_datasets(request.user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        return redirect("first-preview", start_draft(request.user, form.cleaned_data["file"]).pk)
    return render(request, "uploads/new_dataset.html", {"form": form})


@require_POST
def sample(request: Request) -> HttpResponse:
    upload = create_sample(request.user, request.POST.get("kind", "payments"))
    return redirect("upload", upload.dataset_id, upload.pk)


@page
def first_preview(request: Request, draft_id: int) -> HttpResponse:
    return _draft_page(request, draft_id, None)


@dataset_view(Permission.MANAGE)
def preview(request: Request, dataset: Dataset, draft_id: int) -> HttpResponse:
    return _draft_page(request, draft_id, dataset)


def _draft_page(request: Request, draft_id: int, dataset: Dataset | None) -> HttpResponse:
    if upload := upload_made_from(request.user, draft_id):
        return redirect("upload", upload.dataset_id, upload.pk)
    return _preview_page(request, get_draft(request.user, draft_id, dataset))


def _preview_page(request: Request, draft: Draft) -> HttpResponse:
    if "discard" in request.POST:
        draft.delete()
        return redirect("uploads", draft.dataset_id) if draft.dataset_id else redirect("dataset-new")
    data = request.POST or _defaults(draft)
    reading, choices = ReadingForm(data), read_choices(data)
    new = None if draft.dataset else NewDatasetForm(data)
    is_valid = (new is None or new.is_valid()) and reading.is_valid()
    fields = new.cleaned_data if new else {}
    options = reading.options(draft.dataset.timezone if draft.dataset else fields.get("timezone", "UTC"))
    options = replace(options, records=draft.options.get("records", False))
    answers = Answers.given(data.get("same_rows"), data.get("replace_outcomes"))
    entered = Entered(options, choices, answers, read_rule(data), known_normal="known_normal" in data)
    is_confirmed = "confirm" in data and is_valid
    shown = confirm_draft(request.user, draft, entered, **fields) if is_confirmed else preview_draft(draft, entered)
    if isinstance(shown, Upload):
        return redirect("upload", shown.dataset_id, shown.pk)

    context = {"draft": draft, "preview": shown, "new": new, "reading": reading, "data": data}
    with timezone.override(options.timezone):
        if shown.table is None:
            reading.show(Layout(encoding="Automatic", header_row=1), [])
            context["kept"] = [(name, value) for name in data if name.startswith(KEPT) for value in data.getlist(name)]
        else:
            context |= _describe(shown, draft, reading, data)
        return render(request, "uploads/preview.html", context)


def _defaults(draft: Draft) -> QueryDict:
    name = PurePath(Shown(draft).name.removesuffix(".gz")).stem.replace("_", " ").strip()[:200]
    data = QueryDict(mutable=True)
    data.update({"name": name[:1].upper() + name[1:], "capacity": str(Dataset().capacity), "timezone": "UTC"})
    data.update({option: value for option, value in draft.options.items() if option in ReadingForm.base_fields})
    return data


def _describe(shown: Preview, draft: Draft, reading: ReadingForm, data: QueryDict) -> dict[str, object]:
    table, roles = shown.table, shown.roles or (draft.dataset and draft.dataset.file_roles)
    assert table is not None
    assert roles
    questions = {question.option: question for question in table.questions[::-1]}
    reading.show(table.layout, list(questions))
    notes = shown.suggestion.reasons if shown.suggestion else {}
    roles = roles if roles.label in table.names else roles.with_role(roles.label or "", Role.IGNORED)
    return {
        "questions": list(questions.values()),
        "arrival": shown.arrival,
        "rows": len(table),
        "is_partial": shown.is_partial,
        "loading": shown.rule and rule_menu(shown.rule, table.names, data),
        "columns": column_table(
            table.columns,
            table.values,
            roles,
            read_choices(data),
            notes,
            str(data.get("find", "")),
            draft.dataset or Dataset(),
        ),
        "outcomes": shown.suggestion.outcomes if shown.suggestion and not roles.label else (),
    }


urlpatterns = [
    path("datasets/new/", new_dataset, name="dataset-new"),
    path("datasets/new/sample/", sample, name="dataset-sample"),
    path("datasets/new/<int:draft_id>/", first_preview, name="first-preview"),
    path("datasets/<int:dataset_id>/uploads/preview/<int:draft_id>/", preview, name="preview"),
]
