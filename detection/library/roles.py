"""The roles that a caller names. The rest are inferred."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from detection.errors import InputError
from detection.tables.names import find_column
from detection.tables.options import ReadOptions
from detection.tables.role_checks import check_filled, check_roles, match_roles
from detection.tables.roles import ONE_COLUMN_ROLES, Role, Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import ColumnType, Table


@dataclass(frozen=True)
class GivenRoles:
    roles: Roles
    ignore: tuple[str, ...] = ()

    @classmethod
    def from_keywords(cls, ignore: Any = (), **keywords: Any) -> Self:
        """Each field of `Roles` is a keyword. One that takes several columns also takes a single name."""
        defaults = {field.name: field.default for field in fields(Roles)}
        given: dict[str, Any] = {}
        for keyword, value in keywords.items():
            if keyword not in defaults:
                raise InputError(f'There is no keyword "{keyword}". The roles are {", ".join(defaults)} and ignore.')
            if value is None:
                continue
            if isinstance(defaults[keyword], tuple):
                value = as_names(value)
            given[keyword] = str(value) if keyword in ONE_COLUMN_ROLES else value
        return cls(Roles(**given), as_names(ignore))

    def read_options(self, options: ReadOptions) -> ReadOptions:
        """These options, with each named column read as the type that its role needs."""
        types = dict.fromkeys(self.ignore, ColumnType.TEXT)  # So that an ignored column raises no question.
        types |= dict.fromkeys(self.roles.categories, ColumnType.TEXT)
        types |= dict.fromkeys(self.roles.measures, ColumnType.NUMBER)
        return replace(options, types=types | options.types).for_roles(self.roles)

    def completed(self, table: Table, hidden: Sequence[str] = ()) -> Roles:
        """With what this table's rows suggest for the other columns. Hidden ones get no role."""
        ignore = [find_column(name, table.names) for name in (*self.ignore, *hidden)]
        given = match_roles(self.roles, table.names)
        roles = suggest_roles(table.values, given, ignore).roles
        # A customer's sign-up is not when a payment happened, nor is their limit its amount.
        for role, instead in ((Role.TIME, Role.OTHER_TIME), (Role.AMOUNT, Role.MEASURE)):
            while not getattr(given, role) and (name := getattr(roles, role)) in table.looked_up:
                given = given.with_role(name, instead)
                roles = suggest_roles(table.values, given, ignore).roles
        check_roles(roles, table.types)
        check_filled(roles, table.values)
        return roles


def as_names(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    is_several = isinstance(given, Collection) and not isinstance(given, str)
    return tuple(map(str, given)) if is_several else (str(given),)
