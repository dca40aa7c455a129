"""Verdicts choose which views, time scales, measures and series of a dataset matter."""

import numpy as np
import pandas as pd

from detection.arrays import Mask, Matrix, Scores
from detection.features.series.timeline import Places
from detection.features.series.views import VIEWS

# Prior standard deviations, in log odds. More learns from fewer verdicts, and is more easily misled by them.
KIND_PRIOR, SCALE_PRIOR, MEASURE_PRIOR, SERIES_PRIOR, BASE_RATE_PRIOR = 1.5, 2.0, 1.5, 0.5, 3.0
HALF_LIFE = 100
"""Verdicts after which one counts half, so that the ranking follows drift. A long history stretches it."""

_KINDS = {view.name: str(view.kind) for view in VIEWS}
_SCALES = {view.name: str(np.searchsorted([1, 8], view.width)) for view in VIEWS}


def makeup(views: pd.DataFrame, measures: pd.DataFrame) -> Matrix:
    """What each row's oddness is made of, whatever its size: the roots of its shares, each times its prior."""
    kinds = pd.get_dummies(pd.Series([_KINDS.get(name, name) for name in views.columns], dtype="str"))
    scales = pd.get_dummies(pd.Series([_SCALES.get(name, "0") for name in views.columns], dtype="str"))
    strengths = views.to_numpy(np.float32)
    parts = (
        (strengths @ kinds.to_numpy(np.float32), KIND_PRIOR),
        (strengths @ scales.to_numpy(np.float32), SCALE_PRIOR),
        (measures.to_numpy(np.float32), MEASURE_PRIOR),
    )
    return np.hstack([prior * np.sqrt(part / (part.sum(axis=1, keepdims=True) + 1e-12)) for part, prior in parts])


def learned_lift(log_odds: Scores, makeups: Matrix, series: Places, judged: Places, confirmed: Mask) -> Scores:
    """What verdicts add to each row's log odds, by logistic regression that starts from the unlearned ones.

    `judged` rows are oldest first. Their mean lift is zero, which keeps scores on one scale from day to day.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    centre = makeups[judged].mean(axis=0)
    design = np.column_stack([makeups[judged] - centre, np.full(len(judged), BASE_RATE_PRIOR)])
    width, own = design.shape[1], series[judged]
    recency = 0.5 ** (np.arange(len(judged))[::-1] / max(HALF_LIFE, len(judged) / 4))

    def loss(weights: Scores) -> tuple[float, Scores]:
        logits = log_odds[judged] + design @ weights[:width] + SERIES_PRIOR * weights[width:][own]
        errors = recency * (expit(logits) - confirmed)
        slope = np.r_[errors @ design, SERIES_PRIOR * np.bincount(own, errors, len(weights) - width)]
        return recency @ (np.logaddexp(0, logits) - confirmed * logits) + weights @ weights / 2, slope + weights

    weights = minimize(loss, np.zeros(width + series.max() + 1), jac=True, method="L-BFGS-B").x
    lift = makeups @ weights[: width - 1].astype(np.float32) + SERIES_PRIOR * weights[width:][series]
    return lift - lift[judged].mean()
