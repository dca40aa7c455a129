"""Searching, filtering, sorting and exporting any stored rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Keys, among
from detection.errors import InputError
from detection.tables.conditions import Condition, Operator
from detection.tables.export import Cell
from triage.domain.desk.review.amounts import shown_role
from triage.domain.desk.review.exports import Export, ExportedCells, upload_names
from triage.domain.desk.review.standing import list_rows
from triage.domain.desk.review.typed_search import TypedSearch
from triage.domain.ranking.queues.matching import check_against, matching_keys
from triage.domain.store.storage.rows import StoredRows, read_keys, read_rows, scan_rows
from triage.models import Dataset, User

MAX_EXPORTED = 1_000_000
EXPORTED_AT_ONCE = 20_000  # Bounds memory.
LONGEST_NUMERIC_ID = 24
_ON_WHOLE_VALUES = (Operator.IS, Operator.IS_NOT, Operator.IS_ONE_OF, Operator.IS_BLANK, Operator.IS_NOT_BLANK)


@dataclass(frozen=True)
class RowSearch:
    text: str = ""
    conditions: Sequence[Condition] = ()
    sort: str = ""
    """A column. Blank means the time, or else the order of arrival."""
    descending: bool = True


def find_rows(dataset: Dataset, search: RowSearch) -> Keys:
    """The keys of the rows that contain the text and meet the conditions, in the order asked for."""
    names = list(dataset.column_types)
    if search.sort not in ("", *names):
        raise InputError(f'This dataset has no column "{search.sort}" to sort by.')
    if search.sort and not shown_role(dataset, search.sort):
        raise InputError(f'"{search.sort}" is masked, and its order would tell its values. Sort by another column.')
    keys = _meeting(dataset, search.conditions) if search.conditions else None
    if search.text:
        typed = TypedSearch(search.text, dataset)
        found = np.concatenate([np.empty(0, np.int64), *map(typed.find_rows, scan_rows(dataset, names))])
        keys = found if keys is None else keys[among(keys, found)]
    sort = search.sort or dataset.roles.time
    columns = [sort] if sort else []
    stored = read_rows(dataset, columns) if keys is None else read_keys(dataset, keys, columns)
    return in_order(stored, sort, descending=search.descending)


def check_filter(dataset: Dataset, conditions: Sequence[Condition]) -> None:
    """A masked value is found only whole. Tests on its parts would spell it out, by their rows or by their errors."""
    for column, _ in _tests_on_parts(conditions):
        if not shown_role(dataset, column):
            raise InputError(f'"{column}" is masked, so it can only be tested for whole values or blanks.')
    check_against(dataset, conditions)


def in_order(rows: StoredRows, column: str | None, *, descending: bool) -> Keys:
    """Blanks come last either way, and equal rows in the order of their arrival."""
    direction = "descending" if descending else "ascending"
    table = pa.table({"value": _sortable(rows.values[column]) if column else rows.keys})
    return rows.keys[pc.sort_indices(table, [("value", direction)]).to_numpy()]


def export_rows(user: User, dataset: Dataset, search: RowSearch) -> Export:
    keys = find_rows(dataset, search)
    if len(keys) > MAX_EXPORTED:
        raise InputError(f"An export holds at most {MAX_EXPORTED:,} rows, and this one has {len(keys):,}. Narrow it.")
    cells_of, name_of = ExportedCells(dataset), upload_names(dataset)

    def lines() -> Iterator[list[Cell]]:
        for start in range(0, len(keys), EXPORTED_AT_ONCE):
            for each in list_rows(user, dataset, keys[start : start + EXPORTED_AT_ONCE]):
                row, standing = each.row, each.standing
                yield [name_of(row.upload_id), row.row, standing.verdict, standing.outcome, *cells_of(row.cells)]

    return Export(["upload", "row", "verdict", "outcome", *cells_of.names], lines())


def _sortable(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Ids are kept as text. Those that are all digits are padded, so that 9 comes before 10."""
    is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
    if not (is_text and pc.any(is_number := pc.ascii_is_decimal(values)).as_py()):
        return values
    return pc.if_else(is_number, pc.ascii_lpad(values, LONGEST_NUMERIC_ID, "0"), values)


def _meeting(dataset: Dataset, conditions: Sequence[Condition]) -> Keys:
    check_filter(dataset, conditions)
    keys = matching_keys(dataset, conditions)
    for column, text in _tests_on_parts(conditions):
        stored = read_keys(dataset, keys, [column])
        keys = stored.keys[~TypedSearch(text, dataset).spells_out(column, stored.values[column])]
    return keys


def _tests_on_parts(conditions: Sequence[Condition]) -> Iterator[tuple[str, str]]:
    """The column of each, and what it is tested against."""
    for condition in conditions:
        if condition.other_column or condition.operator not in _ON_WHOLE_VALUES:
            yield from ((column, condition.value) for column in (condition.column, condition.other_column) if column)
