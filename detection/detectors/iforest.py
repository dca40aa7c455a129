from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import IsolationForest

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector

OVERSHOOT_WEIGHT = 0.1
"""How much leaving the reference's range adds to the forest's score, which runs from about 0.35 to 0.8."""


@dataclass(kw_only=True)
class Forest(Detector):
    """How few random cuts isolate the row. Sees sparse regions; misses narrow relations between columns."""

    trees: int = 100
    rows_per_tree: int = 256

    def _fit(self, reference: Matrix) -> None:
        rows = min(self.rows_per_tree, len(reference))
        self._forest = IsolationForest(n_estimators=self.trees, max_samples=rows, random_state=self.seed).fit(reference)
        self._low, self._high = reference.min(axis=0), reference.max(axis=0)

    def _score(self, rows: Matrix) -> Scores:
        # Trees cut only inside the range they saw, so alone they score 999 the same as the reference's largest value.
        overshoot = np.abs(rows - rows.clip(self._low, self._high)).max(axis=1)
        return OVERSHOOT_WEIGHT * np.log1p(overshoot) - self._forest.score_samples(rows)
