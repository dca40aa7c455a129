"""The odds that a row is an incident, learned from verdicts by trees and a linear model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores, best_first, chance
from detection.ranking.assessment import Assessment
from detection.ranking.learning.encoding import Encoding, RuleHits
from detection.ranking.learning.forest import FOLDS, TreeEnsemble
from detection.ranking.learning.linear import LinearModel
from detection.ranking.learning.training_set import TrainingSet
from detection.ranking.picks import Feedback

SHORTLIST_ROWS, SCREENING_TREES = 40_000, 4
"""Among more rows, a few trees and the linear model choose so many for the whole learner to score."""
CHUNK_ROWS, CHUNK_CELLS = 32_768, 2_000_000


@dataclass(frozen=True)
class Learner:
    """It holds only arrays and names, and can score the rows of any later assessment with the same roles."""

    encoding: Encoding
    linear: LinearModel
    forest: TreeEnsemble

    @classmethod
    def fit(
        cls, assessment: Assessment, feedback: Feedback, sample: Keys, rule_hits: RuleHits, rng: np.random.Generator
    ) -> Self:
        """The `feedback` is of assessed rows, in their order, and confirms some. The `sample` is of unreviewed ones."""
        encoding = Encoding.fit(assessment, sample, assessment.positions(feedback.keys), feedback.confirmed, rule_hits)
        training = TrainingSet.of(encoding, assessment, feedback, sample, rule_hits)
        # A confirmed alert on the same entity is believed to matter, until verdicts say otherwise.
        linear = LinearModel.fit(training, encoding.is_confirmed_entity.astype(float), rng)
        stressed = training.stressing(chance(linear.log_odds(training.judged.T)))
        forest = TreeEnsemble.fit(
            stressed, linear.weights[: encoding.numbers], rng, in_folds=bool(assessment.roles.scores)
        )
        return cls(encoding, linear, forest)

    def log_odds(self, assessment: Assessment, rows: Keys, rule_hits: RuleHits) -> Scores:
        if len(rows) <= SHORTLIST_ROWS:
            return self._log_odds(assessment, rows, rule_hits, trees=slice(None))
        log_odds = self._log_odds(assessment, rows, rule_hits, trees=slice(SCREENING_TREES))
        shortlist = np.sort(best_first(log_odds, SHORTLIST_ROWS))
        log_odds[shortlist] = self._log_odds(assessment, rows[shortlist], rule_hits, trees=slice(None))
        return log_odds

    def held_out_evidence(self, assessment: Assessment, feedback: Feedback, sample: Keys, hits: RuleHits) -> Scores:
        """The log of each judged row's odds over an ordinary row's, by the trees that never saw its verdict.

        Trees leave verdicts out only where there are outside scores to weigh the learner against.
        """
        training = TrainingSet.of(self.encoding, assessment, feedback, sample, hits)
        ordinary = np.log(np.exp(self.forest.log_odds(training.unreviewed.T)).mean())
        evidence = np.zeros(len(feedback.keys))
        for fold in np.unique(training.kept % FOLDS):
            is_in_fold = training.kept % FOLDS == fold
            log_odds = self.forest.log_odds(training.judged[is_in_fold].T, slice(fold, None, FOLDS))
            evidence[training.kept[is_in_fold]] = log_odds - ordinary
        return evidence

    def credit(self, features: Matrix) -> Matrix:
        """About how much each feature added to each row's log odds."""
        return _blend(self.forest.credit(features), self.linear.credit(features))

    def _log_odds(self, assessment: Assessment, rows: Keys, rule_hits: RuleHits, trees: slice) -> Scores:
        log_odds, step = np.empty(len(rows)), min(CHUNK_CELLS // len(self.encoding.signals), CHUNK_ROWS)
        for start in range(0, len(rows), step):
            features = self.encoding.of(assessment, rows[start : start + step], rule_hits)
            by_forest = self.forest.log_odds(features, trees)
            log_odds[start : start + step] = _blend(by_forest, self.linear.log_odds(features))
        return log_odds


def _blend(by_forest: Matrix, by_linear_model: Matrix) -> Matrix:
    share = tuning.learner.linear_share
    return (1 - share) * by_forest + share * by_linear_model
