"""Numbers by their place in a sample, so that a long tail does not squeeze the bulk of a column into one point."""

from statistics import NormalDist

import numpy as np

from detection.arrays import Matrix

KNOTS = 64
"""Quantiles between which places are interpolated. More is slower, and hardly more exact."""

_SHARES = (np.arange(KNOTS) + 0.5) / KNOTS
NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
EVEN_SCORES = (_SHARES - 0.5) * np.sqrt(12)


class QuantileScale:
    """Gives each line's quantiles the `scores`, of which both kinds above have a spread of about 1."""

    def __init__(self, sample: Matrix, scores: np.ndarray) -> None:
        self._knots = []
        for quantiles in np.sort(sample, axis=1)[:, (_SHARES * sample.shape[1]).astype(int)]:
            values, ties = np.unique(quantiles, return_inverse=True)
            self._knots.append((values, np.bincount(ties, scores) / np.bincount(ties)))

    def apply(self, lines: Matrix) -> Matrix:
        """Any lines beyond the sample's stay as they are."""
        scaled = lines.copy()
        for line, (values, scores) in zip(scaled, self._knots, strict=False):
            line[:] = np.interp(line, values, scores)
        return scaled
