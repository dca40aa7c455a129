"""Data frames, which are typed by the same rules as a Parquet file."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.errors import InputError
from detection.tables.embedded import unpacked
from detection.tables.options import ReadOptions
from detection.tables.parquet import grid_of_arrow
from detection.tables.parsing import table_of_grid
from detection.tables.reading import require_answered
from detection.tables.table import ColumnType, Table


def to_arrow(frame: Any) -> pa.Table:
    """The columns of a pandas frame, a matrix or whatever offers the Arrow interface, named by text."""
    if isinstance(frame, np.ndarray) and frame.ndim == 2:
        frame = pd.DataFrame(frame)
    if isinstance(frame, pd.DataFrame):
        table = pa.table([_column(cells) for _, cells in frame.items()], [str(name) for name in frame.columns])
    elif hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pd.Series):
        table = pa.table(frame)
    else:
        raise InputError(
            f"A {type(frame).__name__} is not a data frame. Give a pandas frame, or any with the Arrow interface."
        )
    if not table.num_rows:
        raise InputError("The frame is empty. Give one with rows and columns.")
    name, count = Counter(table.column_names).most_common(1)[0]
    if count > 1:
        raise InputError(f'{count} columns are named "{name}". Give each a name of its own.')
    return table


def read_arrow(columns: pa.Table, options: ReadOptions) -> Table:
    """A column that the frame holds as a category is never taken for a number."""
    unknown = [field for field in columns.schema if field.name not in {column.name for column in options.known}]
    categories = {field.name: ColumnType.TEXT for field in unknown if pa.types.is_dictionary(field.type)}
    options = replace(options, types=categories | options.types)
    # As among records, a list of readings stays in its cell: rows made of it would have no place on the frame's index.
    grid = unpacked(grid_of_arrow(columns), replace(options, records=True))
    return require_answered(table_of_grid(grid, options))


def _column(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    kind = cells.cat.categories.dtype if is_category else cells.dtype
    if isinstance(kind, pd.IntervalDtype | pd.PeriodDtype):
        # Arrow would keep only the numbers that pandas stores them as.
        cells = cells.astype("string").astype("category" if is_category else "string")
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        # Mixed types are read from their text, as a CSV's cells are.
        return pa.array(cells.astype(object).astype("string"), from_pandas=True)
