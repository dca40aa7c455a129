"""One measure on a timeline, scaled within each series."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Mask, Scores
from detection.scaling import ROUNDING
from detection.series.counters import find_counters, rates
from detection.series.timeline import Places, Timeline

LIMIT = 1e3
"""Values are pulled in to this many spreads, so that sums over an enormous one keep their precision."""
LARGEST = 1e300
"""Values are pulled in to this before anything else, so that no sum overflows."""


@dataclass(frozen=True)
class Measure:
    readings: Scores
    """In the data's units, and of a counter its increase in each step. A blank repeats the reading before it."""
    values: Scores
    """The same, in spreads from the series' median."""
    is_blank: Mask
    is_empty_cell: Mask
    """The blanks that the data has, and not those where a counter's rate is unknown."""
    is_counter: Mask
    centres: Scores
    spreads: Scores
    """Like `centres`, one for each series, in the data's units."""

    @classmethod
    def of(cls, timeline: Timeline, readings: Scores, *, may_count: bool = True) -> Self:
        series, is_empty_cell = timeline.series, ~np.isfinite(readings)
        is_counter = (find_counters(timeline, readings) & may_count)[series]
        if is_counter.any():
            readings = np.where(is_counter, rates(readings, timeline.gaps, timeline.steps[series]), readings)
        is_blank = ~np.isfinite(readings)
        if is_blank.any():
            carried = pd.Series(np.where(is_blank, np.nan, readings)).groupby(series).ffill()
            readings = carried.groupby(series).bfill().fillna(0).to_numpy()
        bounded = readings.clip(-LARGEST, LARGEST)
        low, centres, high = timeline.quantiles(bounded, [0.02, 0.5, 0.98])
        offsets = bounded - centres[series]
        offsets[np.abs(offsets) <= ROUNDING * np.abs(centres)[series]] = 0
        # A series that is nearly always one value is measured by the few times it was not.
        moves = timeline.totals(np.abs(offsets)) / np.maximum(timeline.totals(offsets != 0), 1)
        spreads = np.where(high - low > 2 * ROUNDING * np.abs(centres), high - low, moves) / 4
        with np.errstate(over="ignore"):
            values = offsets / np.where(spreads > 0, spreads, 1)[series]
        values = values.clip(-LIMIT, LIMIT).astype(np.float32)
        return cls(readings, values, is_blank, is_empty_cell, is_counter, centres, spreads)

    def in_units(self, values: Scores, series: Places) -> Scores:
        return self.centres[series] + values * self.spreads[series]
