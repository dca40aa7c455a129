from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from detection.arrays import Matrix, Scores
from detection.detectors.base import NotApplicable
from detection.detectors.timed import TimedDetector
from detection.series.measure import Measure
from detection.series.timeline import Places

PAIRS, FEWEST_COMPARED = 200_000_000, 48
"""Comparisons for one measure. Up to 14,000 readings every window meets every other; beyond, it meets a sample."""
PAIRS_AT_A_TIME = 200_000
"""So many distances fit the processor's cache."""
LEAST_WINDOWS = 4


@dataclass(kw_only=True)
class NearestWindow(TimedDetector):
    """Distance from the window around a reading to the nearest one in the reference. Misses a fault seen there too."""

    length: int = 16

    def _fit(self) -> None:
        timeline = self._timeline
        self._length = length = min(self.length, int(timeline.lengths.max()) // LEAST_WINDOWS)
        if length < 3:
            raise NotApplicable(f"It needs a series of {3 * LEAST_WINDOWS} or more readings.")
        starts = np.flatnonzero(np.arange(len(timeline)) + length <= timeline.stop)
        usual = starts[np.all(sliding_window_view(timeline.is_reference, length)[starts], axis=1)]
        self._compared = timeline.spread_evenly(usual, max(PAIRS // len(starts), FEWEST_COMPARED))

    def _sizes(self, measure: Measure) -> Scores:
        """The root mean square difference, or 0 for a window that has none to be compared with."""
        timeline, length = self._timeline, self._length
        windows, squares = sliding_window_view(measure.values, length), np.full(len(timeline), np.inf, np.float32)
        for first, stop in zip(timeline.starts, timeline.starts + timeline.lengths, strict=True):
            compared = self._compared[slice(*np.searchsorted(self._compared, [first, stop]))]
            if len(compared):
                own = np.arange(first, stop - length + 1)
                centred = (np.arange(stop - first) - length // 2).clip(0, len(own) - 1)
                squares[first:stop] = _squares_to_nearest(windows, own, compared)[centred]
        return np.sqrt(np.nan_to_num(squares, posinf=0).clip(min=0) / length)


def _squares_to_nearest(windows: Matrix, own: Places, compared: Places) -> Scores:
    """Windows are known by where they start. Two that overlap are not compared."""
    others, length, nearest = windows[compared], windows.shape[1], []
    others_squared = np.square(others).sum(axis=1)
    for starts in np.array_split(own, 1 + len(own) * len(compared) // PAIRS_AT_A_TIME):
        squares = (-2 * windows[starts]) @ others.T + others_squared
        near = slice(*np.searchsorted(compared, [starts[0] - length, starts[-1] + length]))
        squares[:, near][np.abs(starts[:, None] - compared[near]) < length] = np.inf
        nearest.append(squares.min(axis=1) + np.square(windows[starts]).sum(axis=1))
    return np.concatenate(nearest)
