"""The chance that an alert is real, learned from verdicts and outcomes on scores as they were served."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detection.arrays import Mask, Scores
from detection.evaluation.intervals import Estimate, proportion
from detection.evaluation.rate_curve import RateCurve, fit_rate_curve

MIN_DECIDED = 30
MIN_CONFIRMED = 5
HALF_LIFE_VERDICTS = 50
"""A verdict's weight halves with each review day, or in as many as the team usually needs for this many verdicts.
More is steadier, and slower to follow a shift."""
LOWEST_VERDICTS = 3
"""So many must score at or below a line."""
VERDICTS_A_DOUBLING = 10
"""So many must lie between a depth and its double to cover that stretch. Fewer lets stray audits vouch for the pool."""
REACH = 2
"""The curve is trusted down to so many times the depth that is covered."""
RELIABILITY_BINS = 8
VERDICTS_PER_BIN = 15
"""Fewer to a bin make its interval too wide to read."""


class Source(IntEnum):
    RANKED = 0
    EXPLORING = 1
    """Chosen for something other than its score, so it says nothing of the other rows that score so."""
    AUDIT = 2
    OUTCOME = 3
    """A row that a day's ranking held beyond its queue, and whose outcome has come since."""


@dataclass(frozen=True)
class Evidence:
    """Ranked rows that are known to have been real or not, one entry each."""

    scores: Scores
    depths: Scores
    """The place in its own day's ranking."""
    real: Mask
    sources: NDArray[np.int64]
    days: NDArray[np.int64]
    """Any numbers that grow with the date of the queue."""

    @property
    def decided(self) -> int:
        return int(np.sum(self.sources != Source.OUTCOME))

    @property
    def confirmed(self) -> int:
        return int(np.sum(self.real[self.sources != Source.OUTCOME]))

    @property
    def shortfall(self) -> str | None:
        """Why this is too little to calibrate on, if it is."""
        if self.decided >= MIN_DECIDED and self.confirmed >= MIN_CONFIRMED:
            return None
        return (
            f"Calibration needs {MIN_DECIDED} decided verdicts, {MIN_CONFIRMED} of them confirmed. "
            f"It had {self.decided} decided, {self.confirmed} confirmed."
        )

    @property
    def passed_over(self) -> Mask:
        """The entries that speak for rows which the queue did not reach."""
        return np.isin(self.sources, (Source.AUDIT, Source.OUTCOME))

    @property
    def covered_depth(self) -> float:
        """How far down a ranking the evidence can speak."""
        depth, deeper = self._queue_depth, self.depths[self.passed_over]
        while np.sum((deeper > depth) & (deeper <= 2 * depth)) >= min(VERDICTS_A_DOUBLING, depth):
            depth *= 2
        return REACH * depth

    @property
    def lowest_score(self) -> float:
        return float(np.sort(self.scores)[:LOWEST_VERDICTS][-1])

    @property
    def rate_curve(self) -> RateCurve:
        importance = np.zeros(len(self.scores))
        # Audits are few and speak for low scores, so they fade at their own, slower pace.
        for source in (Source.RANKED, Source.AUDIT, Source.OUTCOME):
            own = self.sources == source
            days, days_ago = np.unique(-self.days[own], return_inverse=True)
            half_life = max(1, HALF_LIFE_VERDICTS * len(days) / max(own.sum(), 1))
            importance[own] = 0.5 ** (days_ago / half_life)
        # Each doubling of the depth weighs alike, or the thousands of known rows far down would bend the top.
        listed = self.sources == Source.OUTCOME
        importance[listed] *= np.minimum(self._queue_depth / self.depths[listed], 1)
        return fit_rate_curve(self.scores, self.depths, self.real, importance)

    @property
    def _queue_depth(self) -> float:
        """How deep the queue is worked. A few alerts that were picked from far down a list do not set it."""
        queued = np.sort(self.depths[~self.passed_over])
        return float(queued[-LOWEST_VERDICTS:][0] + LOWEST_VERDICTS - 1) if len(queued) else 1


@dataclass(frozen=True)
class ProbabilityMap:
    """Rising scores, each with the chance that an alert which scores so is real."""

    scores: tuple[float, ...]
    probabilities: tuple[float, ...]

    def at(self, scores: ArrayLike) -> Scores:
        return np.interp(np.asarray(scores), self.scores, self.probabilities)


@dataclass(frozen=True)
class ReliabilityBin:
    predicted: float
    observed: Estimate
    verdicts: int


def reliability(predicted: Scores, confirmed: Mask) -> list[ReliabilityBin]:
    """Predicted chances beside what happened, in bins of about equal size. Equal predictions share a bin."""
    if not len(predicted):
        return []
    count = np.clip(len(predicted) // VERDICTS_PER_BIN, 1, RELIABILITY_BINS)
    bins = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    return [
        ReliabilityBin(float(predicted[members].mean()), observed, int(members.sum()))
        for members in bins == np.arange(count)[:, None]
        if (observed := proportion(int(confirmed[members].sum()), int(members.sum())))
    ]
