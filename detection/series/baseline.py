"""What a measure is expected to read: its long-run level plus its season."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Scores
from detection.series.levels import trailing_level
from detection.series.seasons import Calendar, Cycle


@dataclass(frozen=True)
class Baseline:
    level: Scores
    expected: Scores
    noise: Scores
    """The usual error at this point of the season, as a multiple of the series' own: busy hours vary more."""
    cycle: np.ndarray
    """The `Cycle` that each expectation follows."""

    @classmethod
    def of(cls, calendar: Calendar, values: Scores) -> Self:
        timeline, level = calendar.timeline, np.zeros_like(values)
        # Known-normal rows fix the level, so that a slow drift away from them stays a finding.
        if not timeline.known_normal:
            level = trailing_level(timeline, values, tuning.series.long_run, 0.5)
        season = calendar.season(values - level)
        if season.cycle.any() and not timeline.known_normal:
            # The median of busy and quiet hours together is unsteady. Without the season, it is not.
            level = trailing_level(timeline, values - season.effect, tuning.series.long_run, 0.5)
        expected, series = level + season.effect, timeline.series
        errors = np.abs(values - expected).clip(max=2)
        effect = season.effect - timeline.means(season.effect)[series]
        slopes = timeline.means(effect * errors) / (timeline.means(effect**2) * timeline.means(errors) + 1e-9)
        noise = np.where(season.cycle == Cycle.NONE, 1, (1 + slopes[series] * effect).clip(*tuning.series.noise_range))
        return cls(level, expected, noise.astype(np.float32), season.cycle)
