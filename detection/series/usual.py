"""What "usual" means in a reason: plain figures of other readings, which anyone can work out again from the rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Matrix, Scores
from detection.clock import DAY
from detection.series.excerpt import Excerpt
from detection.series.seasons import Cycle

NEARBY, NEARBY_SPANS, MOST_NEARBY = 288, 8, 4_000
"""The readings that a span is compared with: this many, or so many times its length, up to the last."""
FEWEST_BEFORE, FEWEST = 24, 5
"""With fewer before the span, those after it are used if they are more. With fewer than the last, nothing is usual."""
TAIL = 0.025
"""The share of them, at either end, that the usual range leaves out."""
FAR_OUT = 3
"""A figure so many times the width of the middle eight in ten beyond them was an episode itself, and is not usual."""
SLIGHT_EXCESS = 0.25
"""As a share of the usual range's width. Plain noise goes so far beyond it about once in 300 figures."""
MOST_ROUNDS, FEWEST_ROUNDS = 7, 2

_TURNS = np.r_[-1 : -5 * MOST_ROUNDS : -1, 1 : 5 * MOST_ROUNDS]
"""The rounds that are tried, in order of preference."""


@dataclass(frozen=True)
class UsualReading:
    median: float
    low: float
    high: float
    least: float
    most: float

    @classmethod
    def of(cls, figures: Scores) -> Self | None:
        """Its ends are figures that occurred, so it never reaches beyond the data."""
        figures = figures[np.isfinite(figures)]
        if len(figures) < FEWEST_ROUNDS:
            return None
        figures = np.sort(figures)
        low, high = _range_without_tails(figures, 0.1)
        reach = FAR_OUT * (high - low) or np.inf
        low, high = _range_without_tails(figures[(figures >= low - reach) & (figures <= high + reach)], TAIL)
        return cls(float(np.median(figures)), low, high, float(figures[0]), float(figures[-1]))

    def excess(self, figure: float, best_of: int = 1) -> float:
        """How far outside the range it is, or 0. The best of many must beat all, since one is outside by chance."""
        if best_of > FEWEST and self.least <= figure <= self.most:
            return 0.0
        excess = max(self.low - figure, figure - self.high)
        # What only rounding sets apart is within.
        return excess if excess > 1e-9 * abs(figure) else 0.0

    def is_near(self, figure: float) -> bool:
        """Within the range, or so little beyond it that the figure is a weak argument."""
        return self.excess(figure) < SLIGHT_EXCESS * (self.high - self.low)


@dataclass(frozen=True)
class Nearby:
    """The readings just before a span, or at the start of a series those just after it."""

    places: range
    is_before: bool

    @classmethod
    def of(cls, excerpt: Excerpt, span: range, least: int = NEARBY) -> Self | None:
        count = min(max(least, NEARBY_SPANS * len(span)), MOST_NEARBY)
        before = range(max(span.start - count, 0), span.start)
        after = range(span.stop, min(span.stop + count, len(excerpt)))
        is_before = len(before) >= min(max(FEWEST_BEFORE, len(span)), len(after))
        places = before if is_before else after
        return cls(places, is_before) if len(places) >= FEWEST else None

    def seconds(self, excerpt: Excerpt) -> float:
        """From the span to the furthest of them."""
        first, last = self.places[0], self.places[-1]
        return excerpt.seconds_across(range(first, last + 2) if self.is_before else range(first - 1, last + 1))

    def means(self, values: Scores, width: int) -> Scores:
        """Of every run of `width` readings, or of shorter runs where that would leave too few apart."""
        width = max(min(width, len(self.places) // 4), 1)
        readings = values[self.places.start : self.places.stop]
        if width == 1:
            return readings
        return pd.Series(readings).rolling(width, min_periods=(width + 1) // 2).mean().to_numpy()[width - 1 :]


def _range_without_tails(rising: Scores, share: float) -> tuple[float, float]:
    left_out = int(share * (len(rising) - 1))
    return float(rising[left_out]), float(rising[-1 - left_out])


def other_rounds(excerpt: Excerpt, values: Scores, span: range, cycle: Cycle) -> Matrix:
    """The span's readings on other days, weeks, months or years, one round to a row. Earlier rounds come first."""
    shifts = _shifts_to_other_rounds(pd.Timestamp(excerpt.local[span.start], unit="s"), cycle)
    shifts = shifts[np.abs(shifts) > excerpt.seconds_across(span)]
    wanted, tolerance = excerpt.local[span] + shifts[:, None], min(excerpt.step / 2, 4 * DAY)
    places = np.searchsorted(excerpt.local, wanted - tolerance, side="right").clip(max=len(excerpt) - 1)
    rounds = np.where(np.abs(excerpt.local[places] - wanted) <= tolerance, values[places], np.nan)
    is_nearly_whole = np.isfinite(rounds).mean(axis=1) >= 0.8
    return rounds[is_nearly_whole][:MOST_ROUNDS]


def _shifts_to_other_rounds(start: pd.Timestamp, cycle: Cycle) -> np.ndarray:
    """In seconds on the wall clock."""
    match cycle:
        case Cycle.DAY:
            return _TURNS * DAY
        case Cycle.WORKING_WEEK:
            is_weekend = (start.day_of_week + _TURNS) % 7 >= 5
            return _TURNS[is_weekend == (start.day_of_week >= 5)] * DAY
        case Cycle.WEEK:
            return _TURNS * 7 * DAY
        case Cycle.MONTH | Cycle.YEAR:
            months = _TURNS * (12 if cycle is Cycle.YEAR else 1)
            return np.array([(start + pd.DateOffset(months=each) - start).total_seconds() for each in months])
    return np.empty(0)
