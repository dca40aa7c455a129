"""Previewing a file before it is added, to a dataset or as the start of a new one."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from detection.errors import InputError
from detection.tables.choices import Choices
from detection.tables.options import ReadOptions
from detection.tables.outcomes import Outcome, label_outcomes
from detection.tables.roles import Roles
from detection.tables.suggestions import Suggestion, suggest_roles
from detection.tables.table import Table
from triage.domain.core.errors import Conflict, get_or_not_found
from triage.domain.core.permissions import Permission, datasets_of, may_create_datasets, require
from triage.domain.intake.datasets.choices import Chosen, choose
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.uploads.merging import Answers, Arrival, Merger
from triage.domain.intake.uploads.reading import FILE_GONE, check_columns, check_fit, dump_options, read_source
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.domain.intake.uploads.schema import Schema, schema_of
from triage.domain.intake.uploads.suggesting import wishes_of
from triage.domain.store.storage.revisions import Revision
from triage.domain.store.storage.rows import at_one_moment
from triage.models import Dataset, Draft, Upload, User

PREVIEW_ROWS = 50_000
"""More would settle more ambiguities and roles without asking, and make each correction slower."""
DRAFT_LIFETIME = timedelta(days=1)
NO_ANSWERS = Answers()


@dataclass(frozen=True)
class Preview:
    table: Table | None
    """None if the file cannot be read with these options."""
    suggestion: Suggestion | None = None
    """None if the dataset already has its roles."""
    roles: Roles | None = None
    notices: tuple[str, ...] = ()
    problem: str = ""
    arrival: Arrival | None = None
    """What it would do to the rows that the dataset has."""

    @property
    def is_ready(self) -> bool:
        is_in_doubt = self.arrival and self.arrival.overlap.doubt
        return self.table is not None and not (self.problem or self.table.questions or is_in_doubt)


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
    if not upload.source:
        raise Conflict(FILE_GONE)
    fields = {name: getattr(upload, name) for name in ("dataset", "name", "source", "size", "options")}
    return Draft.objects.create(user=user, **fields)


def get_draft(user: User, draft_id: int, dataset: Dataset | None) -> Draft:
    _require_may_add(user, dataset)
    return get_or_not_found(Draft.objects, pk=draft_id, user=user, dataset=dataset)


def discard_stale_drafts() -> None:
    Draft.objects.filter(created_at__lt=timezone.now() - DRAFT_LIFETIME).delete()


def preview_draft(draft: Draft, options: ReadOptions, choices: Choices, answers: Answers = NO_ANSWERS) -> Preview:
    """What the first rows look like with these options and corrections, and whatever stands in the way."""
    try:
        return _preview(draft, replace(options, types=choices.needed_types), choices, answers)
    except InputError as error:
        if choices.needed_types:
            # The columns must stay in view, so that the type at fault can be changed back.
            with suppress(InputError):
                return replace(_preview(draft, options, choices, answers), problem=str(error))
        return Preview(None, problem=str(error))


def confirm_draft(
    user: User,
    draft: Draft,
    options: ReadOptions,
    choices: Choices,
    answers: Answers = NO_ANSWERS,
    *,
    known_normal: bool = False,
    **new_dataset: Any,
) -> Upload:
    """Add the file as it was previewed. A draft without a dataset creates one from the fields given."""
    _require_may_add(user, draft.dataset)
    preview = preview_draft(draft, options, choices, answers)
    if preview.table is None or not preview.is_ready:
        raise InputError(preview.problem or "Answer the question about the file first.")
    # The rest of the file must not turn a column that was previewed as a measure into text.
    settled = {*choices.needed_types, *(preview.roles.numbers if preview.roles else ())}
    options = replace(options, types={c.name: c.type for c in preview.table.columns if c.name in settled})
    with transaction.atomic():
        if not Draft.objects.select_for_update().filter(pk=draft.pk).first():
            if added := upload_made_from(user, draft.pk):
                return added
            raise Conflict("This file has been discarded.")
        dataset = draft.dataset or create_dataset(user, **new_dataset)
        fields = {"name": draft.name, "source": draft.source, "size": draft.size, "known_normal": known_normal}
        if preview.roles and preview.suggestion:
            _keep_choices(dataset, preview.roles, preview.suggestion.roles, preview.table.names)
        upload = queue_upload(user, dataset, options, preview.roles, answers=asdict(answers), draft=draft.pk, **fields)
        draft.delete()
        dataset.uploads.filter(source=draft.source, status=Upload.Status.FAILED).delete()
    return upload


def upload_made_from(user: User, draft_id: int) -> Upload | None:
    """So that a second click on the button leads where the first did."""
    return Upload.objects.filter(draft=draft_id, user=user, dataset__in=datasets_of(user)).first()


def _keep_choices(dataset: Dataset, roles: Roles, suggested: Roles, names: list[str]) -> None:
    """Roles that were merely accepted with a first file are suggested again as rows come. Changed ones stay."""
    changed = tuple(name for name in names if roles.role_of(name) is not suggested.role_of(name))
    dataset.roles = roles
    series = roles.series if roles.series != suggested.series else None
    ledger = roles.is_ledger if roles.is_ledger != suggested.is_ledger else None
    choose(dataset, Chosen(changed, series, ledger=ledger))
    dataset.save(update_fields=["stored_roles", "chosen"])


def _preview(draft: Draft, options: ReadOptions, choices: Choices, answers: Answers) -> Preview:
    if (dataset := draft.dataset) and dataset.columns:
        return at_one_moment(dataset, lambda _: _preview_later_file(dataset, draft, options, answers))
    table = read_source(draft.source, options, Schema(options.timezone), {}, PREVIEW_ROWS)
    suggestion = suggest_roles(table.values, Roles(timezone=options.timezone))
    roles = choices.applied_to(suggestion.roles, table.values)
    preview = Preview(table, suggestion, roles, table.notices)
    try:
        choices.check()
        check_columns(roles, table.types, table.values)
    except InputError as error:
        return replace(preview, problem=str(error))
    if roles.label and Outcome.UNKNOWN not in label_outcomes(table.values, roles):
        notice = "Every row here has a known outcome, so there may be little to review until the next file."
        return replace(preview, notices=(*table.notices, notice))
    return preview


def _preview_later_file(dataset: Dataset, draft: Draft, options: ReadOptions, answers: Answers) -> Preview:
    merger = Merger(dataset, Revision(dataset), schema_of(dataset), wishes_of(dataset))
    table = merger.read(draft.source, options, PREVIEW_ROWS)
    try:
        check_fit(table, merger.schema)
        if table.questions:
            return Preview(table, notices=table.notices)
        arrival = merger.examine(table, dump_options(options), answers)
        check_columns(arrival.schema.roles, arrival.schema.types, table.values)
    except InputError as error:
        return Preview(table, notices=table.notices, problem=str(error))
    return Preview(table, notices=tuple(arrival.notices), arrival=arrival)


def _require_may_add(user: User, dataset: Dataset | None) -> None:
    if dataset:
        require(user, Permission.MANAGE, dataset)
    elif not may_create_datasets(user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")
