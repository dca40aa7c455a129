import numpy as np

from detection.arrays import Matrix, Scores
from detection.detectors.base import LEAST_SPREAD, Detector


class Gaussian(Detector):
    """-log p(x) under one Gaussian for each column. Adds up mild oddness in many columns; misses correlation."""

    def _fit(self, reference: Matrix) -> None:
        self._mean = reference.mean(axis=0)
        self._variance = np.maximum(reference.var(axis=0), LEAST_SPREAD**2)

    def _score(self, rows: Matrix) -> Scores:
        return ((rows - self._mean) ** 2 / self._variance + np.log(2 * np.pi * self._variance)).sum(axis=1) / 2
