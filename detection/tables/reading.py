"""The one reader, for the browser, the API and the commands."""

import mmap
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import positions, quoted, trimmed
from detection.tables.columns import Conventions, TypedColumn, type_column
from detection.tables.files import read_grid
from detection.tables.grid import REPORTED_ROWS, Grid
from detection.tables.names import find_column, match_names, tidy_names
from detection.tables.options import ReadOptions
from detection.tables.table import ColumnType, Table, take_rows
from detection.tables.times import with_dates
from detection.tables.totals import find_totals

T = TypeVar("T")

PARKED_BYTES = 2**25
"""A typed column's text moves to a temporary file when it is this large: few of its cells are looked at again."""
THREADS = 4


def read_table(path: Path | str, options: ReadOptions | None = None) -> Table:
    """Read and type a whole file. Raises InputError if it cannot be read, or can be read in two ways."""
    return settled(draft_table(path, options))


def settled(table: Table) -> Table:
    if table.questions:
        raise InputError(" ".join({question.option: str(question) for question in table.questions[::-1]}.values()))
    return table


def draft_table(path: Path | str, options: ReadOptions | None = None, most_rows: int | None = None) -> Table:
    """Like read_table, but ambiguities come back as questions, and reading may stop soon after `most_rows`."""
    options = options or ReadOptions()
    grid = read_grid(Path(path), options, most_rows)
    rows = _drop_empty_rows(grid)
    if not len(rows):
        raise InputError("The file has a header but no rows. Check the export's filters and dates.")
    names = _name_columns(grid, options)
    table = type_grid(grid, names, rows, options)
    if len(totals := find_totals(table)):
        shown = rows[totals[-REPORTED_ROWS:]]
        for number, cells in zip(shown, table.cells(shown), strict=True):
            text = quoted(" ".join(filter(None, cells)))
            grid.notices.append(f"Row {number:,} is a totals row or a remark, and was left out: {text}.")
        if len(totals) > len(shown):
            grid.notices.append(f"{len(totals) - len(shown):,} more subtotals were left out.")
        # Their cells may have swayed the types.
        table = type_grid(grid, names, rows[_drop_rows(grid, totals)], options)
    return table


def type_grid(grid: Grid, names: list[str], rows: NDArray[np.int64], options: ReadOptions) -> Table:
    known = {column.name: column for column in options.known}
    wanted = {name: column.type for name, column in known.items()}
    wanted |= {find_column(name, names): kind for name, kind in options.types.items()}
    given = Conventions(options.timezone, options.decimal, options.date_order)

    def typed_at(index: int, assumed: Conventions = given) -> TypedColumn:
        name, cells = names[index], grid.columns[index]
        may_be_clock = index and wanted.get(name, ColumnType.TIME) is ColumnType.TIME
        spelled = with_dates(name, cells, grid.columns[index - 1]) if may_be_clock else cells
        typed = type_column(name, spelled, rows, wanted.get(name), assumed)
        if pa.types.is_string(cells.type) and (typed.column.type is ColumnType.TEXT or typed.notices):
            limits.check_cell_lengths(name, cells)
            typed = replace(typed, notices=(*typed.notices, *_swallowed_rows(name, cells, rows, grid)))
        if typed.column.type is ColumnType.TEXT:
            grid.columns[index] = typed.values
        elif pa.types.is_string(cells.type) and cells.nbytes > PARKED_BYTES:
            grid.columns[index] = _parked(cells)
        return typed

    with ThreadPoolExecutor(min(THREADS, pa.cpu_count()) if len(rows) > 50_000 else 1) as pool:
        typed = list(pool.map(typed_at, range(len(names))))
    # One file has one set of conventions, so a column that proves them settles those that don't.
    decimal = _agreed(each.column.decimal for each in typed)
    date_order = _agreed(each.column.date_order for each in typed)
    for index in [index for index, each in enumerate(typed) if each.question]:
        before = known.get(names[index], typed[index].column)
        assumed = replace(given, decimal=decimal or before.decimal or grid.decimal)
        typed[index] = typed_at(index, replace(assumed, date_order=date_order or before.date_order))
    return Table(
        tuple(each.column for each in typed),
        pa.table([each.values for each in typed], names),
        pa.table(grid.columns, names),
        rows,
        (*grid.notices, *(notice for each in typed for notice in each.notices)),
        tuple(each.question for each in typed if each.question),
        grid.layout,
    )


