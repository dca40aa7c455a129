"""How much nearer a row lies to a confirmed row than to an ordinary one."""

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.ranking.learning.training_set import TrainingSet
from detection.signals.covariance import whitening
from detection.signals.space import squared_distances

_FAR = 1e4


class NeighbourModel:
    """Sees what trees cannot from a few verdicts: likeness in all of the first `dimensions` lines at once."""

    def __init__(self, training: TrainingSet, dimensions: int, rng: np.random.Generator) -> None:
        tuned = tuning.neighbours
        sample = training.draw(tuned.most_examples, 0, 1, rng)
        self._whitening = whitening(training.unreviewed[:, :dimensions].T)
        points = self._whitening @ sample.rows[:, :dimensions].T
        self._rejected = points[:, sample.targets == 0]
        self._confirmed = points[:, sample.targets == 1]
        pseudo_negatives = rng.permutation(training.unreviewed)[: tuned.pseudo_negatives, :dimensions]
        self._pseudo_negatives = self._whitening @ pseudo_negatives.T
        self._softening = tuned.softening * np.sqrt(max(dimensions, 1))
        self._weight = 1 / (1 + len(training.judged) / tuned.halved_at)

    def log_odds(self, lines: Matrix) -> Scores:
        points = self._whitening @ lines[: len(self._whitening)]
        to_unreviewed = squared_distances(self._pseudo_negatives, points)
        # A pseudo-negative says nothing about itself.
        to_unreviewed[to_unreviewed < self._softening**2] = np.inf
        to_ordinary = self._nearest(np.vstack([to_unreviewed, squared_distances(self._rejected, points)]))
        to_confirmed = self._nearest(squared_distances(self._confirmed, points))
        return self._weight * np.log(to_ordinary / to_confirmed)

    def _nearest(self, squares: Matrix) -> Scores:
        return np.sqrt(squares.min(axis=0, initial=_FAR)) + self._softening
