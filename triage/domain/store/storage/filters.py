"""Which rows a read wants, in a form that Arrow can apply and that rules out whole segments."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Bound = int | float | str
"""A column's lowest or highest value, as a segment's record holds it. A time is in microseconds since 1970."""


@dataclass(frozen=True)
class Filter:
    column: str
    expression: pc.Expression
    may_match: Callable[[Any, Any], bool]
    """Whether any value between these two bounds would pass."""
    passes_blank: bool = False
    """A column that some rows lack is blank in them."""

    def applied_to(self, rows: pa.Table) -> pa.Table:
        if self.column not in rows.column_names or not len(rows):
            return rows if self.passes_blank else rows[:0]
        return rows.filter(self.expression)


def between(column: str, start: int | datetime | None, stop: int | datetime | None) -> Filter:
    """From `start` up to but not including `stop`. None leaves that end open, and a blank never passes."""
    expression = pc.field(column).is_valid()
    if start is not None:
        expression &= pc.field(column) >= start
    if stop is not None:
        expression &= pc.field(column) < stop
    first = -np.inf if start is None else _as_bounds(pa.array([start]))[0].as_py()
    after = np.inf if stop is None else _as_bounds(pa.array([stop]))[0].as_py()
    return Filter(column, expression, lambda low, high: high >= first and low < after)


def one_of(column: str, values: pa.Array | pa.ChunkedArray) -> Filter:
    wanted = pc.unique(values).drop_null()
    # A column of numbers is whole in one segment and has fractions in the next.
    field = pc.field(column).cast(pa.float64(), safe=False) if pa.types.is_floating(wanted.type) else pc.field(column)
    return Filter(column, field.isin(wanted), _holds_any(_as_bounds(wanted)))


def blank(column: str) -> Filter:
    return Filter(column, pc.field(column).is_null(), lambda low, high: True, passes_blank=True)


def filled(column: str) -> Filter:
    return Filter(column, pc.field(column).is_valid(), lambda low, high: True)


def bounds_of(cells: pa.ChunkedArray) -> list[Bound]:
    return [bound.as_py() for bound in pc.min_max(_as_bounds(cells)).values()]


def _as_bounds(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return values.cast(pa.int64()) if pa.types.is_timestamp(values.type) else values


def _holds_any(values: pa.Array) -> Callable[[Bound, Bound], bool]:
    return lambda low, high: bool(pc.any(pc.and_(pc.greater_equal(values, low), pc.less_equal(values, high))).as_py())