def _swallowed_rows(name: str, cells: pa.ChunkedArray, rows: NDArray[np.int64], grid: Grid) -> list[str]:
    """A notice if a cell holds what looks like whole rows, as it does between two stray quotes."""
    width, separator = len(grid.header), grid.layout.separator
    if not separator or not pc.any(pc.match_substring(cells, "\n")).as_py():
        return []
    suspects = positions(
        pc.and_(
            pc.match_substring(cells, "\n"), pc.greater_equal(pc.count_substring(cells, separator), max(width - 1, 2))
        )
    )
    return [
        f'Column "{name}", row {rows[position]:,}: this cell spans what look like rows. If so, close its quote.'
        for position in suspects[:1]
    ]


def _agreed(conventions: Iterable[T | None]) -> T | None:
    found = set(conventions) - {None}
    return found.pop() if len(found) == 1 else None


def _drop_empty_rows(grid: Grid) -> NDArray[np.int64]:
    """Drop empty rows and repeats of the header from the grid, and return the numbers of the rows that remain."""
    empty = _rows_holding(grid.columns, [""] * len(grid.columns))
    repeats = np.setdiff1d(_rows_holding(grid.columns, grid.header), empty)
    if len(repeats):
        grid.notices.append(f"The header is repeated further down. {len(repeats):,} of these rows were left out.")
    kept = _drop_rows(grid, np.union1d(empty, repeats))
    return np.arange(1, len(kept) + 1) + np.searchsorted(grid.left_out, kept, side="right")


def _drop_rows(grid: Grid, dropped: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns the former positions of the rows that remain."""
    keep = np.ones(len(grid.columns[0]) if grid.columns else 0, bool)
    keep[dropped] = False
    if len(dropped):
        mask = pa.array(keep)
        for index, column in enumerate(grid.columns):
            grid.columns[index] = column.filter(mask)
    return np.flatnonzero(keep)


def _rows_holding(columns: list[pa.ChunkedArray], cells: list[str]) -> NDArray[np.int64]:
    """The positions of the rows that have exactly these cells. Each column narrows the search for the next."""
    found = np.empty(0, np.int64)
    for index, (column, cell) in enumerate(zip(columns, cells, strict=True)):
        candidates = take_rows(pa.table([column], ["cells"]), found)[0] if index else column
        if not pa.types.is_string(column.type):
            same = positions(pc.and_(candidates.is_null(), not cell))
        elif cell:
            same = positions(pc.equal(pc.utf8_trim_whitespace(candidates) if index else candidates, cell))
        else:
            same = positions(pc.or_(pc.utf8_is_space(candidates), pc.equal(candidates, "")).fill_null(True))
        found = found[same] if index else same
        if not len(found):
            break
    return found


def _name_columns(grid: Grid, options: ReadOptions) -> list[str]:
    """Drop the columns that have neither a name nor a value, and spell the others as the dataset does."""
    used = [
        index
        for index, (name, cells) in enumerate(zip(grid.header, grid.columns, strict=True))
        if name or not pa.types.is_string(cells.type) or trimmed(cells).null_count < len(cells)
    ]
    grid.columns = [grid.columns[index] for index in used]
    limits.check_shape(len(grid.columns[0]), len(used))
    names = tidy_names([grid.header[index] for index in used])
    spelled = {here: there for there, here in match_names([column.name for column in options.known], names).items()}
    return [spelled.get(name, name) for name in names]


def _parked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    table = pa.table([cells], ["cells"])
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        file.flush()
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return pa.ipc.open_stream(pa.py_buffer(mapped)).read_all()[0]
