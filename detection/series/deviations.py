"""How far each reading of a measure is from what each view expects."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detection import tuning
from detection.arrays import Mask, Scores
from detection.series.baseline import Baseline
from detection.series.levels import trailing_level
from detection.series.measure import Measure
from detection.series.predictions import from_last_readings
from detection.series.seasons import Calendar
from detection.series.timeline import Timeline
from detection.series.views import View, ViewKind
from detection.series.windows import WindowSearch

SHAPE_POINTS, SHAPE_PAIRS = 8, 4_000_000
"""How finely a window is read, and how many comparisons a measure may cost."""
SHAPE_MEASURES = 20
"""More measures than this share the comparisons of this many."""


@dataclass(frozen=True)
class Deviation:
    sizes: Scores
    floor: float
    """A size that is not odd even where the series has never shown it."""
    is_learned: bool = True


class Context:
    """What all measures on a timeline share, each part worked out when it is first needed."""

    def __init__(self, timeline: Timeline, measures: int = 1, share: float = 1.0) -> None:
        """The timeline holds this share of the batch's readings."""
        self.timeline = timeline
        self._pairs = int(share * SHAPE_PAIRS * SHAPE_MEASURES / max(measures, SHAPE_MEASURES))
        self._searches: dict[int, WindowSearch] = {}

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.timeline)

    def search(self, width: int) -> WindowSearch:
        if width not in self._searches:
            self._searches[width] = WindowSearch(
                self.timeline, width, points=SHAPE_POINTS, stride=width // 4, pairs=self._pairs
            )
        return self._searches[width]


class Deviations:
    """One measure under any view. `implied` is what the other measures say that it should read."""

    def __init__(self, context: Context, measure: Measure, implied: Scores | None = None) -> None:
        self._context, self._timeline, self.measure, self._implied = context, context.timeline, measure, implied

    def under(self, view: View) -> Deviation | None:
        """None where the view has nothing to say about this measure."""
        measure = self.measure
        match view.kind:
            case ViewKind.SEASON:
                return self._from(self.baseline.expected, view.width, self.baseline.noise)
            case ViewKind.SHIFT:
                return self._from(self._recent, view.width, self.baseline.noise)
            case ViewKind.JUMP:
                return self._from(self._predicted, view.width, self.baseline.noise)
            case ViewKind.NOISE:
                return self._noise(view.width)
            case ViewKind.RELATION if self._implied is not None:
                return self._from(self._implied, view.width, 1)
            case ViewKind.SHAPE:
                return self._shape(view.width)
            case ViewKind.STUCK:
                return self._runs(
                    (measure.readings == self._timeline.lagged(measure.readings, 1)) & ~measure.is_empty_cell
                )
            case ViewKind.BLANK if measure.is_empty_cell.any():
                return self._runs(measure.is_empty_cell)
        return None

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline.of(self._timeline, self._context.calendar, self.measure.values)

    def _shape(self, width: int) -> Deviation:
        sizes = self._context.search(width).distances(self.measure.values) * ~self.measure.is_blank
        return Deviation(sizes, tuning.series.least_peak)

    @cached_property
    def _recent(self) -> Scores:
        season = self.baseline.expected - self.baseline.level
        return season + trailing_level(self._timeline, self.measure.values - season, tuning.series.recent, 0.25)

    @cached_property
    def _predicted(self) -> Scores:
        return from_last_readings(self._timeline, self.measure.values, self.baseline)

    def _from(self, expected: Scores, width: int, noise: Scores | float) -> Deviation:
        errors = (self.measure.values - expected) * ~self.measure.is_blank
        return Deviation(np.abs(self._timeline.smooth(errors / noise, width)), tuning.series.least_peak)

    def _noise(self, width: int) -> Deviation:
        errors, usual = self._errors
        excess = (errors - usual) / self.baseline.noise * ~self.measure.is_blank
        return Deviation(np.abs(self._timeline.smooth(excess, width)), tuning.series.least_peak)

    @cached_property
    def _errors(self) -> tuple[Scores, Scores]:
        """How far each reading is from its prediction, and how far it usually is."""
        timeline, noise = self._timeline, self.baseline.noise
        errors = np.abs(self.measure.values - self._predicted)
        return errors, noise * timeline.means((errors / noise).clip(max=tuning.series.fit_limit)).astype(np.float32)[
            timeline.series
        ]

    def _runs(self, holds: Mask) -> Deviation:
        """Runs of readings for which `holds` is true. One that opens the series is how the measure has always been."""
        into, lengths = self._timeline.runs(holds)
        counts = (lengths - 1) * (holds & (np.arange(len(holds)) - into > self._timeline.first))
        # The root keeps a long run from outranking every other kind of event.
        return Deviation(np.sqrt(counts, dtype=np.float32), 1)
