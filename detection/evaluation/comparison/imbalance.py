"""The usual remedies for rare incidents, applied to one boosted-tree model so that only the remedy differs."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
from scipy.special import expit, logit

from detection.arrays import Mask, Matrix, Scores

TREES, DEPTH, LEARNING_RATE = 100, 5, 0.15
"""More and smaller steps fit a little better, and take proportionally longer."""
LEAF_PENALTY = 1.0
"""Shrinks leaves that hold few rows."""
LARGEST_STEP = 4.0
"""In log odds. Focal loss is flat where it is most wrong, and there a Newton step would overshoot."""
FOCAL_GAMMA = 2.0
"""The customary value. Higher pays still less attention to rows that are already easy."""
RESAMPLED_RATIO = 0.25
"""Incidents for each normal row after resampling. Nearer 1 drops more real rows, or invents more."""
SMOTE_NEIGHBOURS = 5


class Remedy(StrEnum):
    NONE = "no remedy"
    CLASS_WEIGHTS = "class weights"
    UNDER_SAMPLING = "under-sampling"
    SMOTE = "SMOTE"
    FOCAL_LOSS = "focal loss"


@dataclass
class BoostedTrees:
    """Gradient boosting, written out because scikit-learn's takes no custom loss. Only `fit` ever resamples."""

    remedy: Remedy
    seed: int = 0

    def fit(self, rows: Matrix, incident: Mask) -> Self:
        # These are slow to load, and the web server imports this module without ever fitting.
        from sklearn.preprocessing import QuantileTransformer
        from sklearn.tree import ExtraTreeRegressor
        from sklearn.utils.class_weight import compute_sample_weight

        self._scale = QuantileTransformer(n_quantiles=min(len(rows), 200), random_state=self.seed)
        self._scale.fit(np.nan_to_num(rows))
        rows, incident = self._resampled(self._scaled(rows), incident)
        weights = compute_sample_weight("balanced" if self.remedy is Remedy.CLASS_WEIGHTS else None, incident)
        gamma = FOCAL_GAMMA if self.remedy is Remedy.FOCAL_LOSS else 0.0
        margins = np.full(len(rows), logit(np.average(incident, weights=weights)))
        random = np.random.RandomState(self.seed)
        self._steps = []
        for _ in range(TREES):
            slope, curvature = focal_derivatives(margins, incident, gamma)
            tree = ExtraTreeRegressor(max_depth=DEPTH, max_features=0.3, random_state=random)
            leaves = tree.fit(rows, slope, sample_weight=weights).apply(rows)
            newton_step = -np.bincount(leaves, weights * slope) / (
                np.bincount(leaves, weights * curvature.clip(0)) + LEAF_PENALTY
            )
            step = LEARNING_RATE * newton_step.clip(-LARGEST_STEP, LARGEST_STEP)
            margins += step[leaves]
            self._steps.append((tree, step))
        return self

    def score(self, rows: Matrix) -> Scores:
        scaled = self._scaled(rows)
        return sum((step[tree.apply(scaled)] for tree, step in self._steps), np.zeros(len(rows)))

    def _scaled(self, rows: Matrix) -> Matrix:
        return np.asfortranarray(self._scale.transform(np.nan_to_num(rows)), np.float32)

    def _resampled(self, rows: Matrix, incident: Mask) -> tuple[Matrix, Mask]:
        from imblearn.over_sampling import SMOTE
        from imblearn.under_sampling import RandomUnderSampler

        incidents = int(incident.sum())
        if incidents + 1 >= RESAMPLED_RATIO * (len(rows) - incidents):
            return rows, incident
        options = {"sampling_strategy": RESAMPLED_RATIO, "random_state": self.seed}
        match self.remedy:
            case Remedy.UNDER_SAMPLING:
                return RandomUnderSampler(**options).fit_resample(rows, incident)
            case Remedy.SMOTE:
                return SMOTE(k_neighbors=min(SMOTE_NEIGHBOURS, incidents - 1), **options).fit_resample(rows, incident)
        return rows, incident


def focal_derivatives(margins: Scores, incident: Mask, gamma: float) -> tuple[Scores, Scores]:
    """Slope and curvature of -(1 - p)^gamma log p, where p is the chance given to the true class. 0 gives log loss."""
    sign = np.where(incident, 1.0, -1.0)
    right = expit(sign * margins)
    wrong, log_right = 1 - right, -np.logaddexp(0, -sign * margins)
    pull = gamma * right * log_right - wrong
    curvature = wrong**gamma * right * (wrong * (gamma * log_right + gamma + 1) - gamma * pull)
    return sign * wrong**gamma * pull, curvature
