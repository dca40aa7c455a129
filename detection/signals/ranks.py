"""Each value's place among its dimension's reference values."""

from statistics import NormalDist

import numpy as np

from detection.arrays import Codes, Matrix

STEPS = 8_192
"""Places are looked up in a table of so many steps, which is ten times faster than searching for each."""
_NORMAL = NormalDist()


class Ranks:
    """The reference and the points are matrices of dimensions by rows. Any further dimensions are left out."""

    def __init__(self, reference: Matrix) -> None:
        self._count = 2 * reference.shape[1] + 1
        self._lows = reference.min(axis=1, keepdims=True)
        self._steps = np.maximum(np.ptp(reference, axis=1, keepdims=True), 1e-3) / STEPS
        self._tables = np.empty((len(reference), STEPS + 3), np.min_scalar_type(self._count))
        for table, steps in zip(self._tables, self._steps_of(reference), strict=True):
            counts = np.bincount(steps, minlength=STEPS + 3)
            # Twice the middle rank of the values in each step, so that ties stand in their middle.
            table[:] = 2 * counts.cumsum() - counts
        shares = np.arange(1, self._count + 1) / (self._count + 1)
        self._normal_scores = np.array([*map(_NORMAL.inv_cdf, shares.tolist())], np.float32)

    def shares(self, points: Matrix) -> Matrix:
        return (self._places(points) + np.float32(1)) / (self._count + 1)

    def normal_scores(self, points: Matrix) -> Matrix:
        """Skewed columns that rise together are linearly related on this scale."""
        return self._normal_scores.take(self._places(points))

    def _places(self, points: Matrix) -> Codes:
        cells = self._steps_of(points[: len(self._tables)])
        cells += np.arange(len(cells))[:, None] * self._tables.shape[1]
        return self._tables.take(cells)

    def _steps_of(self, values: Matrix) -> Codes:
        return ((values - self._lows) / self._steps + 1.5).clip(0, STEPS + 2).astype(np.intp)
