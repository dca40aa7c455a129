"""Holding roles that a person gave against the columns that there are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from detection.errors import InputError
from detection.tables.losses import FEW
from detection.tables.names import find_column, listed
from detection.tables.roles import MANY_COLUMN_ROLES, ONE_COLUMN_ROLES, Roles
from detection.tables.table import ColumnType


def match_roles(roles: Roles, names: Sequence[str]) -> Roles:
    """The same roles, with each column spelled as it is among the names."""
    spelled: dict[str, Any] = {
        role.value: find_column(name, names) for role in ONE_COLUMN_ROLES for name in roles.columns_with(role)
    }
    for role, part in MANY_COLUMN_ROLES.items():
        spelled[part] = tuple(dict.fromkeys(find_column(name, names) for name in roles.columns_with(role)))
    return replace(roles, **spelled)


def check_roles(roles: Roles, types: Mapping[str, ColumnType]) -> None:
    """Raise InputError unless the roles suit the columns' types, and give the ranking something to work with."""
    for name, held in Counter(filter(None, (*roles.ranked_columns, roles.row_id, roles.label))).items():
        if held > 1:
            raise InputError(f'Column "{name}" has two roles. Give it one.')
    for name in (*roles.numbers, *roles.scores):
        if types[name] not in (ColumnType.NUMBER, ColumnType.BOOLEAN):
            raise InputError(f'Column "{name}" is read as {types[name]}. Make it a number, or give it another role.')
    for name in roles.times:
        if types[name] is not ColumnType.TIME:
            raise InputError(f'Column "{name}" is read as {types[name]}. Make it a time, or give it another role.')
    if roles.series and not (roles.time and roles.numbers):
        raise InputError("A series needs a time column and at least one column of numbers. Name them, or drop series.")
    if roles.ledger and not roles.are_payments:
        raise InputError("A ledger is no series, and needs a time, an amount and a payee. Name them, or drop ledger.")
    if not (roles.numbers or roles.categories or roles.entities or roles.texts or roles.scores):
        raise InputError("No column is left to rank by. At least one must be a measure, a category, an entity or text.")


def check_filled(roles: Roles, values: pa.Table) -> None:
    """Raise InputError if the time or the amount is blank throughout, as in an export that went wrong."""
    needed = [name for name in (roles.time, roles.amount) if name and name in values.column_names]
    blank = [name for name in needed if values[name].null_count == len(values)]
    if blank and (len(values) > FEW or len(blank) > 1):
        raise InputError(f"Every row is blank in {listed(blank)}. Export the file again, or ignore what is blank.")
