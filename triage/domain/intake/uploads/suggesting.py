"""Suggesting roles again as a dataset grows, for the columns whose role no person has chosen."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from detection.errors import InputError
from detection.tables.role_checks import check_roles
from detection.tables.roles import MANY_COLUMN_ROLES, ONE_COLUMN_ROLES, Role, Roles
from detection.tables.shapes import counts_from_the_start
from detection.tables.suggestions import suggest_roles
from triage.domain.intake.datasets.choices import Chosen, chosen_in, named_in
from triage.domain.intake.uploads.schema import Schema, only
from triage.models import Dataset

SETTLED_ROWS = 5_000
"""Up to here roles are suggested again at every upload, and from here on whenever the rows have doubled."""
SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 2_000_000
SUGGESTED_ROLES = "Suggested roles"
"""The subject under which the history records a change."""
_COUNTERS = ("a running number", "an index")


@dataclass(frozen=True)
class Wishes:
    """What people have said about a dataset's columns."""

    chosen: Chosen
    roles: Roles
    """Only those of the chosen columns count."""

    def given(self, schema: Schema) -> Roles:
        roles = only(self.roles, set(self.chosen.columns).intersection(schema.types))
        return replace(roles, series=bool(self.chosen.series), ledger=self.chosen.ledger, timezone=schema.timezone)

    def granted(self, schema: Schema) -> Roles:
        """The schema's roles, overruled by those that were chosen."""
        given, others = self.given(schema), only(schema.roles, set(schema.types).difference(self.chosen.columns))
        fields: dict[str, Any] = {one.value: getattr(given, one) or getattr(others, one) for one in ONE_COLUMN_ROLES}
        fields |= {part: getattr(given, part) + getattr(others, part) for part in MANY_COLUMN_ROLES.values()}
        series = schema.roles.series if self.chosen.series is None else self.chosen.series
        fields["ledger"] = schema.roles.ledger if self.chosen.ledger is None else self.chosen.ledger
        roles = replace(given if self.chosen.columns else others, **fields, series=series, timezone=schema.timezone)
        return only(roles, set(schema.types))


def wishes_of(dataset: Dataset) -> Wishes:
    return Wishes(chosen_in(dataset), dataset.roles)


def is_due(before: Schema, after: Schema, rows_before: int, rows_after: int) -> bool:
    has_grown = rows_before < rows_after <= SETTLED_ROWS or rows_before.bit_length() < rows_after.bit_length()
    return has_grown or bool(set(before.blank) - set(after.blank))


def sample_size(schema: Schema) -> int:
    return min(SAMPLE_ROWS, SAMPLE_CELLS // len(schema.columns))


def suggested(schema: Schema, wishes: Wishes, values: pa.Table) -> Schema:
    """The schema with the roles that these rows suggest. If those give nothing to rank by, it keeps its own."""
    given, row_id = wishes.given(schema), schema.roles.row_id
    if row_id and row_id not in wishes.chosen.columns and not given.row_id:
        # Stored rows were matched by it, and ids that were used again would make it look like an entity.
        given = replace(given, row_id=row_id)
    unranked = set(schema.set_aside).difference(schema.roles.ranked_columns)
    suggestion = suggest_roles(values, given, {*wishes.chosen.columns, *unranked})
    roles = suggestion.roles
    if roles.row_id in schema.former_ids and roles.row_id != given.row_id:
        roles = roles.with_role(str(roles.row_id), Role.IGNORED)
    roles = roles if wishes.chosen.series is None else replace(roles, series=wishes.chosen.series)
    try:
        check_roles(roles, schema.types)
    except InputError:
        if schema.roles.ranked_columns:
            return schema
    counters = {name for name, reason in suggestion.reasons.items() if reason in _COUNTERS}
    if roles.row_id and counts_from_the_start(values[roles.row_id]):
        counters.add(roles.row_id)
    return replace(schema, roles=roles, set_aside=tuple(sorted({*schema.set_aside, *counters})))


def describe_changes(before: Roles, after: Roles) -> list[str]:
    named = dict.fromkeys([*named_in(before), *named_in(after)]) if before != after else {}
    moves = [(name, before.role_of(name), after.role_of(name)) for name in named]
    changes = [
        f'"{name}" went from {old} to {new}'.replace("row_id", "row id") for name, old, new in moves if old != new
    ]
    if before.series != after.series:
        changes.append("the rows are now read as series" if after.series else "the rows are no longer read as series")
    if before.is_ledger != after.is_ledger:
        changes.append("the rows are now a ledger" if after.is_ledger else "the rows are no longer a ledger")
    return changes
