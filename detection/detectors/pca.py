from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector

AXIS_LIMIT = 4.0
"""Standard deviations along a component that still count as reconstructed. Beyond, the rest is error."""


@dataclass(kw_only=True)
class Reconstruction(Detector):
    """Squared error of rebuilding the row from the main components. Sees broken linear relations, not curved ones."""

    variance_kept: float = 0.9

    def _fit(self, reference: Matrix) -> None:
        self._pca = PCA(svd_solver="full").fit(reference)
        # Among n rows none can lie further out than the root of n.
        self._limit = min(AXIS_LIMIT, np.sqrt(len(reference)) / 2)
        needed = np.searchsorted(self._pca.explained_variance_ratio_.cumsum(), self.variance_kept) + 1
        # With every component kept, every row would be rebuilt exactly. A lone column is rebuilt as its mean.
        self._kept = min(int(needed), self._pca.n_components_ - 1)

    def _score(self, rows: Matrix) -> Scores:
        axes = self._pca.components_[: self._kept]
        # An extreme row turns a component toward itself, and without a limit would then be rebuilt best of all.
        limit = self._limit * np.sqrt(self._pca.explained_variance_[: self._kept])
        centred = rows - self._pca.mean_
        return ((centred - (centred @ axes.T).clip(-limit, limit) @ axes) ** 2).sum(axis=1)
