"""Making a dataset again from its files: without one of them, or with other types, another zone or another row id.

Files are merged just as they were when they came, so the result is the dataset that there would have been.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.reading import settled
from detection.tables.role_checks import check_roles
from detection.tables.roles import Role
from detection.tables.table import Table
from triage.domain.core.changes import record_change
from triage.domain.intake.uploads.alerts import follow_rows
from triage.domain.intake.uploads.merging import MERGED_FIELDS, Merger, answers_of, first_roles_of
from triage.domain.intake.uploads.reading import OPTIONS, read_source, read_stored
from triage.domain.intake.uploads.schema import Schema, adopt, schema_before, schema_of
from triage.domain.intake.uploads.suggesting import Wishes, wishes_of
from triage.domain.ranking.scoring.assessments import outdate_scoring
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.revisions import Revision, revising
from triage.domain.store.storage.rows import select
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Dataset, Segment, Upload, User

CONVENTIONS = ("date_order", "decimal")


@dataclass(frozen=True)
class Change:
    without: Upload | None = None
    user: User | None = None
    wishes: Wishes | None = None
    """By default, the dataset's own."""
    timezone: str | None = None
    """By default, the zone that the rows were read in."""
    progress: Callable[[float], None] = lambda fraction: None
    on_commit: Callable[[], None] = lambda: None
    """Called in the transaction that swaps the rows in."""


@dataclass
class _Result:
    schema: Schema
    merged: list[Upload] = field(default_factory=list)
    refused: list[Upload] = field(default_factory=list)


class _RowIdLost(Exception):
    """A suggested row id turned out to repeat, so that the files before were matched by it in error."""


def rebuild(dataset: Dataset, change: Change | None = None) -> None:
    """All at once or not at all. Call it from a job of the sequence "rows"."""
    change, now = change or Change(), schema_of(dataset)
    earlier = schema_before(dataset, change.without.pk) if change.without and not now.former_ids else None
    since = change.without.pk if change.without and earlier else 0
    start = earlier or Schema(change.timezone or now.timezone, former_ids=() if change.without else now.former_ids)
    while True:
        try:
            return _rebuild(dataset, change, start, since)
        except _RowIdLost as lost:
            start, since = Schema(start.timezone, former_ids=lost.args[0]), 0


def _rebuild(dataset: Dataset, change: Change, start: Schema, since: int) -> None:
    roles_before = dataset.roles
    sent = select(dataset, [ORIGIN], between(ORIGIN, since * KEYS_AN_UPLOAD, None), Segment.Log)
    former_keys = pd.Series(sent[KEY].to_numpy(), sent[ORIGIN].to_numpy())
    with revising(dataset) as revision:
        revision.rewind(since)
        result = _merge_again(dataset, change, revision, start, since, former_keys)
        if result.schema.columns:
            check_roles(result.schema.roles, result.schema.types)
        with revision.commit():
            adopt(dataset, result.schema, result.schema.roles if dataset.roles == roles_before else dataset.roles)
            Upload.objects.bulk_update(result.merged, MERGED_FIELDS, batch_size=100)
            for upload in result.refused:
                take_out(upload)
                record_change(dataset, change.user, f"Upload {upload.name}", after="taken out: its page says why")
            if change.without:
                take_out(change.without)
            follow_rows(dataset, since, np.unique(former_keys), change.without, change.user)
            outdate_scoring(dataset)
            change.on_commit()


def take_out(upload: Upload) -> None:
    """Leave it as a file that could not be added, which can be previewed again."""
    emptied = {name: Upload._meta.get_field(name).get_default() for name in MERGED_FIELDS}  # type: ignore[union-attr]
    Upload.objects.filter(pk=upload.pk).update(
        **emptied, is_live=False, status=Upload.Status.FAILED, error=upload.error
    )


def _merge_again(
    dataset: Dataset, change: Change, revision: Revision, start: Schema, since: int, former_keys: pd.Series
) -> _Result:
    uploads = [upload for upload in dataset.uploads.live().filter(pk__gte=since) if upload != change.without]
    merger = Merger(
        dataset, revision, start, _with_needed_types(change.wishes or wishes_of(dataset), dataset), former_keys
    )
    result, conventions = _Result(start), _Conventions(start.timezone)
    for done, upload in enumerate(uploads):
        change.progress(done / len(uploads))
        try:
            table = _read_again(merger, upload, conventions, uploads[done + 1 :])
        except InputError as error:
            if not change.without:
                raise InputError(f"{upload.name}: {error}") from None
            upload.error = f"It was read in the light of {change.without.name}, which was removed. {error}"
            result.refused.append(upload)
            continue
        arrival = merger.examine(table, upload.options, answers_of(upload), first_roles_of(upload))
        if merger.schema.columns and arrival.schema.former_ids != merger.schema.former_ids:
            raise _RowIdLost(arrival.schema.former_ids)
        if doubt := arrival.overlap.doubt:
            arrival.notices.append(f"{doubt} They were kept as other rows.")
        merger.merge(upload, arrival)
        result.merged.append(upload)
    result.schema = merger.schema
    return result


def _with_needed_types(wishes: Wishes, dataset: Dataset) -> Wishes:
    """A column that a person gave a role keeps the type that suits it, whichever file it had the type from."""
    types = schema_of(dataset).types
    needed = {name: types[name] for name in wishes.chosen.columns if wishes.roles.role_of(name) is not Role.IGNORED}
    return replace(wishes, chosen=replace(wishes.chosen, types=needed | wishes.chosen.types))


class _Conventions:
    """The order of dates and the decimal mark as later files show them, for a file that shows neither."""

    def __init__(self, timezone: str) -> None:
        self._schema, self._found = Schema(timezone), dict[str, object]()

    def answer(self, option: str, later: Sequence[Upload]) -> object:
        if option not in self._found:
            self._found[option] = next(filter(None, (self._shown_by(upload, option) for upload in later)), None)
        return self._found[option]

    def _shown_by(self, upload: Upload, option: str) -> object:
        try:
            table = (
                read_source(upload.source, OPTIONS.validate_python(upload.options), self._schema, {})
                if upload.source
                else None
            )
        except InputError:
            return None
        return next(filter(None, (getattr(column, option) for column in table.columns)), None) if table else None


def _read_again(merger: Merger, upload: Upload, conventions: _Conventions, later: Sequence[Upload]) -> Table:
    if not upload.source:
        return read_stored(upload, merger.fixed_types)
    options: ReadOptions = merger.options_of(upload)
    types = {name: kind for name, kind in options.types.items() if name not in merger.fixed_types}
    options = replace(options, types=types, unreadable="skip")
    table = merger.read(upload.source, options)
    asked = {question.option for question in table.questions}.intersection(CONVENTIONS)
    if answers := {option: answer for option in asked if (answer := conventions.answer(option, later))}:
        table = merger.read(upload.source, replace(options, **answers))  # type: ignore[arg-type]
    return settled(replace(table, questions=tuple(each for each in table.questions if each.option in CONVENTIONS)))
