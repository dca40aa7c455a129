"""Previewing a file before it is added, to a dataset or as the start of a new one."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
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
from detection.tables.roles import Role, Roles
from detection.tables.suggestions import Suggestion, suggest_roles
from detection.tables.table import Table
from triage.domain.core.errors import Conflict, get_or_not_found
from triage.domain.core.permissions import Permission, datasets_of, may_create_datasets, require
from triage.domain.intake.datasets.choices import Chosen, choose
from triage.domain.intake.datasets.loading_rule import LoadingRule, rule_of, set_rule
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.uploads.arrivals import Answers, Arrival, examine
from triage.domain.intake.uploads.reading import FILE_GONE, read_file
from triage.domain.intake.uploads.receiving import queue_upload, received
from triage.domain.intake.uploads.schema import Schema, schema_of
from triage.domain.intake.uploads.suggesting import suggest_rule
from triage.models import Dataset, Draft, Upload, User

PREVIEW_ROWS = 50_000
"""More would resolve more ambiguities and roles without asking, and make each correction slower."""
CHECKED_BYTES = 256 * 2**20
"""Up to this size, the rest of a file is checked too before it is added. A larger one is left to its job."""
DRAFT_LIFETIME = timedelta(days=1)
PREVIEW_ID = 2**32
"""Above that of any upload, removed ones too, so that a previewed line has no other row's key."""


@dataclass(frozen=True)
class Entered:
    """All that a person has entered in a preview."""

    options: ReadOptions = field(default_factory=ReadOptions)
    choices: Choices = field(default_factory=Choices)
    answers: Answers = field(default_factory=Answers)
    rule: LoadingRule | None = None
    known_normal: bool = False


@dataclass(frozen=True)
class Preview:
    table: Table | None
    """None if the file cannot be read with these options."""
    rule: LoadingRule | None = None
    suggestion: Suggestion | None = None
    """None if the dataset already has its roles."""
    roles: Roles | None = None
    notices: tuple[str, ...] = ()
    problem: str = ""
    arrival: Arrival | None = None
    is_partial: bool = False

    @property
    def is_ready(self) -> bool:
        return self.arrival is not None and not (self.problem or self.arrival.needs_answer)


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


def preview_draft(draft: Draft, entered: Entered, most_rows: int | None = PREVIEW_ROWS) -> Preview:
    """What the first rows look like with these options and corrections, and whatever stands in the way."""
    types = entered.choices.needed_types
    try:
        return _preview(draft, entered, replace(entered.options, types=entered.options.types | types), most_rows)
    except InputError as error:
        if types:
            # The columns must stay in view, so that the type at fault can be changed back.
            with suppress(InputError):
                return replace(_preview(draft, entered, entered.options, most_rows), problem=error.markup)
        return Preview(None, problem=error.markup)


def confirm_draft(user: User, draft: Draft, entered: Entered, **new_dataset: Any) -> Upload | Preview:
    """Add the file as it was previewed, or give the preview of what is still open. It may start a new dataset."""
    _require_may_add(user, draft.dataset)
    preview = preview_draft(draft, entered)
    if preview.table is None or not preview.is_ready:
        return preview
    # The rest of the file must not turn a column that was previewed as a measure into text.
    previewed = {*entered.choices.needed_types, *(preview.roles.numbers if preview.roles else ())}
    options = replace(
        entered.options, types={name: kind for name, kind in preview.table.types.items() if name in previewed}
    )
    if preview.is_partial and draft.size <= CHECKED_BYTES:
        preview = preview_draft(draft, replace(entered, options=options), None)
    if preview.table is None or not preview.is_ready:
        return preview

    with transaction.atomic():
        if not Draft.objects.select_for_update().filter(pk=draft.pk).first():
            if added := upload_made_from(user, draft.pk):
                return added
            raise Conflict("This file has been discarded.")
        dataset = draft.dataset or create_dataset(user, **new_dataset)
        if preview.roles and preview.suggestion:
            set_rule(dataset, preview.rule)
            _keep_choices(dataset, preview.roles, preview.suggestion.roles, preview.table.names)
        fields = {"name": draft.name, "source": draft.source, "size": draft.size, "known_normal": entered.known_normal}
        fields |= {"answers": asdict(entered.answers), "draft": draft.pk, "is_pushed": _was_pushed(draft)}
        upload = queue_upload(user, dataset, options, preview.roles, **fields)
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
    dataset.save(update_fields=["stored_roles", "stored_rule", "chosen"])


def _preview(draft: Draft, entered: Entered, options: ReadOptions, most_rows: int | None) -> Preview:
    dataset = draft.dataset or Dataset(pk=0, timezone=options.timezone)
    schema = schema_of(dataset) if dataset.columns else Schema(Roles(timezone=options.timezone))
    reading = read_file(dataset, draft.source, options, schema, most_rows)
    table = reading.table
    is_partial = most_rows is not None and len(table) >= most_rows
    preview = Preview(table, schema.rule, notices=table.notices, is_partial=is_partial)
    if not dataset.columns:
        preview = _with_suggestions(preview, table, entered, rule_of(dataset))
    upload = Upload(PREVIEW_ID, dataset=dataset, answers=asdict(entered.answers), is_pushed=_was_pushed(draft))
    upload.first_roles = preview.roles
    try:
        entered.choices.check()
        arrival = None if table.questions else examine(upload, reading, replace(schema, rule=preview.rule))
    except InputError as error:
        return replace(preview, problem=error.markup)
    notices = tuple(arrival.upload.notices) if arrival else table.notices
    roles = preview.roles
    if arrival and roles and roles.label and Outcome.UNKNOWN not in label_outcomes(table.values, roles):
        notices += ("Every row here has a known outcome, so there may be little to review until the next file.",)
    return replace(preview, notices=notices, arrival=arrival)


def _with_suggestions(preview: Preview, table: Table, entered: Entered, declared: LoadingRule | None) -> Preview:
    suggestion = suggest_roles(table.values[:PREVIEW_ROWS], Roles(timezone=entered.options.timezone))
    roles = entered.choices.applied_to(suggestion.roles, table.values)
    is_id_chosen = Role.ROW_ID in entered.choices.roles.values()
    rule = entered.rule or declared or suggest_rule(roles, table.values, is_id_chosen=is_id_chosen)
    return replace(preview, rule=rule, suggestion=suggestion, roles=roles)


def _was_pushed(draft: Draft) -> bool:
    """A push that was refused can be previewed, and its rows are then still new."""
    return bool(draft.options.get("records")) and Upload.objects.filter(source=draft.source, is_pushed=True).exists()


def _require_may_add(user: User, dataset: Dataset | None) -> None:
    if dataset:
        require(user, Permission.MANAGE, dataset)
    elif not may_create_datasets(user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")
