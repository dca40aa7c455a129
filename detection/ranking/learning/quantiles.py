"""Numbers by their place in a sample, so that a long tail does not squeeze the bulk of a column into one point."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from detection.arrays import Matrix, Scores

KNOTS = 64
"""Quantiles between which places are interpolated. More is slower, and hardly more exact."""

_SHARES = (np.arange(KNOTS) + 0.5) / KNOTS
NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
EVEN_SCORES = (_SHARES - 0.5) * np.sqrt(12)


@dataclass(frozen=True)
class QuantileScale:
    knots: tuple[tuple[Scores, Scores], ...]
    """For each feature, its quantiles and their scores."""

    @classmethod
    def fit(cls, sample: Matrix, scores: Scores) -> Self:
        """Both kinds of `scores` above have a spread of about 1."""
        knots = []
        for quantiles in np.sort(sample, axis=1)[:, (_SHARES * sample.shape[1]).astype(int)]:
            values, ties = np.unique(quantiles, return_inverse=True)
            knots.append((values, np.bincount(ties, scores) / np.bincount(ties)))
        return cls(tuple(knots))

    def apply(self, features: Matrix) -> Matrix:
        """Any features beyond the sample's stay as they are."""
        scaled = features.copy()
        for feature, (values, scores) in zip(scaled, self.knots, strict=False):
            feature[:] = np.interp(feature, values, scores)
        return scaled
