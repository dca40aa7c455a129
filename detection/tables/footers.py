"""Totals and remarks below a table's last row."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.table import ColumnType, Table

FOOT_ROWS = 5
FEWEST_SUMMED = 4
"""With fewer numbers above it, a cell may equal their sum by chance."""
_LABEL = re.compile(
    r"(?i)\W*(?:(?:grand|sub|overall)[ -]?)?"
    r"(?:totals?|totale?s?|totaal|sum|summe|gesamt\w*|suma|somme|average|mean|count|合計|合计|итого)\b"
)


def count_footer_rows(table: Table) -> int:
    """How many of the last rows are totals or remarks."""
    foot = table.cells(table.rows[-FOOT_ROWS:])
    found = 0
    while found < min(FOOT_ROWS, len(table) - 1) and _is_footer(table, len(table) - found - 1, foot[-found - 1]):
        found += 1
    return found


def _is_footer(table: Table, position: int, cells: list[str]) -> bool:
    filled = [index for index, cell in enumerate(cells) if cell.strip()]
    if not filled:
        return False
    above = table.values.slice(0, position)
    last = [column[position].as_py() if column.type != pa.timestamp("us", "UTC") else None for column in table.values]
    first = cells[filled[0]]
    # Blank or unreadable where the rows above have a value.
    gaps = [not column[position].is_valid for column in table.values]
    has_gap = any(
        gap and column.null_count <= FOOT_ROWS < 2 * position for gap, column in zip(gaps, above, strict=True)
    )
    numbers = [i for i in filled if table.columns[i].type is ColumnType.NUMBER and last[i]]
    labelled = any(_LABEL.match(cells[i]) and _is_unusual(table, i, position) for i in filled)
    if labelled:
        return has_gap or any(gaps[i] for i in filled) or any(_is_sum(above[i], last[i], 1) for i in numbers)
    if filled == [0] and len(cells) > 2:
        return has_gap and bool(re.search(r"[^\W\d] |^\W+$", first)) and _is_unusual(table, 0, position)
    sums = (_is_sum(above[i], last[i], FEWEST_SUMMED) for i in numbers)
    return any(sums) if has_gap else len(numbers) > 1 and all(sums)


def _is_unusual(table: Table, index: int, position: int) -> bool:
    """A merchant called Total appears further up too."""
    column = table.written[index]
    return pc.index(column, column[position]).as_py() >= len(table) - FOOT_ROWS


def _is_sum(above: pa.ChunkedArray, number: float, fewest: int) -> bool:
    values = above.cast(pa.float64(), safe=False)
    matches = math.isclose(pc.sum(values).as_py() or 0, number, rel_tol=1e-6, abs_tol=0.005 * (abs(number) > 1))
    return matches and pc.sum(pc.not_equal(values, 0)).as_py() >= fewest
