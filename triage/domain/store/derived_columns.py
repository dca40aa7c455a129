"""Which of a dataset's derived columns can be worked out today, and what they add to its columns and roles."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from detection.errors import InputError
from detection.tables.formulas import Formula
from detection.tables.roles import Role, Roles
from detection.tables.table import ARROW_TYPES, ColumnType
from triage.models import Dataset, DerivedColumn


def type_of_derived(column: DerivedColumn) -> ColumnType:
    """Refuses one that does not fit the columns that the dataset has now."""
    dataset, formula = column.dataset, Formula(column.formula)
    types = _stored_types(dataset)
    if column.name in types:
        raise InputError(f'The dataset\'s files have a column "{column.name}". Choose another name.')
    if dataset.roles.label in formula.columns:
        raise InputError(f'"{dataset.roles.label}" is the known label, which must not steer the queue.')
    kind = formula.type_given(types)
    if column.role == Role.MEASURE and kind is not ColumnType.NUMBER:
        raise InputError(f"A measure must be a number, and this formula gives {kind}. Read it as a category.")
    return kind


def why_unusable(column: DerivedColumn) -> str | None:
    try:
        type_of_derived(column)
    except InputError as error:
        return str(error)
    return None


def usable_columns(dataset: Dataset) -> list[DerivedColumn]:
    return [column for column in dataset.derived_columns.all() if not why_unusable(column)]


def column_types(dataset: Dataset) -> dict[str, ColumnType]:
    """Of the stored columns, then the derived ones."""
    return _stored_types(dataset) | {column.name: type_of_derived(column) for column in usable_columns(dataset)}


def types_covering(dataset: Dataset, names: Sequence[str]) -> dict[str, ColumnType]:
    """At least those of these names that are columns. Stored ones cost no query."""
    stored = _stored_types(dataset)
    return stored if set(names) <= set(stored) else column_types(dataset)


def ranked_roles(dataset: Dataset) -> Roles:
    """The roles of the files' columns, with those of the derived ones."""
    roles = dataset.roles
    for column in usable_columns(dataset):
        roles = roles.with_role(column.name, Role(column.role))
    return roles


def formulas_among(dataset: Dataset, names: Sequence[str]) -> dict[str, Formula]:
    """Those of these names that are derived. Stored columns cost no query."""
    if not set(names) - set(_stored_types(dataset)):
        return {}
    return {column.name: Formula(column.formula) for column in usable_columns(dataset) if column.name in names}


def stored_behind(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """These columns, with each derived one replaced by those that it reads."""
    formulas = formulas_among(dataset, names)
    return list(
        dict.fromkeys(each for name in names for each in (formulas[name].columns if name in formulas else [name]))
    )


def derived_from(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """The derived columns that read any of these."""
    columns = dataset.derived_columns.all() if names else ()
    return [column.name for column in columns if set(Formula(column.formula).columns) & set(names)]


class DerivedCells:
    """Works them out from an alert's own cells when it is shown, so that no copy outlives a formula or an erasure."""

    def __init__(self, dataset: Dataset) -> None:
        self._types = _stored_types(dataset)
        self._formulas = {column.name: Formula(column.formula) for column in usable_columns(dataset)}
        self.names = list(self._formulas)

    def added_to(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        return {**cells, **{name: self._result(formula, cells) for name, formula in self._formulas.items()}}

    def _result(self, formula: Formula, cells: Mapping[str, Any]) -> Any:
        try:
            row = pa.table({name: self._as_column(name, cells.get(name)) for name in formula.columns})
            result = formula.apply(row)[0].as_py()
        except pa.ArrowException:  # The alert was served before a column was read as this type.
            return None
        return result.isoformat() if isinstance(result, datetime) else result

    def _as_column(self, name: str, cell: Any) -> pa.Array:
        is_whole = isinstance(cell, int) and self._types[name] is ColumnType.NUMBER
        # A float would lose a long id's last digits.
        return pa.array([cell]).cast(pa.int64() if is_whole else ARROW_TYPES[self._types[name]])


def _stored_types(dataset: Dataset) -> dict[str, ColumnType]:
    return {column["name"]: ColumnType(column["type"]) for column in dataset.columns}
