"""A file's cells before they are typed, and how its header is found."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables.cells import MISSING, quoted
from detection.tables.table import DecimalMark, Layout, Question

HEAD_ROWS = 200
"""The header is looked for among this many rows."""


_UNIT = re.compile(
    r"(?i)[(\[].*|.{0,3}|\S*[/°%²³]\S*|(milli|kilo|micro)?(second|minute|hour|day|met(er|re)|gram|byte)s?|percent|euros?|dollars?|count|celsius|units?"
)
_VALUE = re.compile(r"[-+(]?[$€£]?\s*[.,]?\d[\d\s.,:/+TZ-]*([eE][-+]?\d+)?\s*[%$€£)]?")


@dataclass
class Grid:
    header: list[str]
    columns: list[pa.ChunkedArray]
    """Text with null for blanks, unless the format has types of its own."""
    layout: Layout = field(default_factory=Layout)
    notices: list[str] = field(default_factory=list)
    left_out: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """For each unreadable row, how many rows of the grid came before it."""
    decimal: DecimalMark | None = None
    """The mark that the format suggests, where nothing else says."""
    numeric: set[int] = field(default_factory=set)
    """Columns whose numbers were stored as numbers, and spelled out here with a decimal point."""
    questions: list[Question] = field(default_factory=list)


@dataclass(frozen=True)
class Header:
    names: list[str]
    row: int
    """Counted from 1, or 0 when there is none."""
    rows_before_data: int
    notices: list[str]


def common_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The usual number of cells in the rows that have several, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda pair: (pair[1], pair[0]), default=(1, 0))


def find_header(head: Sequence[Sequence[str]], header_row: int | None) -> Header:
    """The header among a file's first rows, below any title and above any row of units."""
    rows = {number: [cell.strip() for cell in row] for number, row in enumerate(head, 1) if "".join(row).strip()}
    if not rows:
        raise InputError("The file is empty. Export it again.")
    if header_row and header_row not in rows:
        raise InputError(f"Row {header_row} is empty or past the first {HEAD_ROWS} rows. Choose another header row.")
    body = _Body([row for number, row in rows.items() if number > (header_row or 0)])
    number = body.header_among(rows) if header_row is None else header_row
    notices = []
    if not number:
        first = next((n for n, row in rows.items() if body.is_full(row)), min(rows))
        notices += ["The file has no header, so its columns are numbered. If it has one, set the header row."]
        names, skipped = [""] * body.width, first - 1
    else:
        first, names, skipped = number, rows[number], number
        while len(names) > body.width and not names[-1]:
            names.pop()
        names += [""] * (body.width - len(names))
        if body.is_units(rows.get(number + 1, [])):
            notices += [f"Row {number + 1} holds units or captions, not data, and was left out."]
            skipped += 1
    if above := [row for n, row in rows.items() if n < first]:
        title = next(cell for cell in above[0] if cell)
        notices += [f"The table starts in row {first}. What is above it ({quoted(title)}) was left out."]
    return Header(names, number, skipped, notices)


class _Body:
    """What the data rows look like, judged by the later half of the rows given."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = common_width(rows)[0]
        judged_rows = 30 if self.width < 500 else 5
        later = [row for row in rows[len(rows) // 2 :] if len(row) == self.width][-judged_rows:]
        filled = [[cell for cell in column if cell.lower() not in MISSING] for column in zip(*later, strict=True)]
        self._used = sum(map(bool, filled))
        self._typed = [i for i, cells in enumerate(filled) if 2 * sum(map(is_value, cells)) > len(cells)]

    def header_among(self, rows: dict[int, list[str]]) -> int:
        full = {number: row for number, row in rows.items() if self.is_full(row)} or rows
        if not self._typed:
            return max(list(full)[:2], key=lambda number: sum(map(bool, full[number][1:])))
        block: list[int] = []
        data_run = 0
        for number, row in full.items():
            data_run = data_run + 1 if self._value_share(row) > 0.5 else 0
            if data_run == 2 or (block and data_run and block[-1] == number - 1):
                break
            if self._value_share(row) < 0.5:
                block = [*block, number] if block and block[-1] == number - 1 else [number]
        if block:
            return max(block, key=lambda number: self._merit(full[number], number))
        first = min(full)
        return first if self._value_share(full[first]) < 1 or self._counts_up(full[first]) else 0

    def is_full(self, row: list[str]) -> bool:
        filled = sum(map(bool, row))
        return 2 * filled > self._used or (2 * filled == self._used and not row[0])

    def is_units(self, row: list[str]) -> bool:
        if set(row) - {""} == {"-"}:
            return True
        captions = [row[i] for i in self._typed if i < len(row) and row[i].lower() not in MISSING]
        if not captions or self._value_share(row):
            return False
        # One word in a row that is otherwise complete is a stray cell.
        is_sparse = len(self._typed) > 1 or sum(map(bool, row)) == 1 or captions[0][0] in "(["
        return len(captions) > 1 or (is_sparse and bool(_UNIT.fullmatch(captions[0])))

    def _merit(self, row: list[str], number: int) -> tuple[bool, float, int]:
        return not row[0].startswith("# "), _distinct_names(row), self._names_all(row) * number

    def _names_all(self, row: list[str]) -> bool:
        """Of two rows of words, the lower is the header only if it could be neither units nor a row of data."""
        cells = [row[i] if i < len(row) else "" for i in self._typed]
        return len(cells) > 1 and not any(_UNIT.fullmatch(cell) or cell.lower() in MISSING for cell in cells)

    def _typed_cells(self, row: list[str]) -> list[str]:
        return [row[i] for i in self._typed if i < len(row) and row[i]]

    def _value_share(self, row: list[str]) -> float:
        cells = self._typed_cells(row)
        return sum(map(is_value, cells)) / max(len(cells), 1)

    def _counts_up(self, row: list[str]) -> bool:
        """Headers such as 0, 1, 2 or 2023, 2024."""
        numbers = [int(cell) for cell in self._typed_cells(row) if cell.isdecimal() and len(cell) < 5]
        return len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _distinct_names(row: list[str]) -> float:
    # A first cell that is blank heads an index, and counts against a row less than any other blank.
    return len({cell for cell in row if cell}) + (not row[0])
