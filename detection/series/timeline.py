"""Many series laid end to end in time order, so that one array operation serves them all."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detection.arrays import Keys, Mask, Scores, codes_of
from detection.clock import exact_seconds, local_seconds
from detection.stacking import stack
from detection.tables.roles import Roles

Places = NDArray[np.intp]

QUANTILE_ROWS = 256
"""A series' quantiles come from about this many of its rows. More is steadier and slower."""
BLOCK_READINGS, LEAST_BLOCKS = 32, 16
"""A block is the stretch in which one event is expected to play out. A short series has shorter ones."""


def series_numbers(frame: pd.DataFrame, roles: Roles) -> Places:
    """Each row's series, numbered from 0 in order of appearance. Events are all one series."""
    numbers = np.zeros(len(frame), np.intp)
    for entity in roles.entities if roles.series else ():
        codes = codes_of(frame[entity])
        numbers = pd.factorize(numbers * (codes.max(initial=0) + 1) + codes, size_hint=1_024)[0]
    return numbers


@dataclass(frozen=True)
class Timeline:
    """Readings by series, then time. Every array has one entry for each reading, unless it says otherwise."""

    frame: pd.DataFrame
    series: Places
    seconds: Scores
    local: Scores
    """Seconds on the wall clock, which seasons follow."""
    is_reference: Mask
    """Whether the reading may shape what is expected."""
    known_normal: bool

    @classmethod
    def of(
        cls,
        rows: pd.DataFrame,
        history: pd.DataFrame,
        roles: Roles,
        normal: pd.DataFrame | None = None,
        confirmed: Keys | None = None,
    ) -> Self:
        """The series that `rows` holds, with their past. Rows without a time have no place in it."""
        assert roles.time
        frame = stack([history, rows] if normal is None else [normal, history, rows])
        frame = frame[~frame.index.duplicated(keep="last") & frame[roles.time].notna()]
        series, seconds = series_numbers(frame, roles), exact_seconds(frame[roles.time])
        order = np.lexsort((seconds, series))
        order = order[np.isin(series[order], series[frame.index.isin(rows.index)])]
        frame, series = frame.iloc[order], pd.factorize(series[order])[0]
        is_reference = ~frame.index.isin(() if confirmed is None else confirmed)
        if normal is not None:
            is_reference &= frame.index.isin(normal.index)
        # A series with no reference of its own is compared with itself.
        is_reference |= np.bincount(series, is_reference)[series] == 0
        local = local_seconds(frame[roles.time])
        return cls(frame, series, seconds[order], local, is_reference, normal is not None)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def lengths(self) -> Places:
        """One for each series."""
        return np.bincount(self.series)

    @cached_property
    def starts(self) -> Places:
        """One for each series."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def block_lengths(self) -> Places:
        """One for each series."""
        return np.clip(self.lengths // LEAST_BLOCKS, 1, BLOCK_READINGS)

    @cached_property
    def first(self) -> Places:
        return self.starts[self.series]

    @cached_property
    def stop(self) -> Places:
        return self.first + self.lengths[self.series]

    @cached_property
    def gaps(self) -> Scores:
        """Seconds since the series' previous reading."""
        return self.changes(self.seconds)

    @cached_property
    def steps(self) -> Scores:
        """Each series' usual seconds between readings."""
        return np.nan_to_num(self.quantiles(np.where(self.gaps > 0, self.gaps, np.nan), [0.5])[0], nan=1.0)

    def locate(self, rows: pd.DataFrame) -> tuple[Places, Places]:
        """The rising places of those rows that have a time, and where each of them stands in `rows`."""
        positions = rows.index.get_indexer(self.frame.index)
        places = np.flatnonzero(positions >= 0)
        return places, positions[places]

    def changes(self, values: Scores) -> Scores:
        change = np.diff(values, prepend=values[:1])
        change[self.starts] = 0
        return change

    def lagged(self, values: Scores, lag: int) -> Scores:
        """The value `lag` readings earlier, or the series' first."""
        lagged, (edges, low, _) = np.roll(values, lag), self._edges(2 * lag)
        lagged[edges] = values[low]
        return lagged

    def cut(self, lengths: Places) -> tuple[Places, Places]:
        """Cut each series into pieces of its own length: where each piece starts, and each reading's piece."""
        counts = -(-self.lengths // lengths)
        within = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        starts = np.repeat(self.starts, counts) + within * np.repeat(lengths, counts)
        return starts, np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self)))

    def totals(self, values: Scores | Mask) -> Scores:
        """One for each series."""
        return np.add.reduceat(values, self.starts, dtype=np.float64)

    def means(self, values: Scores) -> Scores:
        """One for each series, over its reference."""
        return self.totals(values * self.is_reference) / self._reference_lengths

    def quantiles(self, values: Scores, shares: list[float]) -> list[Scores]:
        """For each share, one value for each series' reference. It is rounded inward, so no lone extreme has a say."""
        by_series = pd.Series(values[self._sample]).groupby(self.series[self._sample])
        return [by_series.quantile(share, "higher" if share < 0.5 else "lower").to_numpy() for share in shares]

    def smooth(self, values: Scores | Mask, width: int) -> Scores:
        """The mean of the `width` readings around each. Past a series' ends they count as 0, which is no evidence."""
        if width == 1:
            return values.astype(np.float32, copy=False)
        sums, means = np.zeros(len(self) + 1), np.empty(len(self), np.float32)
        np.cumsum(values, out=sums[1:])
        inner = sums[width:] - sums[:-width]
        means[width // 2 :][: len(inner)] = inner
        edges, low, high = self._edges(width)
        means[edges] = sums[high] - sums[low]
        return means / width

    def runs(self, continues: Mask) -> tuple[Places, Places]:
        """How far into its run each reading is, from 0, and the run's length. A run goes on where `continues` holds."""
        begins = ~continues
        begins[self.starts] = True
        starts, run = np.flatnonzero(begins), begins.cumsum() - 1
        return np.arange(len(self)) - starts[run], np.diff(starts, append=len(self))[run]

    def spread_evenly(self, places: Places, most: int) -> Places:
        """Up to about `most` of the rising `places` in each series, at no fixed period that could hide a season."""
        series = self.series[places]
        counts = np.bincount(series)
        rank = np.arange(len(places)) - (counts.cumsum() - counts)[series]
        turns = rank * (np.sqrt(5) - 1) / 2
        return places[turns - np.floor(turns) < (most / counts.clip(min=1))[series]]

    @cached_property
    def _sample(self) -> Places:
        return self.spread_evenly(np.flatnonzero(self.is_reference), QUANTILE_ROWS)

    @cached_property
    def _reference_lengths(self) -> Scores:
        return self.totals(self.is_reference)

    def _edges(self, width: int) -> tuple[Places, Places, Places]:
        """The readings whose window passes an end of their series, and the bounds of what is left of it."""
        if width not in self._known_edges:
            low = np.arange(len(self)) - width // 2
            edges = np.flatnonzero((low < self.first) | (low + width > self.stop))
            bounds = (np.clip(low[edges] + shift, self.first[edges], self.stop[edges]) for shift in (0, width))
            self._known_edges[width] = edges, next(bounds), next(bounds)
        return self._known_edges[width]

    @cached_property
    def _known_edges(self) -> dict[int, tuple[Places, Places, Places]]:
        return {}
