"""Each value's place among its dimension's reference values."""

from statistics import NormalDist

import numpy as np

from detection.arrays import Matrix, Scores, in_pieces

STEPS = 8_192
"""Places are looked up in a table of so many steps, which is ten times faster than searching for each."""
_NORMAL = NormalDist()


class Ranks:
    def __init__(self, reference: Matrix) -> None:
        ordered, places = np.sort(reference, axis=1), 2 * reference.shape[1] + 1
        self._lows, self._steps = ordered[:, 0], np.maximum(np.ptp(ordered, axis=1), 1e-3) / STEPS
        edges = np.arange(STEPS + 4, dtype=np.float32) - 1.5
        below = [line.searchsorted(line[0] + step * edges) for line, step in zip(ordered, self._steps, strict=True)]
        # Twice the middle rank of the values in each step, so that ties stand in their middle.
        self._tables = [counts[:-1] + counts[1:] for counts in below]
        self._shares = np.arange(1, places + 1) / (places + 1)
        self._normal_scores = np.array([*map(_NORMAL.inv_cdf, self._shares.tolist())])

    def shares(self, points: Matrix) -> Matrix:
        """Any lines beyond the reference's stay as they are."""
        return self._look_up(points, self._shares)

    def normal_scores(self, points: Matrix) -> Matrix:
        """Skewed columns that rise together are linearly related on this scale."""
        return self._look_up(points, self._normal_scores)

    @staticmethod
    def share_of(normal_scores: Scores) -> list[float]:
        return [_NORMAL.cdf(score) for score in normal_scores]

    def _look_up(self, points: Matrix, by_place: Scores) -> Matrix:
        result = points.copy()
        for line, low, step, table in zip(result, self._lows, self._steps, self._tables, strict=False):
            values = by_place[table].astype(np.float32)
            for piece in in_pieces(line):
                values.take(((piece - low) / step + 1.5).clip(0, STEPS + 2).astype(np.intp), out=piece, mode="clip")
        return result
