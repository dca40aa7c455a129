import numpy as np

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector


class InterquartileRange(Detector):
    """The most interquartile ranges by which a cell lies outside its quartiles: Tukey's fence is at 1.5.

    Many outliers do not mask each other, as they do under the z-score. Misses odd combinations.
    """

    def _fit(self, reference: Matrix) -> None:
        self._low, self._high = np.quantile(reference, [0.25, 0.75], axis=0)
        # A column whose middle half is one value is measured in its overall spread, which scaling made 1.
        self._range = np.where(self._high > self._low, np.maximum(self._high - self._low, 1e-12), 1)

    def _score(self, rows: Matrix) -> Scores:
        return (np.maximum(self._low - rows, rows - self._high) / self._range).max(axis=1)
