"""The columns that formulas add to a row, from its own cells, from each other and from lookups."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import sha256

import pyarrow as pa

from detection.errors import InputError
from detection.tables.formulas import Formula, LookUp
from detection.tables.options import NEEDED_TYPES
from detection.tables.roles import Role, Roles
from detection.tables.table import ARROW_TYPES, ColumnType, as_text


@dataclass(frozen=True)
class Definition:
    formula: str
    role: Role


@dataclass(frozen=True)
class LookupShape:
    id: int
    types: dict[str, ColumnType]
    corrections: int
    """Rises whenever the values that stored rows get from it change."""


@dataclass(frozen=True)
class Definitions:
    columns: dict[str, Definition] = field(default_factory=dict)
    lookups: dict[str, LookupShape] = field(default_factory=dict)


@dataclass(frozen=True)
class AddedColumn:
    formula: Formula
    role: Role
    type: ColumnType
    own_columns: tuple[str, ...]
    """The row's own columns that it rests on, however indirectly."""
    rated_by: frozenset[str]
    """The columns by which it, or a column behind it, looks up a number."""
    basis: str
    """Differs whenever its values may."""

    def cells(self, values: pa.Table, look_up: LookUp) -> pa.ChunkedArray:
        cells = self.formula.apply(values, look_up)
        return as_text(cells) if self.type is ColumnType.TEXT else cells


class AddedColumns:
    """Which of the definitions fit columns of these types, and why the others do not."""

    def __init__(self, definitions: Definitions, types: Mapping[str, ColumnType], label: str | None) -> None:
        self.definitions, self._types, self._label = definitions, types, label
        self.usable: dict[str, AddedColumn] = {}
        self.problems: dict[str, str] = {}
        for name in sorted(definitions.columns):
            with suppress(InputError):
                self._resolve(name, ())

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: column.type for name, column in self.usable.items()}

    def applied_to(self, roles: Roles) -> Roles:
        """An amount that one of them replaces is the same money, and so no further measure."""
        currency = roles.currency
        converted = self.converted_from(currency)
        for name, column in self.usable.items():
            if converted == [name]:  # Alone, it would put an amount beside the wrong currency.
                continue
            if column.role is Role.AMOUNT and roles.amount:
                roles = roles.with_role(roles.amount, Role.IGNORED)
            if column.role is Role.CURRENCY and roles.currency:
                roles = roles.with_role(roles.currency, Role.CATEGORY)
            roles = roles.with_role(name, column.role)
        if currency and roles.is_ledger and roles.amount in converted:
            return replace(roles, booked=self._before_conversion(str(roles.amount), currency, roles))
        return roles

    def _before_conversion(self, amount: str, currency: str, roles: Roles) -> tuple[str, ...]:
        """The one number that a rate was applied to, and its currency."""
        types = {**self._types, **self.types}
        rates = {name for name, each in self.usable.items() if currency in each.rated_by}
        inputs = {*self.usable[amount].formula.columns} - rates - {*roles.ranked_columns}
        numbers = [name for name in inputs if types[name] is ColumnType.NUMBER]
        return (*numbers, currency) if len(numbers) == 1 else ()

    def converted_from(self, currency: str | None) -> list[str]:
        """The amount and the currency, as far as they rest on a rate for this column."""
        money = {name: each for name, each in self.usable.items() if each.role in (Role.AMOUNT, Role.CURRENCY)}
        return [name for name, each in money.items() if currency in each.rated_by]

    def own_columns(self, names: Iterable[str]) -> list[str]:
        """These columns, with each added one replaced by those that it rests on."""
        behind = (self.usable[name].own_columns if name in self.usable else [name] for name in names)
        return list(dict.fromkeys(name for each in behind for name in each))

    def bases(self, names: Iterable[str]) -> list[str]:
        """For the key of a cache of what was worked out from these columns."""
        return [self.usable[name].basis for name in names if name in self.usable]

    def reading(self, names: Collection[str]) -> set[str]:
        """The added columns that rest on any of these, whether or not they fit."""
        reads = {name: set(Formula(each.formula).columns) for name, each in self.definitions.columns.items()}
        found: set[str] = set()
        while more := {name for name in reads.keys() - found if reads[name] & {*names, *found}}:
            found |= more
        return found

    def _resolve(self, name: str, waiting: tuple[str, ...]) -> AddedColumn:
        if name not in self.usable:
            try:
                self.usable[name] = self._checked(name, waiting)
            except InputError as error:
                self.problems[name] = str(error)
                raise
        return self.usable[name]

    def _checked(self, name: str, waiting: tuple[str, ...]) -> AddedColumn:
        definition = self.definitions.columns[name]
        formula, role = Formula(definition.formula), definition.role
        if name in self._types:
            raise InputError(f'The dataset\'s files have a column "{name}". Choose another name.')
        if name in waiting:
            raise InputError(f'"{name}" would rest on itself.')
        if self._label in formula.columns:
            raise InputError(f'"{self._label}" is the known label, which must not steer the queue.')
        added = [each for each in formula.columns if each in self.definitions.columns and each not in self._types]
        inputs = [self._resolve(each, (*waiting, name)) for each in added]
        kind = _type_for(role, formula.type_given({**self._types, **self.types}, self._look_up_nothing))
        tables = [self.definitions.lookups[table] for table in formula.lookups]
        parts = (formula.text, kind, [(each.id, each.corrections) for each in tables], [each.basis for each in inputs])
        basis = sha256(repr(parts).encode()).hexdigest()
        keys = [key for each in formula.lookups.values() for key in each] if kind is ColumnType.NUMBER else []
        rated_by = frozenset(keys).union(*(each.rated_by for each in inputs))
        return AddedColumn(formula, role, kind, tuple(self.own_columns(formula.columns)), rated_by, basis)

    def _look_up_nothing(self, table: str, column: str, keys: pa.ChunkedArray) -> pa.ChunkedArray:
        if table not in self.definitions.lookups:
            raise InputError(f'There is no lookup "{table}".')
        if column not in (types := self.definitions.lookups[table].types):
            raise InputError(f'The lookup "{table}" has no column "{column}".')
        return pa.chunked_array([], ARROW_TYPES[types[column]])


def _type_for(role: Role, given: ColumnType) -> ColumnType:
    if role is Role.MEASURE and given is ColumnType.BOOLEAN:
        return given
    needed = ColumnType.NUMBER if role is Role.MEASURE else NEEDED_TYPES.get(role, given)
    if needed not in (given, ColumnType.TEXT):
        raise InputError(f"With this role it must be a {needed}, and the formula gives {given}. Read it as a category.")
    return needed
