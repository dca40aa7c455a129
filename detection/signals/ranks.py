"""Each value's place among its dimension's reference values."""

from statistics import NormalDist

import numpy as np

from detection.arrays import Codes, Matrix, Scores, bands

STEPS = 8_192
"""Places are looked up in a table of so many steps, which is ten times faster than searching for each."""
_NORMAL = NormalDist()


class Ranks:
    """The reference and the points are matrices of dimensions by rows. Any further dimensions are left out."""

    def __init__(self, reference: Matrix) -> None:
        count = 2 * reference.shape[1] + 1
        self._lows = reference.min(axis=1, keepdims=True)
        self._steps = np.maximum(np.ptp(reference, axis=1, keepdims=True), 1e-3) / STEPS
        self._tables = np.empty((len(reference), STEPS + 3), np.min_scalar_type(count))
        for band in bands(*reference.shape):
            for table, steps in zip(self._tables[band], self._steps_of(reference, band), strict=True):
                counts = np.bincount(steps, minlength=STEPS + 3)
                # Twice the middle rank of the values in each step, so that ties stand in their middle.
                table[:] = 2 * counts.cumsum() - counts
        self._shares = np.arange(1, count + 1) / (count + 1)
        self._normal_scores = np.array([*map(_NORMAL.inv_cdf, self._shares.tolist())], np.float32)

    def shares(self, points: Matrix) -> Matrix:
        return self._looked_up(points, self._shares.astype(np.float32))

    def normal_scores(self, points: Matrix) -> Matrix:
        """Skewed columns that rise together are linearly related on this scale."""
        return self._looked_up(points, self._normal_scores)

    def _looked_up(self, points: Matrix, by_place: Scores) -> Matrix:
        found = np.empty((len(self._tables), points.shape[1]), np.float32)
        for band in bands(*found.shape):
            cells = self._steps_of(points, band)
            cells += np.arange(len(cells))[:, None] * self._tables.shape[1]
            # Every place is in range, and only this mode writes straight to `out`.
            by_place.take(self._tables[band].take(cells, mode="wrap"), mode="wrap", out=found[band])
        return found

    def _steps_of(self, values: Matrix, band: slice) -> Codes:
        return ((values[band] - self._lows[band]) / self._steps[band] + 1.5).clip(0, STEPS + 2).astype(np.intp)
