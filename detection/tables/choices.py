"""A person's corrections to the types and roles that were suggested, or that a dataset has."""

from collections import Counter
from dataclasses import dataclass, field, replace

import pyarrow as pa

from detection.errors import InputError
from detection.tables.options import NEEDED_TYPES
from detection.tables.outcomes import Outcome, with_meanings
from detection.tables.roles import ONE_COLUMN_ROLES, Role, Roles
from detection.tables.table import ColumnType


@dataclass(frozen=True)
class Choices:
    types: dict[str, ColumnType] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    series: bool | None = None
    ledger: bool | None = None
    meanings: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    """What each value means, by label column, so that answers about one don't carry over to another."""

    @property
    def needed_types(self) -> dict[str, ColumnType]:
        """The chosen types, and those that the chosen roles call for."""
        return {name: NEEDED_TYPES[role] for name, role in self.roles.items() if role in NEEDED_TYPES} | self.types

    def applied_to(self, roles: Roles, values: pa.Table) -> Roles:
        """The roles with these choices made. Choices about columns that the values lack are passed over."""
        present = set(values.column_names)
        for name, role in self.roles.items():
            roles = roles.with_role(name, role) if name in present else roles
        if roles.label in self.meanings:
            roles = with_meanings(roles, self.meanings[roles.label])
        roles = roles if self.series is None else replace(roles, series=self.series)
        return replace(roles, ledger=(roles.ledger and roles.are_payments) if self.ledger is None else self.ledger)

    def check(self) -> None:
        for role, holders in Counter(self.roles.values()).items():
            if role in ONE_COLUMN_ROLES and holders > 1:
                raise InputError(f"Only one column can be the {role.replace('_', ' ')}. Give the other another role.")
