"""How many rows a gap usually holds, going by the same hours of other days and weeks."""

import numpy as np

from detection.arrays import Mask, Matrix, Scores
from detection.clock import DAY
from detection.series.timeline import Places

WEEK, WEEKEND = 7 * DAY, 2 * DAY
SATURDAY = 2 * DAY
"""Seconds from the start of 1970 to its first Saturday."""
ROUNDS = np.array([-7, -6, -5, -4, -3, -2, -1, 1, 2, 3])
"""The days or weeks that a gap is compared with. Later ones let the first pause of a file be known for one."""


class Schedule:
    """When the rows of each series came, in seconds on the wall clock."""

    def __init__(self, series: Places, local: Scores) -> None:
        self._origin = local.min()
        self._stride = local.max() - self._origin + 1
        self._places = np.sort(series * self._stride + (local - self._origin))

    def usual_rows(self, series: Places, starts: Scores, stops: Scores) -> Scores:
        """The median number of rows from each start to its stop on other days or weeks. NaN if there are none."""
        by_week = self._rows_in_other_rounds(series, starts, stops, WEEK)
        by_day = self._rows_in_other_rounds(series, starts, stops, DAY)
        weeks = np.isfinite(by_week).sum(axis=1)
        # A feed's first weekend off has no other to go by, and is a usual pause if the rest of it is one.
        by_night = self._rows_in_other_rounds(series, starts, np.maximum(stops - WEEKEND, starts), DAY)
        by_night[(weeks > 0) | ~_holds_a_weekend(starts, stops)] = np.nan
        nightly = np.where(_low_median(by_night) == 0, 0, np.nan)
        fewest = np.fmin(np.fmin(_low_median(by_week), _low_median(by_day)), nightly)
        return np.where(weeks >= 2, _low_median(by_week), fewest)

    def _rows_in_other_rounds(self, series: Places, starts: Scores, stops: Scores, period: int) -> Matrix:
        """NaN for a round that the series does not cover. A long gap skips rounds, so as not to meet itself."""
        offsets = series[:, None] * self._stride
        first = self._places[np.searchsorted(self._places, offsets)]
        last = self._places[np.searchsorted(self._places, offsets + self._stride - 0.5) - 1]
        shifts = np.ceil((stops - starts) / period).clip(min=1)[:, None] * period * ROUNDS
        low, high = (offsets + (ends - self._origin)[:, None] + shifts for ends in (starts, stops))
        rows = np.searchsorted(self._places, high) - np.searchsorted(self._places, low, side="right")
        return np.where((low >= first) & (high <= last), rows.clip(min=0), np.nan)


def _holds_a_weekend(starts: Scores, stops: Scores) -> Mask:
    """From a Friday to the Monday after it."""
    until_saturday = (SATURDAY - starts) % WEEK
    after_saturday = stops - starts - until_saturday
    return (until_saturday < DAY) & (after_saturday > DAY) & (after_saturday < 3 * DAY)


def _low_median(counts: Matrix) -> Scores:
    known = np.isfinite(counts).sum(axis=1)
    return np.sort(counts, axis=1)[np.arange(len(counts)), np.maximum(known - 1, 0) // 2]
