"""A logistic regression that starts from a belief, which scikit-learn's cannot."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Matrix, Scores, chance
from detection.ranking.learning.lessons import Lessons

PENALTY = 4.0
"""How firmly each weight is held to the belief. Less fits the few first verdicts too closely."""
MOST_EXAMPLES = 4_000
STAND_INS, STAND_IN_WEIGHT = 1_000, 0.07
"""Many light ones show the shape of ordinary rows without outweighing the verdicts."""
NEWTON_STEPS = 10
_INTERCEPT = 10.0
"""A large constant feature, whose weight the penalty therefore hardly holds."""


@dataclass(frozen=True)
class Linear:
    weights: Scores
    intercept: float

    @classmethod
    def fit(cls, lessons: Lessons, belief: Scores, rng: np.random.Generator) -> Self:
        draw = lessons.draw(MOST_EXAMPLES, STAND_INS, STAND_IN_WEIGHT, rng)
        rows, belief = np.c_[draw.rows, np.full(len(draw.rows), _INTERCEPT)], np.r_[belief, 0]
        weights = np.zeros(len(belief))
        for _ in range(NEWTON_STEPS):
            chances = chance(rows @ weights)
            slope = rows.T @ (draw.weights * (draw.targets - chances)) - PENALTY * (weights - belief)
            curvature = (rows.T * (draw.weights * chances * (1 - chances))) @ rows + PENALTY * np.eye(len(weights))
            step = np.linalg.solve(curvature, slope)
            weights += step
            if np.abs(step).max() < 0.01:
                break
        return cls(weights[:-1].astype(np.float32), float(_INTERCEPT * weights[-1] + np.log(draw.odds)))

    def log_odds(self, lines: Matrix) -> Scores:
        return self.weights @ lines + self.intercept
