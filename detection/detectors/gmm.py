import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector

ROWS_PER_COMPONENT = 20
"""Fewer rows than this give a component a covariance that is mostly noise."""
LEAST_WEIGHT = 0.02
"""A lighter component is taken for a clump of outliers. More would also discard small normal clusters."""


@dataclass(kw_only=True)
class Mixture(Detector):
    """-log p(x) under a mixture of Gaussians. Sees gaps between clusters; misses detail in curved ones."""

    components: int = 4

    sample_rows = 10_000

    def _fit(self, reference: Matrix) -> None:
        distinct = len(np.unique(reference, axis=0))
        components = max(1, min(self.components, distinct, len(reference) // ROWS_PER_COMPONENT))
        self._mixture = GaussianMixture(components, reg_covar=1e-3, random_state=self.seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            member = self._mixture.fit_predict(reference)
            # Outliers that won a component of their own would look normal, so fit again without them.
            kept = np.bincount(member)[member] > max(2, LEAST_WEIGHT * len(reference))
            if kept.any() and not kept.all():
                self._mixture.set_params(n_components=len(np.unique(member[kept]))).fit(reference[kept])

    def _score(self, rows: Matrix) -> Scores:
        return -self._mixture.score_samples(rows)
