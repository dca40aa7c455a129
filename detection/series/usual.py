"""What "usual" means in a reason: plain figures of other readings, which anyone can work out again from the rows."""

from dataclasses import dataclass
from itertools import islice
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

_ROUND_LENGTHS = {
    Cycle.DAY: {"days": 1},
    Cycle.WORKING_WEEK: {"days": 1},
    Cycle.WEEK: {"days": 7},
    Cycle.MONTH: {"months": 1},
    Cycle.YEAR: {"months": 12},
}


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
        calm = _without_far_out(figures)
        low, high = np.quantile(calm, TAIL, method="lower"), np.quantile(calm, 1 - TAIL, method="higher")
        return cls(float(np.median(figures)), float(low), float(high), float(figures.min()), float(figures.max()))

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
        runs = pd.Series(values[self.places]).rolling(width, min_periods=(width + 1) // 2)
        return values[self.places] if width == 1 else runs.mean().to_numpy()[width - 1 :]


def _without_far_out(figures: Scores) -> Scores:
    low, high = np.quantile(figures, 0.1, method="lower"), np.quantile(figures, 0.9, method="higher")
    reach = FAR_OUT * (high - low)
    return figures[(figures >= low - reach) & (figures <= high + reach)] if reach else figures


def other_rounds(excerpt: Excerpt, values: Scores, span: range, cycle: Cycle) -> Matrix:
    """The span's readings on other days, weeks, months or years, one round to a row. Earlier rounds come first."""
    turns = [*range(-1, -5 * MOST_ROUNDS, -1), *range(1, 5 * MOST_ROUNDS)] if cycle in _ROUND_LENGTHS else []
    rounds = (_round(excerpt, values, span, cycle, turn) for turn in turns)
    return np.array(list(islice((each for each in rounds if each is not None), MOST_ROUNDS))).reshape(-1, len(span))


def _round(excerpt: Excerpt, values: Scores, span: range, cycle: Cycle, turn: int) -> Scores | None:
    """None unless the series has nearly all of it, apart from the span itself."""
    start = excerpt.times.iloc[span.start].tz_localize(None)
    moved = start + pd.DateOffset(**{unit: length * turn for unit, length in _ROUND_LENGTHS[cycle].items()})
    shift = (moved - start).total_seconds()
    if abs(shift) <= excerpt.seconds_across(span):
        return None
    if cycle is Cycle.WORKING_WEEK and (moved.day_of_week < 5) != (start.day_of_week < 5):
        return None
    wanted, tolerance = excerpt.local[span] + shift, min(excerpt.step / 2, 4 * DAY)
    places = np.searchsorted(excerpt.local, wanted - tolerance, side="right").clip(max=len(excerpt) - 1)
    readings = np.where(np.abs(excerpt.local[places] - wanted) <= tolerance, values[places], np.nan)
    return readings if np.isfinite(readings).mean() >= 0.8 else None
