"""A logistic regression that starts from a belief, which scikit-learn's cannot."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores, chance
from detection.ranking.learning.training_set import TrainingSet

NEWTON_STEPS = 10
_INTERCEPT = 10.0
"""A large constant feature, whose weight the penalty therefore hardly holds."""


@dataclass(frozen=True)
class LinearModel:
    weights: Scores
    intercept: float

    @classmethod
    def fit(cls, training: TrainingSet, belief: Scores, rng: np.random.Generator) -> Self:
        tuned = tuning.linear
        draw = training.draw(tuned.most_examples, tuned.pseudo_negatives, tuned.pseudo_negative_weight, rng)
        rows, belief = np.c_[draw.rows, np.full(len(draw.rows), _INTERCEPT)], np.r_[belief, 0]
        weights = np.zeros(len(belief))
        for _ in range(NEWTON_STEPS):
            chances = chance(rows @ weights)
            slope = rows.T @ (draw.weights * (draw.targets - chances)) - tuned.penalty * (weights - belief)
            curvature = (rows.T * (draw.weights * chances * (1 - chances))) @ rows + tuned.penalty * np.eye(
                len(weights)
            )
            step = np.linalg.solve(curvature, slope)
            weights += step
            if np.abs(step).max() < 0.01:
                break
        return cls(weights[:-1].astype(np.float32), float(_INTERCEPT * weights[-1] + np.log(draw.odds)))

    def log_odds(self, lines: Matrix) -> Scores:
        return self.weights @ lines + self.intercept
