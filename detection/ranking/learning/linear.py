"""A logistic regression on the encoded rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.logistic import fit_logistic
from detection.ranking.learning.training_set import TrainingSet

INTERCEPT_PENALTY = 0.04
"""Just enough to keep it finite."""


@dataclass(frozen=True)
class LinearModel:
    weights: Scores
    intercept: float

    @classmethod
    def fit(cls, training: TrainingSet, prior: Scores, rng: np.random.Generator) -> Self:
        tuned = tuning.linear
        sample = training.draw(tuned.most_examples, tuned.pseudo_negatives, tuned.pseudo_negative_weight, rng)
        centre = training.unreviewed.mean(axis=0)
        *weights, intercept = fit_logistic(
            np.c_[sample.rows - centre, np.ones(len(sample.rows))],
            sample.weights * sample.targets,
            sample.weights * (1 - sample.targets),
            penalty=np.r_[np.full(len(prior), tuned.penalty), INTERCEPT_PENALTY],
            prior=np.r_[prior, 0],
        )
        return cls(np.array(weights, np.float32), float(intercept - centre @ weights + np.log(sample.odds)))

    def log_odds(self, lines: Matrix) -> Scores:
        return self.weights @ lines + self.intercept
