"""Columns of fractions in a large delimited file, which are parsed straight to numbers and never held as text."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from detection.tables.names import name_key, names_only_an_id, tidy_names
from detection.tables.numbers import ONLY_A_DECIMAL_POINT
from detection.tables.options import ReadOptions
from detection.tables.table import ColumnType, Table

JUDGED_ROWS = 40
BLOCK_BYTES = 2**18
_PLAIN = re.compile(r"(?:-?\d*\.?\d+(?:[eE][-+]?\d+)?)?", re.ASCII)


def find_plain_numbers(header: list[str], rows: list[list[str]], options: ReadOptions) -> tuple[int, ...]:
    """The places of the columns whose first rows show that they can be neither ids nor written with a decimal comma."""
    wanted = [*options.types.items(), *((column.name, column.type) for column in options.known)]
    other_types = {name_key(name) for name, kind in wanted if kind is not ColumnType.NUMBER}
    columns = zip(*[row for row in rows[:JUDGED_ROWS] if len(row) == len(header)], strict=True)
    places = tuple(
        place
        for place, (name, cells) in enumerate(zip(tidy_names(header), columns, strict=False))
        if _are_fractions(cells) and name_key(name) not in other_types and not names_only_an_id(name)
    )
    # A header of numbers that is repeated further down would pass for a row.
    return () if all(_PLAIN.fullmatch(header[place]) for place in places) else places


def _are_fractions(cells: Sequence[str]) -> bool:
    if not all(map(_PLAIN.fullmatch, cells)):
        return False
    fractions = [cell for cell in cells if cell and float(cell) % 1]
    return 2 * len(fractions) > len(cells) and any(re.search(ONLY_A_DECIMAL_POINT, cell) for cell in fractions)


def cells_as_written(path: Path, table: Table, rows: Sequence[int]) -> list[list[str]]:
    """As `Table.cells`, with plain numbers spelled as in the file: 12.50, and not 12.5."""
    cells, layout = table.cells(rows), table.layout
    if not (layout.plain_numbers and layout.separator):
        return cells
    numbers = [index for index, field in enumerate(table.written.schema) if field.type == pa.float64()]
    ascending = sorted(set(rows))
    lines = _lines_at(path, ascending, layout.skipped_lines)
    in_file = dict(zip(ascending, csv.reader(lines, delimiter=layout.separator), strict=True))
    for row, own in zip(rows, cells, strict=True):
        for index, place in zip(numbers, layout.plain_numbers, strict=False):  # Any further ones are a lookup's.
            own[index] = in_file[row][place]
    return cells


def _lines_at(path: Path, rows: list[int], skipped_lines: int) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="") as file:
        body = len("".join(islice(file, skipped_lines)).encode())
    with path.open("rb") as file:
        for start in _row_starts(path, body, rows):
            file.seek(start)
            text = io.TextIOWrapper(file, "utf-8-sig")
            yield text.readline()
            text.detach()


def _row_starts(path: Path, body: int, rows: list[int]) -> Iterator[int]:
    """The bytes at which these rising rows start, among the lines from byte `body` on that are not empty."""
    wanted, passed, last = deque(rows), 0, b"\n"
    with path.open("rb") as file:
        file.seek(body)
        while wanted and (block := file.read(BLOCK_BYTES)):
            data = np.frombuffer(last + block, np.uint8)
            is_end = (data == ord("\n")) | (data == ord("\r"))
            is_start = is_end[:-1] > is_end[1:]
            before, passed = passed, passed + int(np.count_nonzero(is_start))
            while wanted and wanted[0] <= passed:
                yield body + int(np.flatnonzero(is_start)[wanted.popleft() - before - 1])
            body, last = body + len(block), block[-1:]
