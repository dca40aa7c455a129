"""Verdicts choose which views, time scales, measures and series of a dataset matter."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Mask, Matrix, Scores
from detection.logistic import fit_logistic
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
    from scipy import sparse

    tuned, count, width = tuning.series_learner, len(judged), compositions.shape[1]
    centred = compositions[judged] - compositions[judged].mean(axis=0)
    own_series = sparse.csr_array((np.ones(count), (np.arange(count), series[judged])), (count, series.max() + 1))
    base_rate = np.full((count, 1), tuned.base_rate_prior)
    design = sparse.hstack([centred, tuned.series_prior * own_series, base_rate], "csr")
    recency = 0.5 ** (np.arange(count)[::-1] / max(tuned.half_life, count / 4))
    weights = fit_logistic(
        design, recency * confirmed, recency * ~confirmed, penalty=np.ones(design.shape[1]), offsets=log_odds[judged]
    )
    lift = compositions @ weights[:width].astype(np.float32) + tuned.series_prior * weights[width:][series]
    return lift - lift[judged].mean()
