import numpy as np

from detection.arrays import Scores
from detection.detectors.base import NotApplicable
from detection.detectors.timed import TimedDetector
from detection.series.baseline import Baseline
from detection.series.measure import Measure
from detection.series.seasons import Calendar


class Seasonal(TimedDetector):
    """Distance from the same local hour, weekday or month in other rounds. Misses all until the third round."""

    def _fit(self) -> None:
        self._calendar = Calendar(self._timeline)
        if not self._calendar.has_rounds:
            raise NotApplicable("No season has come round three times: it needs three days, weeks or years of rows.")

    def _sizes(self, measure: Measure) -> Scores:
        baseline = Baseline.of(self._calendar, measure.values)
        return np.abs(measure.values - baseline.expected) / baseline.noise * ~measure.is_blank
