"""Verdicts choose which views, measures and series of a dataset matter."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores
from detection.logistic import fit_logistic
from detection.ranking.assessment import Assessment
from detection.series.timeline import Places

HALF_LIFE = 100
"""Verdicts after which one counts half, so that the ranking follows drift. A long history stretches it."""


def learned_lift(
    assessment: Assessment, strengths: Scores, series: Places, rule_hits: list[Mask], judged: Keys, confirmed: Mask
) -> Scores:
    """What verdicts add to each row's log odds, by logistic regression that starts from its strength.

    `judged` rows are oldest first. Their mean lift is zero, which keeps scores on one scale from day to day.
    """
    from scipy import sparse

    tuned, count = tuning.episodes, len(judged)
    compositions = tuned.prior_spread * np.column_stack([*_compositions(assessment), *rule_hits]).astype(np.float32)
    centred, width = compositions[judged] - compositions[judged].mean(axis=0), compositions.shape[1]
    own_series = sparse.csr_array((np.ones(count), (np.arange(count), series[judged])), (count, series.max() + 1))
    base_rate = np.full((count, 1), 2 * tuned.prior_spread)
    design = sparse.hstack([centred, tuned.series_spread * own_series, base_rate], "csr")
    recency = 0.5 ** (np.arange(count)[::-1] / max(HALF_LIFE, count / 4))
    offsets, penalty = np.log(strengths[judged] + 1e-12), np.ones(design.shape[1])
    weights = fit_logistic(design, recency * confirmed, recency * ~confirmed, penalty=penalty, offsets=offsets)

    lift = compositions @ weights[:width].astype(np.float32) + tuned.series_spread * weights[width:][series]
    lift -= lift[judged].mean()
    # What a weak episode is made of is mostly chance.
    return np.where(lift > 0, lift * strengths / (strengths + tuned.strong_above), lift)


def strongest_views(assessment: Assessment, rows: Keys) -> np.ndarray:
    """The name of the kind of view, or the detector, that adds most to each row."""
    names = np.array([signal.kind.name for signal in assessment.views] + ["none"])
    return names[np.column_stack([assessment.views.iloc[rows].fillna(0), np.zeros(len(rows))]).argmax(axis=1)]


def _compositions(assessment: Assessment) -> list[Matrix]:
    """What each row's oddness is made of, whatever its size: the roots of its shares by kind and by measure."""
    views = assessment.views.fillna(0).to_numpy(np.float32)
    kinds = pd.get_dummies(pd.Series([signal.kind.name for signal in assessment.views], dtype="str"))
    measures = assessment.features.fillna(0).to_numpy(np.float32)
    parts = views @ kinds.to_numpy(np.float32), measures
    return [np.sqrt(part / (part.sum(axis=1, keepdims=True) + 1e-12)) for part in parts]
