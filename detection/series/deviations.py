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
from detection.series.views import View, ViewKind


@dataclass(frozen=True)
class Deviation:
    sizes: Scores
    floor: float
    """A size that is not odd even where the series has never shown it."""
    is_learned: bool = True


class Deviations:
    """One measure under any view. `implied` is what the other measures say that it should read."""

    def __init__(self, calendar: Calendar, measure: Measure, implied: Scores | None = None) -> None:
        self._calendar, self._timeline, self.measure, self._implied = calendar, calendar.timeline, measure, implied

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
            case ViewKind.STUCK:
                return self._runs(
                    (measure.readings == self._timeline.lagged(measure.readings, 1)) & ~measure.is_empty_cell
                )
            case ViewKind.BLANK if measure.is_empty_cell.any():
                return self._runs(measure.is_empty_cell)
        return None

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline.of(self._calendar, self.measure.values)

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
        usual = timeline.means((errors / noise).clip(max=tuning.series.fit_limit)).astype(np.float32)
        return errors, noise * usual[timeline.series]

    def _runs(self, holds: Mask) -> Deviation:
        """Runs of readings for which `holds` is true. One that opens the series is how the measure has always been."""
        into, lengths = self._timeline.runs(holds)
        counts = (lengths - 1) * (holds & (np.arange(len(holds)) - into > self._timeline.first))
        # The root keeps a long run from outranking every other kind of event.
        return Deviation(np.sqrt(counts, dtype=np.float32), 1)
