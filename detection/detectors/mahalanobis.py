import numpy as np
from sklearn.covariance import ledoit_wolf

from detection.arrays import Matrix, Scores
from detection.detectors.base import LEAST_SPREAD, Detector


class Mahalanobis(Detector):
    """Distance from the centre, allowing for correlation. Misses gaps between clusters."""

    def _fit(self, reference: Matrix) -> None:
        self._mean = reference.mean(axis=0)
        variances, axes = np.linalg.eigh(ledoit_wolf(reference)[0])
        # A pseudo-inverse would ignore the directions in which the reference never moved, which are the oddest.
        self._whiten = axes / np.sqrt(np.maximum(variances, LEAST_SPREAD**2))

    def _score(self, rows: Matrix) -> Scores:
        return np.linalg.norm((rows - self._mean) @ self._whiten, axis=1)
