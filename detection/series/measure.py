"""One measure on a timeline, scaled within each series."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Mask, Scores
from detection.scaling import ROUNDING
from detection.series.timeline import Places, Timeline

LIMIT = 1e3
"""Values are pulled in to this many spreads, so that sums over an enormous one keep their precision."""
RECORD_BLOCKS = 3
"""A record set against less history than this is not worth telling."""
LARGEST = 1e300
"""Values are pulled in to this before anything else, so that no sum overflows."""


@dataclass(frozen=True)
class Measure:
    readings: Scores
    """In the data's units. A blank repeats the reading before it."""
    values: Scores
    """The same, in spreads from the series' median."""
    is_blank: Mask
    centres: Scores
    spreads: Scores
    """Like `centres`, one for each series, in the data's units."""

    @classmethod
    def of(cls, timeline: Timeline, readings: Scores) -> Self:
        series, is_blank = timeline.series, ~np.isfinite(readings)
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
        return cls(readings, values.clip(-LIMIT, LIMIT).astype(np.float32), is_blank, centres, spreads)

    def in_units(self, values: Scores, series: Places) -> Scores:
        return self.centres[series] + values * self.spreads[series]

    def least(self) -> Scores:
        """The lowest that each reading can be expected: 0 for a measure that is never negative."""
        return np.broadcast_to(0.0 if self.readings.min() >= 0 else -np.inf, self.readings.shape)

    def records(self, timeline: Timeline) -> Scores:
        """Where a reading beats its series' highest or lowest from a block or more earlier, that one; else NaN."""
        by_series = pd.Series(self.readings).groupby(timeline.series)
        blocks = timeline.block_lengths[timeline.series]
        earlier = np.arange(len(timeline)) - blocks
        high, low = by_series.cummax().to_numpy()[earlier], by_series.cummin().to_numpy()[earlier]
        beaten = np.select([self.readings > high, self.readings < low], [high, low], np.nan)
        return np.where(earlier >= timeline.first + RECORD_BLOCKS * blocks, beaten, np.nan)
