"""How the share of real incidents falls with an alert's score, and with its depth in the ranking."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from detection.arrays import Mask, Matrix, Scores, chance
from detection.logistic import fit_logistic

USUAL = np.array([0, 0.7, 0.2])
DOUBT = np.array([1.2, 0.3, 0.15])
"""What is believed before any verdict, and its standard deviation: the log odds of an even score at the usual depth,
those gained with each of the score's own, and those lost each time the depth doubles. Set from replays."""
USUAL_DEPTH = 20
SUREST_SCORE = 0.999

RateCurve = Callable[[ArrayLike, ArrayLike], Scores]
"""The chances at these scores and depths."""


def fit_rate_curve(scores: Scores, depths: Scores, real: Mask, importance: Scores) -> RateCurve:
    """A logistic regression that never rises with depth nor falls with the score."""
    terms = _terms(scores, depths)
    bounds = [(None, None), (0, None), (0, None)]
    weights = fit_logistic(terms, importance * real, importance * ~real, penalty=DOUBT**-2, prior=USUAL, bounds=bounds)
    return lambda scores, depths: chance(_terms(scores, depths) @ weights)


def _terms(scores: ArrayLike, depths: ArrayLike) -> Matrix:
    bounded = np.asarray(scores, float).clip(1 - SUREST_SCORE, SUREST_SCORE)
    doublings = np.log2(np.maximum(np.asarray(depths, float), 1) / USUAL_DEPTH)
    return np.column_stack([np.ones(len(bounded)), np.log(bounded / (1 - bounded)), -doublings])
