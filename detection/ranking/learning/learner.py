"""The chance that a row is an incident, learned from verdicts by trees, linear models and nearest neighbours."""

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores, best_first, chance
from detection.ranking.learning.encoding import Encoding
from detection.ranking.learning.linear import LinearModel
from detection.ranking.learning.neighbours import NeighbourModel
from detection.ranking.learning.text import TextModel
from detection.ranking.learning.training_set import TrainingSet
from detection.ranking.learning.trees import TreeModel

CHUNK_ROWS, CHUNK_CELLS = 32_768, 2_000_000


class Learner:
    def __init__(
        self, encoding: Encoding, training: TrainingSet, rng: np.random.Generator, text: TextModel | None = None
    ) -> None:
        self.encoding, self.training, self.text = encoding, training, text
        self._linear = LinearModel.fit(training, tuning.linear.entity_prior * encoding.is_entity_share, rng)
        self._trees = TreeModel(training, self._linear.weights[: encoding.numbers], rng)
        # With entities most features are counts, in which being near tells little, and the trees do better alone.
        self._neighbours = (
            None if encoding.is_entity_share.any() else NeighbourModel(training, encoding.dimensions, rng)
        )

    def scores(self, positions: Keys) -> Scores:
        share = self.text.share if self.text else 0
        from_text = share * self.text.log_odds(positions) if self.text else np.zeros(len(positions))
        if len(positions) <= tuning.learner.shortlist_rows:
            return chance((1 - share) * self._log_odds(positions, None) + from_text)
        log_odds = (1 - share) * self._log_odds(positions, tuning.learner.screening_trees) + from_text
        shortlist = np.sort(best_first(log_odds, tuning.learner.shortlist_rows))
        log_odds[shortlist] = (1 - share) * self._log_odds(positions[shortlist], None) + from_text[shortlist]
        return chance(log_odds)

    def credit(self, lines: Matrix) -> Matrix:
        """About how much each line added to each row's log odds."""
        whole_vote = _log_odds(np.ones(1)) - _log_odds(np.zeros(1))
        linear = self._linear.weights[:, None] * (lines - self.training.unreviewed.mean(axis=0)[:, None])
        return (whole_vote * self._trees.credit(lines) + tuning.learner.linear_weight * linear) / (
            1 + tuning.learner.linear_weight
        )

    def likeness(self, lines: Matrix) -> Scores:
        """What each row's log odds owe to its likeness, as a whole, to a confirmed row."""
        return self._neighbours.log_odds(lines) if self._neighbours else np.zeros(lines.shape[1])

    def _log_odds(self, positions: Keys, trees: int | None) -> Scores:
        scores, step = np.empty(len(positions)), min(CHUNK_CELLS // len(self.encoding.signals), CHUNK_ROWS)
        for start in range(0, len(positions), step):
            lines = self.encoding.at(positions[start : start + step])
            log_odds = _log_odds(
                self._trees.chances(lines, trees)
            ) + tuning.learner.linear_weight * self._linear.log_odds(lines)
            likeness = 0 if trees else self.likeness(lines)
            scores[start : start + step] = log_odds / (1 + tuning.learner.linear_weight) + likeness
        return scores


def _log_odds(votes: Scores) -> Scores:
    return np.log((votes + tuning.learner.least_vote) / (1 - votes + tuning.learner.least_vote))
