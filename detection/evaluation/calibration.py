"""The chance that an alert is real, learned from verdicts on scores as they were served."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detection.arrays import Mask, Scores
from detection.evaluation.intervals import Estimate, proportion
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.rate_curve import fit_rate_curve

MIN_DECIDED = 30
MIN_CONFIRMED = 5
HALF_LIFE_VERDICTS = 75
HALF_LIFE_DAYS = 1.5
"""A verdict's weight halves in this many review days, or as many as the team usually needs for that many verdicts.
Longer is steadier, and slower to follow a shift."""
COVERING_VERDICTS = 3
"""So many must lie at or below a line. Fewer lets one stray audit vouch for the whole pool."""
RELIABILITY_BINS = 8
VERDICTS_PER_BIN = 15
"""Fewer to a bin make its interval too wide to read."""


@dataclass(frozen=True)
class Evidence:
    """Alerts that were confirmed or rejected, one entry each."""

    scores: Scores
    confirmed: Mask
    audit: Mask
    days: NDArray[np.int64]
    """Any numbers that grow with the date of the queue."""

    @property
    def shortfall(self) -> str | None:
        """Why this is too little to calibrate on, if it is."""
        if len(self.scores) >= MIN_DECIDED and self.confirmed.sum() >= MIN_CONFIRMED:
            return None
        return (
            f"Calibration needs {MIN_DECIDED} decided verdicts, {MIN_CONFIRMED} of them confirmed. "
            f"It had {len(self.scores)} decided, {self.confirmed.sum()} confirmed."
        )

    @property
    def weights(self) -> Scores:
        """Audits are few and alone speak for low scores, so they fade at their own, slower pace."""
        weights = np.empty(len(self.scores))
        for kind in (self.audit, ~self.audit):
            days, days_ago = np.unique(-self.days[kind], return_inverse=True)
            half_life = max(HALF_LIFE_DAYS, HALF_LIFE_VERDICTS * len(days) / max(kind.sum(), 1))
            weights[kind] = 0.5 ** (days_ago / half_life)
        return weights

    def depths(self, pool: ScoreProfile, capacity: int) -> Scores:
        """The rank in the pool that each verdict speaks for.

        Only an audit speaks for rows beyond its day's queue. Any other alert was among the ranker's best choices,
        however low it scored: it was exploring, or was served before the learner raised the scores.
        """
        _, day = np.unique(self.days, return_inverse=True)
        reach = np.maximum(np.bincount(day, ~self.audit)[day], capacity)
        # Equal scores share the rank of their last row.
        reach = np.take(pool.counts, np.searchsorted(pool.counts, reach), mode="clip")
        ranks = pool.above(self.scores)
        return np.where(self.audit, ranks, np.minimum(ranks, reach))

    def lowest_covered_score(self, pool: ScoreProfile, capacity: int) -> float:
        depth = np.sort(self.depths(pool, capacity))[-COVERING_VERDICTS:][0]
        return float(max(pool.score_at(depth), self.scores.min()))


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


def fit_probability_map(evidence: Evidence, pool: ScoreProfile, capacity: int) -> ProbabilityMap:
    """Fit along the rank that each score has in a typical pool, so that the shape of the score's scale is no matter."""
    weights, ranks = evidence.weights, evidence.depths(pool, capacity)
    curve = fit_rate_curve(ranks, weights * evidence.confirmed, weights * ~evidence.confirmed, deepest=pool.size)
    return ProbabilityMap(pool.scores[::-1], tuple(curve.at(pool.counts[::-1]).tolist()))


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
