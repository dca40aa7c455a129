"""Types every column of a grid, under one set of conventions."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables import limits
from detection.tables.cells import positions
from detection.tables.columns import Conventions, TypedColumn, type_column
from detection.tables.grid import Grid
from detection.tables.losses import is_answered
from detection.tables.names import AMOUNT_WORDS, find_column, last_word, match_names
from detection.tables.options import ReadOptions
from detection.tables.table import ColumnType, DecimalMark, Format, Table
from detection.tables.times import with_dates

T = TypeVar("T")

SHORT_LIST = 20
THREADS, THREADED_ROWS = 4, 20_000
"""Shorter columns are typed mostly in Python, where threads only get in each other's way."""


def type_grid(grid: Grid, names: list[str], rows: NDArray[np.int64], options: ReadOptions) -> Table:
    known = {column.name: column for column in options.known}
    wanted = {name: column.type for name, column in known.items()}
    named = options.types if options.needs_typed_columns else match_names(options.types, names)
    wanted |= {find_column(name, names): options.types[name] for name in named}
    given = Conventions(options.timezone, options.decimal, options.date_order)

    def typed_at(index: int, assumed: Conventions = given) -> TypedColumn:
        name = names[index]
        assumed = replace(assumed, unit=known[name].unit) if name in known else assumed
        return _type_at(grid, index, name, rows, wanted.get(name), assumed)

    objects = zip(names, grid.columns, strict=True) if grid.layout.format is Format.JSON else ()
    absent = {name: cells.is_null().to_numpy() for name, cells in objects if cells.null_count}
    with ThreadPoolExecutor(min(THREADS, pa.cpu_count())) as pool:
        typed = list((pool.map if len(rows) > THREADED_ROWS else map)(typed_at, range(len(names))))
    # One file has one set of conventions, so a column that proves them decides those that don't.
    # Failing that, the dataset's earlier files do.
    decimal = _agreed(each.column.decimal for each in typed)
    date_order = _agreed(each.column.date_order for each in typed)
    usual_decimal = _agreed(column.decimal for column in options.known)
    usual_order = _agreed(column.date_order for column in options.known)
    for index in [index for index, each in enumerate(typed) if each.question]:
        before = known.get(names[index], typed[index].column)
        assumed = replace(given, decimal=decimal or before.decimal or usual_decimal or grid.decimal)
        typed[index] = typed_at(index, replace(assumed, date_order=date_order or before.date_order or usual_order))
    written = [
        each.values if each.column.type is ColumnType.TEXT else cells
        for each, cells in zip(typed, grid.columns, strict=True)
    ]
    questions = [*grid.questions, *(each.question for each in typed), *(each.loss for each in typed)]
    return Table(
        tuple(each.column for each in typed),
        pa.table([each.values for each in typed], names),
        pa.table(written, names),
        rows,
        (*grid.notices, *(notice for each in typed for notice in each.notices)),
        tuple(question for question in questions if question and not is_answered(question, options)),
        grid.layout,
        absent,
    )


def _type_at(
    grid: Grid, index: int, name: str, rows: NDArray[np.int64], wanted: ColumnType | None, assumed: Conventions
) -> TypedColumn:
    cells = grid.columns[index]
    assumed = replace(assumed, decimal=DecimalMark.POINT) if index in grid.numeric else assumed
    may_be_clock = index and wanted in (None, ColumnType.TIME)
    spelled = with_dates(name, cells, grid.columns[index - 1]) if may_be_clock else cells
    typed = type_column(name, spelled, rows, wanted, assumed)
    if grid.layout.separator and cells.type == pa.float64() and typed.column.type is ColumnType.NUMBER:
        return replace(typed, column=replace(typed.column, decimal=DecimalMark.POINT, unit=assumed.unit))
    if typed.loss and not wanted and _is_text_after_all(cells, grid):
        typed = type_column(name, cells, rows, ColumnType.TEXT, assumed)
        typed = replace(typed, notices=(f'Column "{name}" was read as text, since many of its cells are words.',))
    if not wanted and _are_codes_stored_as_text(index, typed, grid):
        typed = type_column(name, cells, rows, ColumnType.TEXT, assumed)
    if not pa.types.is_string(cells.type) or not (typed.column.type is ColumnType.TEXT or typed.notices):
        return typed
    limits.check_cell_lengths(name, cells)
    if (position := _first_swallowed_rows(cells, grid)) is None:
        return typed
    notice = f'Column "{name}", row {rows[position]:,}: this cell spans what look like rows. If so, close its quote.'
    return replace(typed, notices=(*typed.notices, notice))


def _is_text_after_all(cells: pa.ChunkedArray, grid: Grid) -> bool:
    """Parquet says so itself, and a short list such as 1, 2, "3 to 4" is a category. Then nothing need be lost."""
    return grid.layout.format is Format.PARQUET or pc.count_distinct(cells).as_py() <= SHORT_LIST


def _are_codes_stored_as_text(index: int, typed: TypedColumn, grid: Grid) -> bool:
    """A Parquet file that stores other columns as numbers had a reason to store these digits as text."""
    if grid.layout.format is not Format.PARQUET or index in grid.numeric or not pa.types.is_integer(typed.values.type):
        return False
    has_numbers = any(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type) for cells in grid.columns)
    is_amount = last_word(typed.column.name) in AMOUNT_WORDS
    return pa.types.is_string(grid.columns[index].type) and has_numbers and not is_amount


def _first_swallowed_rows(cells: pa.ChunkedArray, grid: Grid) -> int | None:
    """Between two stray quotes, whole rows become one cell."""
    if not grid.layout.separator or not pc.any(spans_lines := pc.match_substring(cells, "\n")).as_py():
        return None
    is_wide = pc.greater_equal(pc.count_substring(cells, grid.layout.separator), max(len(grid.header) - 1, 2))
    return next(iter(positions(pc.and_(spans_lines, is_wide))), None)


def _agreed(conventions: Iterable[T | None]) -> T | None:
    found = set(conventions) - {None}
    return found.pop() if len(found) == 1 else None
