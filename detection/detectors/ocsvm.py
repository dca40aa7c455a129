from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import OneClassSVM

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector

LEAST_SUPPORT = 20
"""With fewer rows holding up the boundary, an outlier in the reference can stretch it around itself."""


@dataclass(kw_only=True)
class OneClass(Detector):
    """How far outside a smooth boundary around the reference the row lies. With this RBF kernel it is also SVDD.

    Best on a known-normal reference. Misses detail finer than the kernel.
    """

    outside_share: float = 0.1
    tightness: float = 1.0

    sample_rows = 2_048

    def _fit(self, reference: Matrix) -> None:
        self._gamma = self.tightness / reference.shape[1]
        share = max(self.outside_share, min(LEAST_SUPPORT / len(reference), 0.9))
        self._model = OneClassSVM(nu=share, gamma=self._gamma).fit(reference)

    def _score(self, rows: Matrix) -> Scores:
        """Minus the log of the model's kernel sum, which itself underflows to one tie for all distant rows."""
        exponents = self._gamma * euclidean_distances(rows, self._model.support_vectors_, squared=True)
        nearest = exponents.min(axis=1)
        return nearest - np.log(np.exp(nearest[:, None] - exponents) @ self._model.dual_coef_[0])
