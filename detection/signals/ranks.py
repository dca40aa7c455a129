"""Each value's place among its dimension's reference values."""

from statistics import NormalDist

import numpy as np

from detection.arrays import Codes, Matrix, Scores

STEPS = 8_192
"""Places are looked up in a table of so many steps, which is ten times faster than searching for each."""
_NORMAL = NormalDist()


class Ranks:
    """The reference and the points are matrices of dimensions by rows."""

    def __init__(self, reference: Matrix) -> None:
        places = 2 * reference.shape[1] + 1
        self._lows = reference.min(axis=1)
        self._steps = np.maximum(np.ptp(reference, axis=1), 1e-3) / STEPS
        self._tables = np.empty((len(reference), STEPS + 3), np.min_scalar_type(places))
        for dimension, values in enumerate(reference):
            counts = np.bincount(self._steps_of(dimension, values), minlength=STEPS + 3)
            # Twice the middle rank of the values in each step, so that ties stand in their middle.
            self._tables[dimension] = 2 * counts.cumsum() - counts
        shares = np.arange(1, places + 1) / (places + 1)
        self._shares = shares.astype(np.float32)
        self._normal_scores = np.array([*map(_NORMAL.inv_cdf, shares.tolist())], np.float32)

    def shares(self, points: Matrix) -> Matrix:
        """Any dimensions beyond the reference's stay as they are."""
        return self._look_up(points, self._shares)

    def normal_scores(self, points: Matrix) -> Matrix:
        """Skewed columns that rise together are linearly related on this scale."""
        return self._look_up(points, self._normal_scores)

    def _look_up(self, points: Matrix, by_place: Scores) -> Matrix:
        dimensions = np.arange(len(self._tables))[:, None]
        cells = self._steps_of(dimensions, points[: len(dimensions)])
        cells += dimensions * self._tables.shape[1]
        return np.vstack([by_place.take(self._tables.take(cells)), points[len(dimensions) :]])

    def _steps_of(self, dimensions: int | Codes, values: Matrix) -> Codes:
        return ((values - self._lows[dimensions]) / self._steps[dimensions] + 1.5).clip(0, STEPS + 2).astype(np.intp)
