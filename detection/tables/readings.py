"""Cells that hold a whole series, as a list of times with their values."""

import json
import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from detection.tables import limits
from detection.tables.grid import Grid
from detection.tables.records import tabulate

FEWEST_READINGS = 10
"""Shorter lists are part of their row, as an order's history is."""
_TIME = re.compile(r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?|\d{4}-\d\d-\d\d.*")

Readings = list[list[tuple[str, Any]]]
"""For each row of a grid, its times and values."""


def readings_in(lists: list[Any], fewest: int) -> Readings | None:
    """Prometheus writes each reading as a time and a value, and Graphite as a value and a time."""
    if not all(isinstance(each, list) for each in lists):
        return None
    pairs = list(chain.from_iterable(lists))
    are_pairs = all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)
    if not (pairs and are_pairs) or len(pairs) < fewest * sum(map(bool, lists)):
        return None
    for time, value in ((0, 1), (1, 0)):
        if all(_TIME.fullmatch(str(pair[time])) for pair in pairs):
            return [[(pair[time], pair[value]) for pair in each] for each in lists]
    return None


def with_a_row_each(grid: Grid, by_column: dict[int, Readings]) -> Grid:
    """Each reading with the other cells of its row. Where several columns hold readings, `series` says which."""
    names = [grid.header[index] for index in by_column]
    by_row = list(zip(*by_column.values(), strict=True))
    lengths = [sum(map(len, lists)) for lists in by_row]
    limits.check_shape(sum(lengths), len(grid.header))
    table = tabulate(
        ({"series": name} if len(names) > 1 else {}) | {"time": time, "value": _as_cell(value)}
        for lists in by_row
        for name, readings in zip(names, lists, strict=True)
        for time, value in readings
    )
    others = [index for index in range(len(grid.header)) if index not in by_column]
    parents = np.repeat(np.arange(len(lengths)), lengths)
    header = [*(grid.header[index] for index in others), *table.column_names]
    return replace(
        grid,
        header=header,
        layout=replace(grid.layout, plain_numbers=()),
        columns=[*(grid.columns[index].take(parents) for index in others), *table.columns],
        numeric={new for new, old in enumerate(others) if old in grid.numeric} | {len(header) - 1},
        left_out=np.cumsum([0, *lengths])[grid.left_out],
        notices=[*grid.notices, *(f'Each time and value in "{name}" was read as a row.' for name in names)],
    )


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)
