"""Verdicts choose which views, time scales, measures and series of a dataset matter."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Mask, Matrix, Scores
from detection.series.timeline import Places
from detection.series.views import VIEWS
from detection.signals.series.describe import view_signal

_SCALES = {view_signal(view): str(np.searchsorted([1, 8], view.width)) for view in VIEWS}


def composition(views: pd.DataFrame, measures: pd.DataFrame, rule_hits: list[Mask]) -> Matrix:
    """What each row's oddness is made of, whatever its size: the roots of its shares, and its hits, times priors."""
    kinds = pd.get_dummies(pd.Series([signal.kind.name for signal in views.columns], dtype="str"))
    scales = pd.get_dummies(pd.Series([_SCALES.get(signal, "0") for signal in views.columns], dtype="str"))
    strengths = views.to_numpy(np.float32)
    parts = (
        (strengths @ kinds.to_numpy(np.float32), tuning.series_learner.kind_prior),
        (strengths @ scales.to_numpy(np.float32), tuning.series_learner.scale_prior),
        (measures.to_numpy(np.float32), tuning.series_learner.measure_prior),
    )
    shares = [prior * np.sqrt(part / (part.sum(axis=1, keepdims=True) + 1e-12)) for part, prior in parts]
    return np.column_stack([*shares, *(np.float32(tuning.series_learner.kind_prior) * hits for hits in rule_hits)])


def learned_lift(log_odds: Scores, compositions: Matrix, series: Places, judged: Places, confirmed: Mask) -> Scores:
    """What verdicts add to each row's log odds, by logistic regression that starts from the unlearned ones.

    `judged` rows are oldest first. Their mean lift is zero, which keeps scores on one scale from day to day.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    centre = compositions[judged].mean(axis=0)
    design = np.column_stack(
        [compositions[judged] - centre, np.full(len(judged), tuning.series_learner.base_rate_prior)]
    )
    width, own = design.shape[1], series[judged]
    recency = 0.5 ** (np.arange(len(judged))[::-1] / max(tuning.series_learner.half_life, len(judged) / 4))

    def loss(weights: Scores) -> tuple[float, Scores]:
        logits = log_odds[judged] + design @ weights[:width] + tuning.series_learner.series_prior * weights[width:][own]
        errors = recency * (expit(logits) - confirmed)
        slope = np.r_[
            errors @ design, tuning.series_learner.series_prior * np.bincount(own, errors, len(weights) - width)
        ]
        return recency @ (np.logaddexp(0, logits) - confirmed * logits) + weights @ weights / 2, slope + weights

    weights = minimize(loss, np.zeros(width + series.max() + 1), jac=True, method="L-BFGS-B").x
    lift = (
        compositions @ weights[: width - 1].astype(np.float32)
        + tuning.series_learner.series_prior * weights[width:][series]
    )
    return lift - lift[judged].mean()
