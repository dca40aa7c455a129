"""How much nearer a row lies to a confirmed row than to an ordinary one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.ranking.learning.training_set import TrainingSet
from detection.signals.covariance import BlockDiagonal, whitening
from detection.signals.space import squared_distances

MOST_EXAMPLES, PRESUMED_ROWS = 300, 64
"""Of each outcome, and of the unreviewed rows. Every scored row is compared with each."""
SOFTENING = 0.05
"""A share of the usual distance that is added to both, so that an exact copy is not infinitely near."""
_FAR = 1e4


@dataclass(frozen=True)
class NeighbourModel:
    """Sees what trees cannot from a few verdicts: likeness in all features at once."""

    whitening: BlockDiagonal
    confirmed: Matrix
    rejected: Matrix
    presumed: Matrix
    weight: float

    @classmethod
    def fit(cls, training: TrainingSet, dimensions: int, rng: np.random.Generator) -> Self:
        examples = training.draw(MOST_EXAMPLES, 0, 1, rng)
        whiten = whitening(training.unreviewed[:, :dimensions].T)
        points = whiten @ examples.rows[:, :dimensions].T
        presumed = whiten @ rng.permutation(training.unreviewed)[:PRESUMED_ROWS, :dimensions].T
        weight = 1 / (1 + len(training.judged) / tuning.learner.neighbours_halved_at)
        return cls(whiten, points[:, examples.targets == 1], points[:, examples.targets == 0], presumed, weight)

    def log_odds(self, features: Matrix) -> Scores:
        points = self.whitening @ features[: len(self.whitening)]
        softening = SOFTENING * np.sqrt(max(len(points), 1))
        to_presumed = squared_distances(self.presumed, points)
        # A row that is presumed ordinary says nothing about itself.
        to_presumed[to_presumed < softening**2] = np.inf
        to_ordinary = _nearest(np.vstack([to_presumed, squared_distances(self.rejected, points)]))
        to_confirmed = _nearest(squared_distances(self.confirmed, points))
        return self.weight * np.log((to_ordinary + softening) / (to_confirmed + softening))


def _nearest(squares: Matrix) -> Scores:
    return np.sqrt(squares.min(axis=0, initial=_FAR))
