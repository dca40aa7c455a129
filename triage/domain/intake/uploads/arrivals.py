"""What a delivery would do to a dataset: its check, and its match. The preview shows this, and the job stores it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from detection.arrays import Keys, among
from detection.errors import InputError
from detection.tables.names import listed
from detection.tables.outcomes import label_outcomes
from detection.tables.role_checks import check_filled, check_roles, match_roles
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import ColumnType, Table, take_rows
from triage.domain.intake.datasets.loading_rule import Mode
from triage.domain.intake.matching import kept_cells
from triage.domain.intake.matching.candidates import nearby, read_candidates, with_same_values
from triage.domain.intake.matching.matches import Delivery, Match, match_by_count, match_by_key, match_by_line
from triage.domain.intake.matching.removed_rows import former_keys
from triage.domain.intake.uploads import suggesting
from triage.domain.intake.uploads.notices import column_notices, time_notices
from triage.domain.intake.uploads.reading import Reading, check_fit, dump_options
from triage.domain.intake.uploads.schema import Schema, with_file
from triage.domain.store.storage.rows import from_upload, select, with_keys
from triage.domain.store.storage.segments import (
    KEY,
    KEYS_AN_UPLOAD,
    ORIGIN,
    UNSENT,
    joined,
    with_columns,
    without_blank_columns,
)
from triage.domain.store.storage.versions import Versions, apply_lines, unsent_column
from triage.models import Dataset, Segment, Upload


@dataclass(frozen=True)
class Answers:
    """What a person said about a file's rows."""

    same_rows: bool | None = None
    """Whether the rows that do not fit the loading rule are those that they resemble."""
    replace_outcomes: bool = False
    """Its outcomes are the newer ones, though it looks like an older export."""

    @classmethod
    def given(cls, same_rows: object, replace_outcomes: object = False) -> "Answers":
        """From a form's fields."""
        return cls({"yes": True, "no": False}.get(str(same_rows)), bool(replace_outcomes))


@dataclass(frozen=True)
class Arrival:
    upload: Upload
    """With its counts and notices, and not yet saved."""
    schema: Schema
    versions: Versions
    """Its lines, each after the stored row that it belongs to."""
    returned: Keys
    """Of rows that had been removed."""
    misfits: list[str]
    needs_answer: bool
    keeps_incidents: bool


def examine(upload: Upload, reading: Reading, before: Schema) -> Arrival:
    """It changes nothing, so the upload need not be saved."""
    dataset, table, answers = upload.dataset, reading.table, Answers(**upload.answers)
    schema, is_exact = _checked(upload, reading, before), reading.options.records
    origins = upload.pk * KEYS_AN_UPLOAD + table.rows
    compared = replace(schema, blank=before.blank).compared(table.values)
    earlier = None if is_exact else dataset.uploads.live().filter(digest=reading.digest).last()
    delivery = Delivery(table, origins, schema.roles, compared, is_exact, upload.is_pushed, bool(earlier))

    match, stored = _match(dataset, delivery, schema, earlier)
    is_trusted = is_exact and schema.rule and schema.rule.is_chosen
    same_rows = True if answers.same_rows is None and is_trusted else answers.same_rows
    keys = match.answered(same_rows, origins)
    stored = stored.filter(among(stored[KEY].to_numpy(), keys))
    is_known = among(keys, stored[KEY].to_numpy())
    check_fit(table, before, only_updates=bool(is_known.all()))
    keys, returned = former_keys(dataset, table.values, keys, is_new=keys == origins)

    lines, exact, incidents = _lines_of(delivery, keys, schema), [], []
    if is_known.any() and not is_exact:
        here = np.flatnonzero(is_known)
        new, old = take_rows(table.values, here), take_rows(stored, np.searchsorted(stored[KEY].to_numpy(), keys[here]))
        exact = kept_cells.exact_cells(new, old, schema.roles.timezone)
        incidents = [] if answers.replace_outcomes else kept_cells.known_incidents(dataset, new, old, lines)
        for kept in (*exact, *incidents):
            lines = _with_stored_cells(lines, kept.column, here[kept.pairs], old.filter(kept.pairs))

    versions = apply_lines(joined([without_blank_columns(stored), without_blank_columns(lines)]))
    upload = _described(upload, reading, schema, versions, known_rows=len(stored))
    upload.notices = [*table.notices, *column_notices(table, before), *(kept.notice for kept in (*exact, *incidents))]
    upload.is_stored_whole = reading.is_whole and not exact
    upload.notices += time_notices(dataset, table, schema.roles, is_new=~is_known)
    return Arrival(
        upload,
        schema,
        versions,
        returned,
        misfits=[misfit.described(table) for misfit in match.misfits],
        needs_answer=same_rows is None and bool(match.misfits),
        keeps_incidents=bool(incidents),
    )


