"""A small summary of the rows that a day's queue was chosen from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from detection.arrays import Scores

PROFILE_POINTS = 120
"""Ranks at which the score is kept, closest together at the top. More are more exact, and slower to load."""


@dataclass(frozen=True)
class ScoreProfile:
    """Falling scores, each with the number of rows that score at least as much."""

    scores: tuple[float, ...]
    counts: tuple[float, ...]

    @classmethod
    def of(cls, scores: Scores, weights: Scores | None = None) -> "ScoreProfile":
        """`weights` say how many rows each score stands for."""
        distinct, places = np.unique(scores, return_inverse=True)
        scores, counts = distinct[::-1], np.cumsum(np.bincount(places, weights)[::-1])
        if len(scores) > PROFILE_POINTS:
            ranks = np.geomspace(counts[0], counts[-1], PROFILE_POINTS)
            # Both neighbours of each rank, so that a run of equal scores keeps its sharp edge.
            kept = np.union1d(np.searchsorted(counts, ranks), np.searchsorted(counts, ranks, side="right") - 1)
            kept = np.unique(kept.clip(0, len(scores) - 1))
            scores, counts = scores[kept], counts[kept]
        return cls(tuple(scores.tolist()), tuple(counts.tolist()))

    @property
    def size(self) -> float:
        return self.counts[-1] if self.counts else 0

    def above(self, scores: ArrayLike) -> Scores:
        """How many rows score at least this much."""
        if not self.scores:
            return np.zeros(np.shape(scores))
        return np.interp(np.asarray(scores), self.scores[::-1], self.counts[::-1], right=0)

    def score_at(self, ranks: ArrayLike) -> Scores:
        return np.interp(np.asarray(ranks), self.counts, self.scores)
