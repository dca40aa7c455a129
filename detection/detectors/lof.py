from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import LocalOutlierFactor

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector
from detection.detectors.neighbours import SAMPLE_ROWS, DistinctRows


@dataclass(kw_only=True)
class LocalOutlier(Detector):
    """How much sparser a row's surroundings are than its neighbours'. Misses a clump of outliers."""

    neighbours: int = 20

    sample_rows = SAMPLE_ROWS

    def _fit(self, reference: Matrix) -> None:
        # Repeated rows would have infinite density, and so make outliers of their neighbours.
        self._distinct = DistinctRows(reference)
        neighbours = min(self.neighbours, len(self._distinct.rows) // 2)
        self._model = LocalOutlierFactor(neighbours, algorithm="brute", novelty=True).fit(self._distinct.rows)

    def _score(self, rows: Matrix) -> Scores:
        place, copies = self._distinct.find(rows)
        factor = -np.where(copies, self._model.negative_outlier_factor_[place], self._model.score_samples(rows))
        return factor / np.maximum(copies, 1)
