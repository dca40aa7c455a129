"""A logistic regression on the encoded rows. It reaches beyond the confirmed ones, where trees have no vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.logistic import fit_logistic
from detection.ranking.learning.training_set import TrainingSet

MOST_EXAMPLES, PRESUMED_ROWS = 4_000, 1_000
"""Of each outcome, and of the unreviewed rows. More is slower."""
INTERCEPT_PENALTY = 0.04
"""Just enough to keep it finite."""


@dataclass(frozen=True)
class LinearModel:
    weights: Scores
    centre: Scores
    intercept: float

    @classmethod
    def fit(cls, training: TrainingSet, prior: Scores, rng: np.random.Generator) -> Self:
        tuned = tuning.learner
        examples = training.draw(MOST_EXAMPLES, PRESUMED_ROWS, tuned.linear_presumed_weight, rng)
        centre = training.unreviewed.mean(axis=0)
        *weights, intercept = fit_logistic(
            np.c_[examples.rows - centre, np.ones(len(examples.rows))],
            examples.weights * examples.targets,
            examples.weights * (1 - examples.targets),
            penalty=np.r_[np.full(len(prior), tuned.linear_penalty), INTERCEPT_PENALTY],
            prior=np.r_[prior, 0],
        )
        return cls(np.array(weights, np.float32), centre, float(intercept + np.log(examples.odds)))

    def log_odds(self, features: Matrix) -> Scores:
        return self.weights @ features + (self.intercept - self.weights @ self.centre)

    def credit(self, features: Matrix) -> Matrix:
        return self.weights[:, None] * (features - self.centre[:, None])
