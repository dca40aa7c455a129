"""Reading a received file in the light of the dataset that it is for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import TypeAdapter

from detection.arrays import last_of_each
from detection.errors import InputError
from detection.tables.names import listed, match_names
from detection.tables.options import ReadOptions
from detection.tables.outcomes import label_outcomes
from detection.tables.reading import draft_table
from detection.tables.role_checks import check_filled, check_roles
from detection.tables.roles import Roles
from detection.tables.table import ARROW_TYPES, Column, ColumnType, Table, take_rows
from triage.domain.intake.uploads.schema import Schema, columns_of
from triage.domain.store.storage.files import local_copy
from triage.domain.store.storage.filters import one_of
from triage.domain.store.storage.rows import as_stored_rows, from_upload, select
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Segment, Upload

OPTIONS = TypeAdapter(ReadOptions)
FILE_GONE = "Its file is no longer kept, after an erasure or the retention period. Send the file again."


def dump_options(options: ReadOptions) -> dict[str, object]:
    return OPTIONS.dump_python(options, mode="json", exclude={"known", "timezone"}, exclude_defaults=True)


def read_source(
    source: str, given: ReadOptions, schema: Schema, chosen: Mapping[str, ColumnType], most_rows: int | None = None
) -> Table:
    """Read a stored file as the dataset's earlier files were read or, if it is laid out otherwise, afresh."""
    if not source:
        raise InputError(FILE_GONE)
    known = {column.name: column for column in schema.columns if column.name not in schema.blank}
    known |= {name: replace(known.get(name, Column(name, kind)), type=kind) for name, kind in chosen.items()}
    options = replace(given, known=tuple(known.values()), timezone=schema.timezone)
    remembered = {name: value for name, value in schema.read_options.items() if getattr(given, name) is None}
    with local_copy(source) as path:
        if remembered:
            with suppress(InputError):
                table = _read(path, replace(options, **remembered), schema, most_rows)
                check_fit(table, schema)
                told = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in remembered.items())
                return replace(table, notices=(f"Read like this dataset's earlier files: {told}.", *table.notices))
        return _read(path, options, schema, most_rows)


def read_stored(upload: Upload, types: Mapping[str, ColumnType]) -> Table:
    """An upload whose file is no longer kept, from the rows as they stood once it had come."""
    dataset = upload.dataset
    sent = select(dataset, [ORIGIN], from_upload(upload.pk), Segment.Log).sort_by(ORIGIN)
    versions = select(dataset, None, one_of(KEY, sent[KEY]), [Segment.Log.CURRENT, Segment.Log.REPLACED])
    versions = versions.filter(versions[ORIGIN].to_numpy() // KEYS_AN_UPLOAD <= upload.pk).sort_by(ORIGIN)
    latest = take_rows(versions, np.arange(len(versions))[last_of_each(versions[KEY].to_numpy())])
    columns = [column for column in columns_of(dataset) if column.name not in upload.absent_columns]
    stored = as_stored_rows(latest, [column.name for column in columns], dataset)
    sent = sent.filter(np.isin(sent[KEY].to_numpy(), stored.keys))
    values = take_rows(stored.values, np.searchsorted(stored.keys, sent[KEY].to_numpy()))
    for place, column in enumerate(columns):
        if (kind := types.get(column.name, column.type)) is not column.type:
            try:
                values = values.set_column(place, column.name, values[place].cast(ARROW_TYPES[kind]))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise InputError(f'Its file is no longer kept, and "{column.name}" cannot be made {kind}.') from None
            columns[place] = Column(column.name, kind)
    return Table(tuple(columns), values, values, sent[ORIGIN].to_numpy() % KEYS_AN_UPLOAD)


def check_columns(roles: Roles, types: Mapping[str, ColumnType], values: pa.Table) -> None:
    """Raise InputError unless the roles suit the columns, and the label among these values can be understood."""
    check_roles(roles, types)
    check_filled(roles, values)
    if roles.label in values.column_names:
        label_outcomes(values, roles)


def check_fit(table: Table, schema: Schema) -> None:
    """Raise InputError if the file does not fit the dataset."""
    here, ranked = set(table.names), schema.roles.ranked_columns if schema.columns else ()
    missing = [name for name in ranked if name not in here]
    if missing and not (table.layout.format.is_sparse and 2 * len(missing) <= len(ranked)):
        raise InputError(
            f"The file has no column {listed(missing)}, which this dataset is ranked by. Its columns are "
            f"{listed(table.names, most=12)}. Add what is missing, or ignore it on the dataset's columns page."
        )
    known = {name: kind for name, kind in schema.types.items() if name not in schema.blank}
    if changed := [column.name for column in table.columns if known.get(column.name, column.type) is not column.type]:
        raise InputError(f"The type of {listed(changed)} is set for the whole dataset. Change it on the columns page.")


def column_notices(table: Table, schema: Schema) -> list[str]:
    here, known, notices = set(table.names), schema.types, []
    if absent := [name for name in known if name not in here]:
        notices.append(f"The file has no column {listed(absent)}.")
    if new := [name for name in table.names if known and name not in known]:
        until = "" if table.layout.format.is_sparse else ", and ignored until given a role"
        notices.append(f"New to this dataset{until}: {listed(new)}.")
    return notices


def _read(path: Path, options: ReadOptions, schema: Schema, most_rows: int | None) -> Table:
    """A column that was blank so far is typed afresh, and still spelled as the dataset spells it."""
    table = draft_table(path, options, most_rows)
    free = [name for name in table.names if name not in schema.types]
    blank = [name for name in schema.blank if name not in table.names]
    spelled = {here: there for there, here in match_names(blank, free).items()}
    if not spelled:
        return table
    names = [spelled.get(name, name) for name in table.names]
    return replace(
        table,
        columns=tuple(replace(column, name=name) for column, name in zip(table.columns, names, strict=True)),
        values=table.values.rename_columns(names),
        written=table.written.rename_columns(names),
    )
