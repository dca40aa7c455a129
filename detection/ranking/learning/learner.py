"""The chance that a row is an incident, learned from verdicts by trees, a linear model and nearest neighbours."""

import numpy as np

from detection.arrays import Keys, Matrix, Scores, chance
from detection.ranking.encoding import Encoding
from detection.ranking.learning.forest import Forest
from detection.ranking.learning.kin import Kin
from detection.ranking.learning.lessons import Lessons
from detection.ranking.learning.linear import Linear
from detection.ranking.order import best_first

LINEAR_WEIGHT = 0.25
"""Beside the trees' 1. The linear model reaches beyond the confirmed rows, and orders those that no tree votes for."""
LINK_BELIEF = 1.0
"""The weight that a confirmed alert on the same entity is believed to have, until verdicts say otherwise."""
LEAST_VOTE = 0.02
"""Keeps the log odds of a unanimous forest finite."""
SHORTLIST_ROWS, SCREENING_TREES = 40_000, 4
"""In a larger pool, a few trees and the linear model choose the rows that the whole forest scores."""
CHUNK_ROWS, CHUNK_CELLS = 32_768, 2_000_000


class Learner:
    def __init__(self, encoding: Encoding, lessons: Lessons, rng: np.random.Generator) -> None:
        self.encoding, self.lessons = encoding, lessons
        self._linear = Linear.fit(lessons, LINK_BELIEF * encoding.is_entity_link, rng)
        self._forest = Forest(lessons, self._linear.weights[: encoding.numbers], rng)
        # With entities most features are counts, in which being near tells little, and the trees do better alone.
        self._kin = None if encoding.is_entity_link.any() else Kin(lessons, encoding.dimensions, rng)

    def scores(self, positions: Keys) -> Scores:
        if len(positions) <= SHORTLIST_ROWS:
            return self._scores(positions, None)
        scores = self._scores(positions, SCREENING_TREES)
        shortlist = np.sort(best_first(scores, SHORTLIST_ROWS))
        scores[shortlist] = self._scores(positions[shortlist], None)
        return scores

    def credit(self, lines: Matrix) -> Matrix:
        """About how much each line added to each row's log odds."""
        whole_vote = _log_odds(np.ones(1)) - _log_odds(np.zeros(1))
        linear = self._linear.weights[:, None] * (lines - self.lessons.unreviewed.mean(axis=0)[:, None])
        return (whole_vote * self._forest.credit(lines) + LINEAR_WEIGHT * linear) / (1 + LINEAR_WEIGHT)

    def kinship(self, lines: Matrix) -> Scores:
        """What each row's log odds owe to its likeness, as a whole, to a confirmed row."""
        return self._kin.log_odds(lines) if self._kin else np.zeros(lines.shape[1])

    def _scores(self, positions: Keys, trees: int | None) -> Scores:
        scores, step = np.empty(len(positions)), min(CHUNK_CELLS // len(self.encoding.names), CHUNK_ROWS)
        for start in range(0, len(positions), step):
            lines = self.encoding.at(positions[start : start + step])
            log_odds = _log_odds(self._forest.chances(lines, trees)) + LINEAR_WEIGHT * self._linear.log_odds(lines)
            kinship = 0 if trees else self.kinship(lines)
            scores[start : start + step] = chance(log_odds / (1 + LINEAR_WEIGHT) + kinship)
        return scores


def _log_odds(votes: Scores) -> Scores:
    return np.log((votes + LEAST_VOTE) / (1 - votes + LEAST_VOTE))
