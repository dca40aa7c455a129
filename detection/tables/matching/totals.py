"""Counts, sums and distinct counts over the time that leads up to each row, among the rows of its entity."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.indexers import BaseIndexer

from detection.arrays import Keys, Mask, Scores

SUM_DECIMALS = 6
"""Sums are rounded, so that 0.1 and 0.2 make exactly 0.3."""


@dataclass(frozen=True)
class Windows:
    """Rows in order of entity and time. A window holds its row, rows of the same instant, and the `length` before."""

    size: int
    rows: Keys
    starts: Keys
    stops: Keys

    @classmethod
    def of(cls, times: pa.ChunkedArray, entities: Sequence[pa.ChunkedArray], length: timedelta, counted: Mask) -> Self:
        """A row with a blank time or entity is in no window, and has none."""
        groups = np.zeros(len(times), np.int64)
        counted = counted & times.is_valid().to_numpy()
        for entity in entities:
            codes = _codes(entity)
            counted &= codes >= 0
            groups = pd.factorize(groups * (len(codes) + 1) + codes)[0]
        rows = np.flatnonzero(counted)
        instants, ranks = np.unique(times.to_numpy()[rows], return_inverse=True)
        first_ranks = np.searchsorted(instants, instants - np.timedelta64(length), side="right")[ranks]
        offsets = groups[rows] * len(instants)
        order = np.argsort(offsets + ranks, kind="stable")
        places = (offsets + ranks)[order]
        starts = np.searchsorted(places, (offsets + first_ranks)[order])
        return cls(len(times), rows[order], starts, np.searchsorted(places, places, side="right"))

    def count(self) -> Scores:
        return self._by_row(self.stops - self.starts)

    def sum(self, numbers: pa.ChunkedArray) -> Scores:
        amounts = pd.Series(numbers.cast(pa.float64(), safe=False).to_numpy()[self.rows])
        bounds = _GivenBounds(starts=self.starts, stops=self.stops)
        return self._by_row(amounts.rolling(bounds, min_periods=1).sum().round(SUM_DECIMALS).to_numpy())

    def distinct(self, values: pa.ChunkedArray) -> Scores:
        """A row adds one to each window that holds it and not the last row with the same value."""
        codes = _codes(values)[self.rows]
        places = np.arange(len(codes))
        previous = pd.Series(places).groupby(codes).shift(fill_value=-1).to_numpy()
        first_holding = np.searchsorted(self.stops, places, side="right")
        first_without_previous = np.searchsorted(self.starts, previous, side="right")
        first = np.maximum(first_holding, first_without_previous)
        stop = np.searchsorted(self.starts, places, side="right")
        adds = (codes >= 0) & (first < stop)
        changes = np.bincount(first[adds], minlength=len(codes) + 1) - np.bincount(stop[adds], minlength=len(codes) + 1)
        return self._by_row(changes.cumsum()[:-1])

    def _by_row(self, totals: Scores | Keys) -> Scores:
        by_row = np.full(self.size, np.nan)
        by_row[self.rows] = totals
        return by_row


class _GivenBounds(BaseIndexer):
    def get_window_bounds(
        self, num_values: int, min_periods: int | None, center: bool | None, closed: str | None, step: int | None
    ) -> tuple[Keys, Keys]:
        return self.starts, self.stops


def _codes(column: pa.ChunkedArray) -> Keys:
    """A number for each value, and -1 for a blank."""
    return pc.index_in(column, pc.unique(column).drop_null()).fill_null(-1).to_numpy().astype(np.int64)
