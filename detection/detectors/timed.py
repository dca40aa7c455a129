"""The contract of the detectors that read each value in its place in time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from detection import tuning
from detection.arrays import Scores
from detection.series.measure import Measure
from detection.series.timeline import Timeline


@dataclass(kw_only=True)
class TimedDetector(ABC):
    """Fit on a timeline, which marks its own reference rows, then score any measure on it: higher is odder."""

    seed: int = 0

    def fit(self, timeline: Timeline) -> Self:
        self._timeline = timeline
        self._fit()
        return self

    def score(self, measure: Measure) -> Scores:
        """One finite score for each reading, as a multiple of the mean in its series' reference."""
        timeline, sizes = self._timeline, self._sizes(measure)
        return sizes / (timeline.means(sizes) + tuning.series.least_peak)[timeline.series]

    @abstractmethod
    def _fit(self) -> None:
        """Raises `NotApplicable` if the timeline is too short."""

    @abstractmethod
    def _sizes(self, measure: Measure) -> Scores: ...
