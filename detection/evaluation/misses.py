"""What the team misses, estimated from random audits.

A row waits in the pool for many days and can be audited on any of them, so daily estimates must not be added up. The
audits give the *rate* of incidents among the rows that nobody reviewed, and that rate is applied once to each such row.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from detection.arrays import Mask, Scores
from detection.evaluation.intervals import TAIL, Estimate

FINDS_FOR_A_HEADLINE = 3
"""With fewer audit finds, the share caught is too uncertain to be quoted without its method beside it."""


@dataclass(frozen=True)
class Audits:
    """The audits that were confirmed or rejected, one entry each."""

    confirmed: Mask
    probabilities: Scores
    later_finds: Scores
    """Rows of its pool that were confirmed later in the period: an audit sees them, but they were not missed."""
    later_reviews: Scores
    """Rows of its pool that were decided later in the period, either way."""


@dataclass(frozen=True)
class Misses:
    audits: int
    audit_finds: int
    rows: int
    """Distinct rows that were eligible at some time in the period."""
    found: int
    missed_at_most: float | None = None
    """None without audits."""
    missed: Estimate | None = None
    """None without audit finds, as are the two below."""
    base_rate: Estimate | None = None
    recall: Estimate | None = None

    @property
    def headline_recall(self) -> Estimate | None:
        return self.recall if self.audit_finds >= FINDS_FOR_A_HEADLINE else None


def estimate_misses(audits: Audits, *, rows: int, reviewed: int, found: int) -> Misses:
    """Of `rows` distinct rows, `reviewed` were decided and `found` confirmed, audits included."""
    rows = max(rows, reviewed)
    counts = (len(audits.confirmed), int(audits.confirmed.sum()), rows, found)
    if not len(audits.confirmed):
        return Misses(*counts)
    rate, unreviewed = _rate_among_unreviewed(audits), rows - reviewed
    missed = Estimate(rate.value * unreviewed, rate.low * unreviewed, rate.high * unreviewed)
    if not audits.confirmed.any():
        return Misses(*counts, missed_at_most=missed.high)
    incidents, fewest, most = found + missed.value, found + missed.low, found + missed.high
    return Misses(
        *counts,
        missed_at_most=missed.high,
        missed=missed,
        base_rate=Estimate(incidents / rows, fewest / rows, most / rows),
        recall=Estimate(found / incidents, found / most, found / fewest),
    )


def _rate_among_unreviewed(audits: Audits) -> Estimate:
    """Inverse-probability weighting, with Fay and Feuer's gamma interval for a weighted count of rare events."""
    weights = 1 / audits.probabilities
    seen, variance = weights[audits.confirmed].sum(), (weights[audits.confirmed] ** 2).sum()
    # The upper end allows for one more find, among the rows that are least likely to be drawn.
    unseen = weights.max()
    low = _gamma_quantile(TAIL, seen, variance) if seen else 0
    high = _gamma_quantile(1 - TAIL, seen + unseen, variance + unseen**2)
    never_reviewed = max((weights - audits.later_reviews).sum(), 1)
    caught = audits.later_finds.sum()
    # When audits saw fewer incidents than were caught afterwards, they were unlucky: that is no proof of no misses.
    high = max(high - caught, _gamma_quantile(1 - TAIL, unseen, unseen**2))
    return Estimate(*(np.array([seen - caught, low - caught, high]) / never_reviewed).clip(0, 1).tolist())


def _gamma_quantile(share: float, mean: float, variance: float) -> float:
    return gammaincinv(mean**2 / variance, share) * variance / mean
