"""Random audits of the rows that the ranking passed over: the only evidence of what the team misses."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detection.arrays import Scores

DEFAULT_SHARE = 0.05
"""More audits narrow the estimate of what is missed, and each one displaces a better alert."""
EVEN_SHARE = 0.5
"""The part of the chance that all rows share evenly. Less finds more incidents; more bounds the unseen ones better."""


@dataclass(frozen=True)
class AuditSample:
    positions: NDArray[np.intp]
    """Distinct positions in the scores, one for each audit slot."""
    probabilities: Scores
    """The exact chance that each slot fell on its row; times the number drawn, the row's inclusion probability.

    It is kept for one slot so that it stays true when the other slots are drawn again or never reviewed.
    """


def audits_due(slots_so_far: int, audits_so_far: int, capacity: int, share: float = DEFAULT_SHARE) -> int:
    """How many of today's slots are audits. Fractions carry over to later days; a debt is never repaid in a burst."""
    owed = math.floor(round(share * (slots_so_far + capacity), 9)) - audits_so_far
    return max(0, min(owed, math.ceil(round(share * capacity, 9))))


def draw_audits(scores: Scores, count: int, rng: np.random.Generator, stands_for: Scores | None = None) -> AuditSample:
    """Draw `count` of the scored rows, or all if there are fewer, by systematic sampling along the ranking.

    A row that `stands_for` several, of which it is a random one, takes their chances together.
    """
    count = min(count, len(scores))
    if count == 0:
        return AuditSample(np.empty(0, np.intp), np.empty(0))
    ascending = np.sort(scores)
    sizes = np.ones(len(scores)) if stands_for is None else stands_for[np.argsort(scores, kind="stable")]
    inclusion = _inclusion_probabilities(_weights(ascending) * sizes, count)
    places = rng.permutation(np.searchsorted(np.cumsum(inclusion)[:-1], rng.random() + np.arange(count), side="right"))
    positions = [_position_of(place, ascending, scores) for place in places]
    return AuditSample(np.array(positions, np.intp), inclusion[places] / sizes[places] / count)


def _position_of(place: int, ascending: Scores, scores: Scores) -> int:
    """Where the row at a sorted place stands, with equal scores in their own order. Far cheaper than a stable sort."""
    score = ascending[place]
    return int(np.flatnonzero(scores == score)[place - np.searchsorted(ascending, score)])


def _weights(ascending: Scores) -> Scores:
    """Average about one and rise with the rank, whatever the scale of the scores. Equal scores weigh the same."""
    starts = np.flatnonzero(np.diff(ascending, prepend=-np.inf))
    ties = np.diff(starts, append=len(ascending))
    root_share_above = np.sqrt(1 - np.append(starts, len(ascending)) / len(ascending))
    tilt = 1 / (root_share_above[:-1] + root_share_above[1:])
    return np.repeat(EVEN_SHARE + (1 - EVEN_SHARE) * tilt, ties)


def _inclusion_probabilities(weights: Scores, count: int) -> Scores:
    """In proportion to the weights and summing to `count`, except that no row is more than certain."""
    inclusion = weights * (count / weights.sum())
    while inclusion.max() > 1 + 1e-9:
        is_certain = inclusion >= 1
        inclusion = np.where(is_certain, 1, weights * ((count - is_certain.sum()) / weights[~is_certain].sum()))
    return inclusion.clip(max=1)
