"""What a dataset has learned from its files."""

from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
from pydantic import TypeAdapter

from detection.ranking.settings import RankBy
from detection.tables.roles import Role, Roles
from detection.tables.table import Column, ColumnType, Table
from triage.domain.intake.datasets.choices import Chosen, choose, chosen_in
from triage.models import Dataset

REMEMBERED_OPTIONS = ("encoding", "separator", "header_row", "sheet", "pattern")


@dataclass(frozen=True)
class Schema:
    """An upload that changes it keeps a copy, so that the dataset can go back to how it was before any upload."""

    timezone: str
    """The zone that the stored times were read in."""
    columns: tuple[Column, ...] = ()
    read_options: dict[str, Any] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    blank: tuple[str, ...] = ()
    """Columns that have had no value yet, so that their type is still open."""
    set_aside: tuple[str, ...] = ()
    """Columns that are never suggested for ranking: line numbers, and those that some file lacked."""
    former_ids: tuple[str, ...] = ()
    """Columns that were suggested as the row id, and turned out to repeat."""

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns}


SCHEMA, COLUMNS = TypeAdapter(Schema), TypeAdapter(tuple[Column, ...])


def columns_of(dataset: Dataset) -> tuple[Column, ...]:
    return COLUMNS.validate_python(dataset.columns)


def schema_of(dataset: Dataset) -> Schema:
    latest = schema_before(dataset, None) or Schema(dataset.timezone)
    return replace(latest, columns=columns_of(dataset), read_options=dataset.read_options, roles=dataset.roles)


def schema_before(dataset: Dataset, upload_id: int | None) -> Schema | None:
    uploads = dataset.uploads.live().filter(schema__isnull=False)
    stored = (uploads.filter(pk__lt=upload_id) if upload_id else uploads).values_list("schema", flat=True).last()
    return SCHEMA.validate_python(stored) if stored else None


def with_file(schema: Schema, table: Table, given: dict[str, Any]) -> Schema:
    """The schema once it has taken in this file's columns, and the answers that were given about it."""
    columns = {column.name: column for column in schema.columns}
    for column in table.columns:
        old = columns.get(column.name, column)
        columns[column.name] = replace(
            column, decimal=column.decimal or old.decimal, date_order=column.date_order or old.date_order
        )
    known, sent = set(schema.types), set(table.names)
    filled = {name for name in table.names if table.values[name].null_count < len(table)}
    is_partial = known ^ sent if known and not table.layout.format.is_sparse else set()
    return replace(
        schema,
        columns=tuple(columns.values()),
        read_options=schema.read_options | {name: given[name] for name in REMEMBERED_OPTIONS if name in given},
        blank=tuple(sorted({*schema.blank, *(sent - known)} - filled)),
        set_aside=tuple(sorted({*schema.set_aside, *is_partial})),
    )


def only(roles: Roles, names: set[str]) -> Roles:
    """The roles of these columns alone."""
    if roles.label and roles.label not in names:
        roles = roles.with_role(roles.label, Role.IGNORED)
    roles = roles.only(names)
    roles = replace(roles, series=roles.series and bool(roles.time and roles.numbers))
    return replace(roles, ledger=roles.ledger and roles.are_payments)


def with_blanks(values: pa.Table, schema: Schema) -> pa.Table:
    """The schema's columns in their order, and no others."""
    held = set(values.column_names)
    return pa.table({name: values[name] if name in held else pa.nulls(len(values), "string") for name in schema.types})


def adopt(dataset: Dataset, schema: Schema, roles: Roles) -> None:
    """Save what the files say, and let go of the choices and settings about columns that are no longer there."""
    names, chosen, ranking = set(schema.types), chosen_in(dataset), dataset.ranking
    dataset.columns, dataset.read_options = COLUMNS.dump_python(schema.columns, mode="json"), schema.read_options
    dataset.roles = roles = only(roles, names)
    kept = Chosen(
        tuple(name for name in chosen.columns if name in names),
        chosen.series if names else None,
        {name: kind for name, kind in chosen.types.items() if name in names},
        chosen.ledger if names else None,
    )
    choose(dataset, kept)
    dataset.ranking = replace(
        ranking,
        group_by=ranking.group_by if ranking.group_by in roles.entities else None,
        outside_score_only=ranking.outside_score_only and bool(roles.score),
        rank_by=ranking.rank_by if roles.has_stakes else RankBy.CHANCE,
    )
    dataset.save(update_fields=["columns", "read_options", "stored_roles", "chosen", "stored_ranking"])
