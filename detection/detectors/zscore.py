import numpy as np

from detection.arrays import Matrix, Scores
from detection.detectors.base import LEAST_SPREAD, Detector


class ZScore(Detector):
    """The largest |z| among the columns. Misses odd combinations of ordinary values."""

    def _fit(self, reference: Matrix) -> None:
        self._mean = reference.mean(axis=0)
        self._deviation = np.maximum(reference.std(axis=0), LEAST_SPREAD)

    def _score(self, rows: Matrix) -> Scores:
        return np.abs((rows - self._mean) / self._deviation).max(axis=1)