def check_columns(roles: Roles, types: Mapping[str, ColumnType], values: pa.Table) -> None:
    """Raise InputError unless the roles suit the columns, and the label among these values can be understood."""
    check_roles(roles, types)
    check_filled(roles, values)
    if roles.label in values.column_names:
        label_outcomes(values, roles)


def _checked(upload: Upload, reading: Reading, before: Schema) -> Schema:
    """The dataset's schema with this file in it."""
    table = reading.table
    schema = with_file(before, table, dump_options(reading.options))
    if not before.columns:
        schema = _with_first_roles(schema, table, upload.first_roles)
    check_fit(table, before, only_updates=True)
    if (missing := [name for name in schema.key if name not in table.names]) and not table.layout.format.is_sparse:
        raise InputError(f"The file has no column {listed(missing)}, which is the dataset's key. Add it.")
    check_columns(schema.roles, schema.types, table.values)
    return schema


def _with_first_roles(schema: Schema, table: Table, previewed: Roles | None) -> Schema:
    chosen = schema.chosen
    if missing := sorted(set(chosen.columns).difference(table.names)):
        raise InputError(f"The dataset's roles name {listed(missing)}, which the file lacks. Change the roles.")
    if previewed:
        roles = replace(match_roles(previewed, table.names), timezone=schema.roles.timezone)
    else:
        roles = suggest_roles(table.values, suggesting.chosen_roles(schema), chosen.columns).roles
    rule = schema.rule or suggesting.suggest_rule(roles, table.values, is_id_chosen=roles.row_id in chosen.columns)
    set_aside = tuple(suggesting.line_numbers(table.values, roles))
    return replace(schema, roles=roles, rule=rule.for_columns(table.names), set_aside=set_aside)


def _match(dataset: Dataset, delivery: Delivery, schema: Schema, earlier: Upload | None) -> tuple[Match, pa.Table]:
    """With the stored rows that it looked at."""
    table, key = delivery.table, schema.key
    has_key = bool(key) and set(key).issubset(table.names)
    # A query sends old rows again, beside a new one that equals them or when it starts over, so it never appends.
    is_appended = schema.rule and schema.rule.mode is Mode.APPEND and not delivery.is_exact
    filters = with_same_values(table.values, key, with_blanks=False) if has_key else []
    if not (delivery.is_pushed or is_appended):
        filters += nearby(dataset, delivery)
    elif earlier:
        match = match_by_line(delivery, select(dataset, [ORIGIN], from_upload(earlier.pk), Segment.Log))
        return match, read_candidates(dataset, [with_keys(match.keys)], table.values)
    stored = read_candidates(dataset, filters, table.values)
    return match_by_key(delivery, stored, key) if has_key else match_by_count(delivery, stored), stored


def _described(upload: Upload, reading: Reading, schema: Schema, versions: Versions, known_rows: int) -> Upload:
    upload, changes = copy(upload), versions.changes
    upload.options, upload.style, upload.digest = dump_options(reading.options), reading.style, reading.digest
    upload.fold_key = reading.fold_key
    upload.rows, upload.new_rows = len(reading.table), len(versions.row_keys) - known_rows
    upload.stored_rows = upload.new_rows + int(versions.is_update.sum())
    upload.updated_columns = {name: int(changes[name].sum()) for name in schema.types if name in changes}
    upload.newest = kept_cells.newest_time(reading.table.values, schema.roles)
    return upload


def _lines_of(delivery: Delivery, keys: Keys, schema: Schema) -> pa.Table:
    table = delivery.table
    lines = with_columns(table.values, {KEY: keys, ORIGIN: delivery.origins})
    unsent = {name: np.ones(len(table), bool) for name in schema.types if name not in table.names} | table.absent
    return with_columns(lines, {UNSENT: unsent_column(unsent, len(table))}) if unsent else lines


def _with_stored_cells(lines: pa.Table, name: str, places: Keys, stored: pa.Table) -> pa.Table:
    sources = np.arange(len(lines))
    sources[places] = len(lines) + np.arange(len(places))
    return with_columns(lines, {name: joined([lines.select([name]), stored.select([name])])[name].take(sources)})
