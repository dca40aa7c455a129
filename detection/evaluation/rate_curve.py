"""How the share of real incidents falls with an alert's score, and with its depth in the ranking."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from detection.arrays import Mask, Matrix, Scores, chance
from detection.evaluation.intervals import DRAWS
from detection.logistic import fit_logistic

USUAL = np.array([0, 0.7, 0.2])
DOUBT = np.array([1.2, 0.3, 0.15])
"""What is believed before any verdict, and its standard deviation: the log odds of an even score at the usual depth,
those gained with each of the score's own, and those lost each time the depth doubles. Set from replays."""
USUAL_DEPTH = 20
DAY_TO_DAY = 0.5
"""How far the log odds of a day's queue stray from the days before, as the learner changes and the pool drains."""
SUREST_SCORE = 0.999


@dataclass(frozen=True)
class RateCurve:
    weights: Scores
    covariance: Matrix

    def at(self, scores: ArrayLike, depths: ArrayLike) -> Scores:
        return chance(_terms(scores, depths) @ self.weights)

    def draws(self, scores: ArrayLike, depths: ArrayLike) -> Matrix:
        """A line of chances for each of many equally likely days. Every call draws the same days."""
        rng = np.random.default_rng(0)
        weights = rng.multivariate_normal(self.weights, self.covariance, DRAWS, method="cholesky")
        weights[:, 0] += rng.normal(0, DAY_TO_DAY, DRAWS)
        return chance(weights @ _terms(scores, depths).T)


def fit_rate_curve(scores: Scores, depths: Scores, real: Mask, importance: Scores) -> RateCurve:
    """A logistic regression that never rises with depth nor falls with the score, and its Laplace approximation."""
    terms = _terms(scores, depths)
    bounds = [(None, None), (0, None), (0, None)]
    weights = fit_logistic(terms, importance * real, importance * ~real, penalty=DOUBT**-2, prior=USUAL, bounds=bounds)
    fitted = chance(terms @ weights)
    curvature = (terms.T * importance * fitted * (1 - fitted)) @ terms + np.diag(DOUBT**-2)
    return RateCurve(weights, np.linalg.inv(curvature))


def _terms(scores: ArrayLike, depths: ArrayLike) -> Matrix:
    bounded = np.asarray(scores, float).clip(1 - SUREST_SCORE, SUREST_SCORE)
    doublings = np.log2(np.maximum(np.asarray(depths, float), 1) / USUAL_DEPTH)
    return np.column_stack([np.ones(len(bounded)), np.log(bounded / (1 - bounded)), -doublings])
