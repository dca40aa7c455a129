"""How much nearer a row lies to a confirmed row than to an ordinary one."""

import numpy as np

from detection.arrays import Matrix, Scores
from detection.features.geometry import whitening
from detection.features.space import squared_distances
from detection.ranking.learning.lessons import Lessons

MOST_EXAMPLES, STAND_INS = 300, 64
HALVED_AT = 80
"""Verdicts at which its say is halved: a nearest neighbour learns fastest from few, and trees do better with many."""
SOFTENING = 0.05
"""A share of the usual distance that is added to both, so that an exact copy is not infinitely near."""
_FAR = 1e4


class Kin:
    """Sees what trees cannot from a few verdicts: likeness in all of the first `lines` at once."""

    def __init__(self, lessons: Lessons, lines: int, rng: np.random.Generator) -> None:
        draw = lessons.draw(MOST_EXAMPLES, 0, 1, rng)
        self._whitening = whitening(lessons.unreviewed[:, :lines].T)
        points = self._whitening @ draw.rows[:, :lines].T
        self._rejected, self._confirmed = points[:, draw.targets == 0], points[:, draw.targets == 1]
        self._stand_ins = self._whitening @ rng.permutation(lessons.unreviewed)[:STAND_INS, :lines].T
        self._soft = SOFTENING * np.sqrt(max(lines, 1))
        self._weight = 1 / (1 + len(lessons.judged) / HALVED_AT)

    def log_odds(self, lines: Matrix) -> Scores:
        points = self._whitening @ lines[: len(self._whitening)]
        to_stand_ins = squared_distances(self._stand_ins, points)
        to_stand_ins[to_stand_ins < self._soft**2] = np.inf  # A row that stands in says nothing about itself.
        to_ordinary = np.vstack([to_stand_ins, squared_distances(self._rejected, points)])
        ordinary, confirmed = (
            np.sqrt(squares.min(axis=0, initial=_FAR)) + self._soft
            for squares in (to_ordinary, squared_distances(self._confirmed, points))
        )
        return self._weight * np.log(ordinary / confirmed)
