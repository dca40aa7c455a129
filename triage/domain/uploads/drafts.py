"""Previewing a file before it is added, to a dataset or as the start of a new one."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from detection.errors import InputError
from detection.tables.choices import Choices
from detection.tables.options import ReadOptions
from detection.tables.outcomes import Outcome, known_outcomes
from detection.tables.roles import Roles
from detection.tables.suggestions import Suggestion, suggest_roles
from detection.tables.table import Table
from triage.domain.datasets.settings import create_dataset
from triage.domain.errors import Conflict
from triage.domain.permissions import Permission, may_create_datasets, require
from triage.domain.uploads.reading import check_columns, compare_columns, read_for
from triage.domain.uploads.receiving import queue_upload, received
from triage.models import Dataset, Draft, Upload, User

PREVIEW_ROWS = 50_000
"""More would settle more ambiguities and roles without asking, and make each correction slower."""
DRAFT_LIFETIME = timedelta(days=1)


@dataclass(frozen=True)
class Preview:
    table: Table | None
    """None if the file cannot be read with these options."""
    suggestion: Suggestion | None = None
    """None if the dataset already has its roles."""
    roles: Roles | None = None
    notices: tuple[str, ...] = ()
    problem: str = ""

    @property
    def is_ready(self) -> bool:
        return self.table is not None and not self.problem and not self.table.questions


def start_draft(user: User, file: File, dataset: Dataset | None = None) -> Draft:
    _require_may_add(user, dataset)
    with received(file) as fields:
        return Draft.objects.create(user=user, dataset=dataset, **fields)


@transaction.atomic
def reopen_as_draft(user: User, upload: Upload) -> Draft:
    """A failed upload's file, to be previewed and added again."""
    require(user, Permission.MANAGE, upload.dataset)
    if upload.status != Upload.Status.FAILED:
        raise Conflict("Only a file that could not be added can be previewed again.")
    fields = {name: getattr(upload, name) for name in ("dataset", "name", "source", "size", "options")}
    return Draft.objects.create(user=user, **fields)


def get_draft(user: User, draft_id: int, dataset: Dataset | None) -> Draft:
    _require_may_add(user, dataset)
    return get_object_or_404(Draft, pk=draft_id, user=user, dataset=dataset)


def discard_stale_drafts() -> None:
    Draft.objects.filter(created_at__lt=timezone.now() - DRAFT_LIFETIME).delete()


def preview_draft(draft: Draft, options: ReadOptions, choices: Choices) -> Preview:
    """What the first rows look like with these options and corrections, and whatever stands in the way."""
    try:
        return _preview(draft, replace(options, types=choices.needed_types), choices)
    except InputError as error:
        if choices.needed_types:
            # The columns must stay in view, so that the type at fault can be changed back.
            with suppress(InputError):
                return replace(_preview(draft, options, choices), problem=str(error))
        return Preview(None, problem=str(error))


def confirm_draft(
    user: User, draft: Draft, options: ReadOptions, choices: Choices, *, known_normal: bool = False, **new_dataset: Any
) -> Upload:
    """Add the file as it was previewed. A draft without a dataset creates one from the fields given."""
    _require_may_add(user, draft.dataset)
    preview = preview_draft(draft, options, choices)
    if preview.table is None or not preview.is_ready:
        raise InputError(preview.problem or "Answer the question about how to read the file first.")
    # The rest of the file must not turn a column that was previewed as a measure into text.
    settled = {*choices.needed_types, *(preview.roles.numbers if preview.roles else ())}
    options = replace(options, types={c.name: c.type for c in preview.table.columns if c.name in settled})
    with transaction.atomic():
        if not Draft.objects.select_for_update().filter(pk=draft.pk).first():
            raise Conflict("This file has already been added.")
        dataset = draft.dataset or create_dataset(user, **new_dataset)
        fields = {"name": draft.name, "source": draft.source, "size": draft.size, "known_normal": known_normal}
        upload = queue_upload(user, dataset, options, preview.roles, **fields)
        draft.delete()
        dataset.uploads.filter(source=draft.source, status=Upload.Status.FAILED).delete()
    return upload


def _preview(draft: Draft, options: ReadOptions, choices: Choices) -> Preview:
    dataset = draft.dataset or Dataset(timezone=options.timezone)
    table = read_for(dataset, draft.source, options, PREVIEW_ROWS)
    suggestion = None if dataset.columns else suggest_roles(table.values, Roles(timezone=dataset.timezone))
    roles = choices.applied_to(suggestion.roles, table.values) if suggestion else None
    preview = Preview(table, suggestion, roles, table.notices)
    try:
        choices.check()
        if roles:
            check_columns(roles, table.types, table.values)
        notices = [*table.notices, *compare_columns(table, dataset)]
        if (
            roles
            and roles.label
            and Outcome.UNKNOWN not in known_outcomes(table.values[roles.label], roles.incident_values)
        ):
            notices.append("Every row here has a known outcome, so there may be little to review until the next file.")
        return replace(preview, notices=tuple(notices))
    except InputError as error:
        return replace(preview, problem=str(error))


def _require_may_add(user: User, dataset: Dataset | None) -> None:
    if dataset:
        require(user, Permission.MANAGE, dataset)
    elif not may_create_datasets(user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")
