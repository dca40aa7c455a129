"""Rows that sum up or remark on a table, and would otherwise be its oddest rows."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.cells import matches, positions, trimmed
from detection.tables.table import ColumnType, Table

FOOT_ROWS = 5
FEWEST_SUMMED = 4
"""With fewer numbers above it, a cell may equal their sum by chance."""
_LABEL = (
    r"(?i)^\W*(?:(?:grand|sub|overall|zwischen)[ -]?)?"
    r"(?:totale?s?|totaal|sum|summe|gesamt\w*|suma|somme|average|mean|count|合計|合计|итого)(?:\W|$)"
)


def find_totals(table: Table) -> NDArray[np.int64]:
    """The positions of the totals and remarks at the foot, and of the subtotals further up that look like them."""
    foot = table.cells(table.rows[-FOOT_ROWS:])
    found = 0
    while found < min(FOOT_ROWS, len(table) - 1) and _is_footer(table, len(table) - found - 1, foot[-found - 1]):
        found += 1
    subtotals = [_subtotals_like(cells, table) for cells in foot[len(foot) - found :]]
    return np.unique(np.concatenate([np.arange(len(table) - found, len(table)), *subtotals]))


def _is_footer(table: Table, position: int, cells: list[str]) -> bool:
    filled = [index for index, cell in enumerate(cells) if cell.strip()]
    columns = table.values.columns
    unread = [index for index, column in enumerate(columns) if not column[position].is_valid]
    has_gap = any(columns[index][:position].null_count <= 0.2 * position for index in unread)
    numbers = [i for i in filled if table.columns[i].type is ColumnType.NUMBER and columns[i][position].as_py()]

    if labels := [index for index in filled if re.match(_LABEL, cells[index])]:
        # A merchant called Total has a row as complete as any other, and its amount is no sum.
        is_misplaced = any(index in unread for index in labels) or (has_gap and _is_new(table, labels[0], position))
        return is_misplaced or any(_is_sum(columns[index], position, fewest=2) for index in numbers)
    if filled == [0] and len(cells) > 2:
        return has_gap and bool(re.search(r"[^\W\d] |^\W+$", cells[0])) and _is_new(table, 0, position)
    sums = (_is_sum(columns[index], position, FEWEST_SUMMED) for index in numbers)
    if has_gap:
        return any(sums)
    # Four ones and then a four are no total.
    return len(numbers) > 1 and all(sums) and pc.count_distinct(columns[numbers[0]]).as_py() > FEWEST_SUMMED


def _is_new(table: Table, index: int, position: int) -> bool:
    """Whether no complete row has this cell too."""
    same = pc.equal(table.written[index], table.written[index][position]).fill_null(False)
    gaps = [column.filter(same).null_count for column in table.values.columns]
    return max(gaps) == pc.sum(same).as_py()


def _is_sum(column: pa.ChunkedArray, position: int, fewest: int) -> bool:
    above, number = column[:position].cast(pa.float64(), safe=False), column[position].as_py()
    is_close = math.isclose(pc.sum(above).as_py() or 0, number, rel_tol=1e-6, abs_tol=0.005 * (abs(number) > 1))
    return is_close and (pc.sum(pc.not_equal(above, 0)).as_py() or 0) >= fewest


def _subtotals_like(total: list[str], table: Table) -> NDArray[np.int64]:
    """Rows with such a label in the same column, and the same cells blank."""
    label = next((index for index, cell in enumerate(total) if re.match(_LABEL, cell)), None)
    blanks = [table.written[index] for index, cell in enumerate(total) if not cell.strip()]
    if label is None or not blanks:
        return np.empty(0, np.int64)
    is_like = matches(table.written[label], _LABEL)
    for column in blanks:
        is_like = pc.and_(is_like, (trimmed(column) if pa.types.is_string(column.type) else column).is_null())
    return positions(is_like)
