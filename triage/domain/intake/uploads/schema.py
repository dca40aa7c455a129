"""What a dataset has learned from its files, and how it loads them."""

from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from detection.ranking.settings import RankBy
from detection.tables.outcomes import find_outcomes
from detection.tables.roles import Role, Roles
from detection.tables.table import ARROW_TYPES, Column, ColumnType, Table
from triage.domain.intake.datasets.choices import Chosen, choose, chosen_in
from triage.domain.intake.datasets.loading_rule import LoadingRule, rule_of, set_rule
from triage.domain.store.storage.segments import with_columns
from triage.models import Dataset
from triage.models.datasets import COLUMNS

REMEMBERED_OPTIONS = ("encoding", "separator", "header_row", "sheet", "pattern")
_ADOPTED_FIELDS = ["columns", "read_options", "column_notes", "stored_rule", "stored_roles", "chosen", "stored_ranking"]


@dataclass(frozen=True)
class Schema:
    roles: Roles
    chosen: Chosen = field(default_factory=Chosen)
    rule: LoadingRule | None = None
    columns: tuple[Column, ...] = ()
    read_options: dict[str, Any] = field(default_factory=dict)
    blank: tuple[str, ...] = ()
    """Columns that have had no value yet, so that their type is still open."""
    set_aside: tuple[str, ...] = ()
    """Line numbers, and columns that some file lacked. They are neither suggested for ranking nor compared."""

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns}

    @property
    def fixed_types(self) -> dict[str, ColumnType]:
        """Those that earlier files or a person have fixed."""
        return {name: kind for name, kind in self.types.items() if name not in self.blank} | self.chosen.types

    @property
    def key(self) -> tuple[str, ...]:
        return self.rule.key if self.rule else ()

    def compared(self, values: pa.Table) -> list[str]:
        """The columns that make two rows equal: not outcomes, scores and line numbers, which change between exports."""
        roles, names = self.roles, [name for name in self.types if name in values.column_names]
        ranked = [name for name in names if name in roles.ranked_columns and name not in roles.scores]
        left_out = (*roles.ranked_columns, *roles.score_reasons, roles.label, *self.set_aside, *self.blank)
        others = [name for name in names if name not in left_out]
        outcomes = find_outcomes(values, others)
        return [*ranked, *(name for name in others if name not in outcomes)] or names


def columns_of(dataset: Dataset) -> tuple[Column, ...]:
    return COLUMNS.validate_python(dataset.columns)


def schema_of(dataset: Dataset) -> Schema:
    notes = {kind: tuple(names) for kind, names in dataset.column_notes.items()}
    return Schema(
        dataset.file_roles, chosen_in(dataset), rule_of(dataset), columns_of(dataset), dataset.read_options, **notes
    )


def with_file(schema: Schema, table: Table, given: dict[str, Any]) -> Schema:
    """The schema once it has taken in this file's columns, and the answers that were given about it."""
    columns = {column.name: column for column in schema.columns}
    for column in table.columns:
        columns[column.name] = replace(column, unit=column.unit or columns.get(column.name, column).unit)
    known, sent = set(schema.types), set(table.names)
    filled = {name for name in table.names if table.values[name].null_count < len(table)}
    partial = known ^ sent if known and not table.layout.format.is_sparse else set()
    return replace(
        schema,
        columns=tuple(columns.values()),
        read_options=schema.read_options | {name: given[name] for name in REMEMBERED_OPTIONS if name in given},
        blank=tuple(sorted({*schema.blank, *(sent - known)} - filled)),
        set_aside=tuple(sorted({*schema.set_aside, *partial})),
    )


def with_all_columns(rows: pa.Table, schema: Schema) -> pa.Table:
    """Stored rows lack the columns that are blank in all of them."""
    lacking = {name: kind for name, kind in schema.types.items() if name not in rows.column_names}
    return with_columns(rows, {name: pa.nulls(len(rows), ARROW_TYPES[kind]) for name, kind in lacking.items()})


def only(roles: Roles, names: set[str]) -> Roles:
    """The roles of these columns alone."""
    if roles.label and roles.label not in names:
        roles = roles.with_role(roles.label, Role.IGNORED)
    roles = roles.only(names)
    roles = replace(roles, series=roles.series and bool(roles.time and roles.numbers))
    return replace(roles, ledger=roles.ledger and roles.are_payments)


def save_schema(dataset: Dataset, schema: Schema) -> None:
    adopt(dataset, schema)
    dataset.save(update_fields=_ADOPTED_FIELDS)


def adopt(dataset: Dataset, schema: Schema) -> None:
    """It lets go of the choices and settings about columns that are no longer there."""
    names, chosen, ranking = set(schema.types), schema.chosen, dataset.ranking
    dataset.columns, dataset.read_options = COLUMNS.dump_python(schema.columns, mode="json"), schema.read_options
    dataset.column_notes = {kind: sorted(names.intersection(getattr(schema, kind))) for kind in ("blank", "set_aside")}
    dataset.roles = only(schema.roles, names)
    roles = dataset.roles
    set_rule(dataset, schema.rule)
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
        follow=ranking.follow if ranking.follow in roles.entities and not roles.series else None,
        outside_score_only=ranking.outside_score_only and bool(roles.score),
        rank_by=ranking.rank_by if roles.has_stakes else RankBy.CHANCE,
    )
