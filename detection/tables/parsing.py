"""From a file to a typed table: its cells, the rows and columns that count, and their types."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import defragmented, filled_count, positions, quoted, trimmed, without_nul
from detection.tables.files import read_grid
from detection.tables.grid import Grid
from detection.tables.grid_typing import type_grid
from detection.tables.losses import FEW, REPORTED_ROWS, ask_to_go_on
from detection.tables.names import AMOUNT_WORDS, last_word, listed, match_names, tidy_names
from detection.tables.options import ReadOptions
from detection.tables.table import ColumnType, Format, Question, Table, take_rows
from detection.tables.times import names_a_time
from detection.tables.totals import find_totals


def parse_table(path: Path, options: ReadOptions, most_rows: int | None = None) -> Table:
    return table_of_grid(read_grid(path, options, most_rows), options)


def table_of_grid(grid: Grid, options: ReadOptions) -> Table:
    for index, column in enumerate(grid.columns):
        grid.columns[index] = without_nul(defragmented(column))
    rows = _drop_empty_rows(grid)
    if not len(rows):
        raise InputError("The file has a header but no rows. Check the export's filters and dates.")
    names = _name_columns(grid, options)
    table = type_grid(grid, names, rows, options)
    is_report = grid.layout.format in (Format.DELIMITED, Format.WORKBOOK)  # A record is never a line of totals.
    if is_report and len(totals := find_totals(table)):
        shown = rows[totals[-REPORTED_ROWS:]]
        for number, cells in zip(shown, table.cells(shown), strict=True):
            text = quoted(" ".join(filter(None, cells)))
            grid.notices.append(f"Row {number:,} is a totals row or a remark, and was left out: {text}.")
        if len(totals) > len(shown):
            grid.notices.append(f"{len(totals) - len(shown):,} more subtotals were left out.")
        # Their cells may have swayed the types.
        table = type_grid(grid, names, rows[_drop_rows(grid, totals)], options)
    return replace(table, questions=(*table.questions, *_ask_if_hollow(table, options)))


def _ask_if_hollow(table: Table, options: ReadOptions) -> list[Question]:
    """An export that went wrong may have neither times nor amounts. A dataset's later files are held to its roles."""
    if options.known or options.unreadable or len(table) <= FEW:
        return []
    blank = [name for name in table.names if not filled_count(table.values[name])]
    times = [name for name, kind in table.types.items() if kind is ColumnType.TIME or names_a_time(name)]
    amounts = [name for name in table.names if last_word(name) in AMOUNT_WORDS]
    if not (times and amounts and {*times, *amounts} <= {*blank}):
        return []
    return [ask_to_go_on(f"Every row is blank in {listed([*times, *amounts])}. Export the file again.")]


def _drop_empty_rows(grid: Grid) -> NDArray[np.int64]:
    """Drop empty rows and repeats of the header from the grid, and return the numbers of the rows that remain."""
    empty = _rows_holding(grid.columns, [""] * len(grid.columns))
    repeats = np.setdiff1d(_rows_holding(grid.columns, grid.header), empty) if grid.layout.header_row else empty[:0]
    if len(repeats):
        grid.notices.append(f"The header is repeated further down. {len(repeats):,} of these rows were left out.")
    kept = _drop_rows(grid, np.union1d(empty, repeats))
    # In a sheet or a CSV an empty row is spacing. In Parquet or JSON Lines it is a record, and keeps its number.
    # So is the "" with which a CSV of one column spells a blank value: empty lines never reach the grid.
    is_record = grid.layout.header_row is None or (grid.layout.format is Format.DELIMITED and len(grid.columns) == 1)
    if is_record and len(empty):
        grid.notices.append(f"{len(empty):,} rows have no values, and were left out.")
    return 1 + (kept if is_record else np.arange(len(kept))) + np.searchsorted(grid.left_out, kept, side="right")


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
    grid.numeric = {new for new, old in enumerate(used) if old in grid.numeric}
    limits.check_shape(len(grid.columns[0]), len(used))
    names = tidy_names([grid.header[index] for index in used])
    known = [*(column.name for column in options.known), *options.untyped]
    spelled = {here: there for there, here in match_names(known, names).items()}
    return [spelled.get(name, name) for name in names]
