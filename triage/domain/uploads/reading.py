"""Reading a received file in the light of the dataset that it is for."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
from pydantic import TypeAdapter

from detection.errors import InputError
from detection.tables.names import listed
from detection.tables.options import ReadOptions
from detection.tables.outcomes import known_outcomes
from detection.tables.reading import draft_table
from detection.tables.role_checks import check_roles
from detection.tables.roles import Roles
from detection.tables.table import Column, ColumnType, Table
from triage.domain.storage.row_files import local_path
from triage.models import Dataset

OPTIONS = TypeAdapter(ReadOptions)
COLUMNS = TypeAdapter(tuple[Column, ...])


def dump_options(options: ReadOptions) -> dict[str, object]:
    return OPTIONS.dump_python(options, mode="json", exclude={"known", "timezone"}, exclude_defaults=True)


def columns_of(dataset: Dataset) -> tuple[Column, ...]:
    return COLUMNS.validate_python(dataset.columns)


def read_for(dataset: Dataset, source: str, given: ReadOptions, most_rows: int | None = None) -> Table:
    """Read a stored file as the dataset's earlier files were read or, if it is laid out otherwise, afresh."""
    options = replace(given, known=columns_of(dataset), timezone=dataset.timezone)
    if remembered := {name: value for name, value in dataset.read_options.items() if getattr(given, name) is None}:
        with suppress(InputError):
            table = draft_table(local_path(source), replace(options, **remembered), most_rows)
            compare_columns(table, dataset)
            told = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in remembered.items())
            return replace(table, notices=(f"Read like this dataset's earlier files: {told}.", *table.notices))
    return draft_table(local_path(source), options, most_rows)


def check_columns(roles: Roles, types: Mapping[str, ColumnType], values: pa.Table) -> None:
    """Raise InputError unless the roles suit the columns, and the label among these values can be understood."""
    check_roles(roles, types)
    if roles.label in values.column_names:
        known_outcomes(values[roles.label], roles.incident_values)


def compare_columns(table: Table, dataset: Dataset) -> list[str]:
    """Notices of the columns that are new or absent. Raises InputError if the file does not fit the dataset."""
    here, known = set(table.names), {column.name: column.type for column in columns_of(dataset)}
    if missing := [name for name in dataset.roles.ranked_columns if name not in here]:
        raise InputError(
            f"The file has no column {listed(missing)}, which this dataset is ranked by. Its columns are "
            f"{listed(table.names, most=12)}. Add what is missing, or ignore it on the dataset's columns page."
        )
    if changed := [column.name for column in table.columns if known.get(column.name, column.type) is not column.type]:
        raise InputError(f"The type of {listed(changed)} is set for the whole dataset. Change it on the columns page.")
    notices = []
    if absent := [name for name in known if name not in here]:
        notices.append(f"The file has no column {listed(absent)}.")
    if new := [name for name in table.names if known and name not in known]:
        notices.append(f"New to this dataset, and ignored until given a role: {listed(new)}.")
    return notices


def remember(dataset: Dataset, table: Table, given: dict[str, object]) -> None:
    """Add the file's columns and the answers about it to the dataset, unsaved."""
    columns = {column.name: column for column in columns_of(dataset)}
    for column in table.columns:
        old = columns.get(column.name, column)
        columns[column.name] = replace(
            column, decimal=column.decimal or old.decimal, date_order=column.date_order or old.date_order
        )
    dataset.columns = COLUMNS.dump_python(tuple(columns.values()), mode="json")
    layout = {name: given[name] for name in ("encoding", "separator", "header_row", "sheet") if name in given}
    dataset.read_options = dataset.read_options | layout
