from dataclasses import dataclass

from detection.arrays import Scores
from detection.detectors.base import NotApplicable
from detection.detectors.timed import TimedDetector
from detection.series.measure import Measure
from detection.series.windows import WindowSearch

PAIRS = 200_000_000
"""Comparisons for one measure. Up to 14,000 readings every window meets every other; beyond, it meets a sample."""
LEAST_WINDOWS = 4


@dataclass(kw_only=True)
class NearestWindow(TimedDetector):
    """Distance from the window around a reading to the nearest one in the reference. Misses a fault seen there too."""

    length: int = 16

    def _fit(self) -> None:
        length = min(self.length, int(self._timeline.lengths.max()) // LEAST_WINDOWS)
        if length < 3:
            raise NotApplicable(f"It needs a series of {3 * LEAST_WINDOWS} or more readings.")
        self._search = WindowSearch(self._timeline, length, PAIRS)

    def _sizes(self, measure: Measure) -> Scores:
        return self._search.distances(measure.values)
