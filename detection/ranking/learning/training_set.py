"""What the learner is shown: the feedback, and unreviewed rows that are presumed ordinary."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores
from detection.clock import DAY, whole_seconds
from detection.ranking.assessment import Assessment
from detection.ranking.learning.encoding import Encoding, RuleHits
from detection.ranking.picks import Feedback

REMEMBERED = 20_000
"""Of each outcome, only the newest so many are read. That bounds the cost of a long history."""
LEAST_FRESHNESS = 0.05
"""An old pattern is never quite lost."""


@dataclass(frozen=True)
class Examples:
    rows: Matrix
    """One row for each example, as scikit-learn wants them."""
    targets: Scores
    weights: Scores
    odds: float
    """What a model's odds must be multiplied by, since the two outcomes were sampled at different rates."""


@dataclass(frozen=True)
class TrainingSet:
    judged: Matrix
    kept: Keys
    """Where each of those rows stands in the feedback."""
    confirmed: Mask
    weights: Scores
    freshness: Scores
    unreviewed: Matrix
    emphasis: Scores | float = 1.0
    """How much likelier each judged row is to be drawn where not all can be. It then weighs so much less."""

    @classmethod
    def of(cls, encoding: Encoding, assessment: Assessment, feedback: Feedback, sample: Keys, hits: RuleHits) -> Self:
        judged, confirmed, time = assessment.positions(feedback.keys), feedback.confirmed, assessment.roles.time
        seconds = whole_seconds(assessment.rows[time].iloc[judged]) if time else np.zeros(len(judged))
        by_age = np.argsort(seconds, kind="stable")
        kept = np.sort(np.concatenate([by_age[side[by_age]][-REMEMBERED:] for side in (confirmed, ~confirmed)]))
        # Not from the very newest, which may be a mistyped date.
        ages = (np.quantile(seconds, 0.95) - seconds[kept]).clip(min=0)
        freshness = np.maximum(0.5 ** (ages / (tuning.learner.half_life_days * DAY)), LEAST_FRESHNESS)

        unreviewed = encoding.of(assessment, sample, hits)
        rows = encoding.of_judged(assessment, judged, confirmed, kept, hits).T.copy()
        return cls(rows, kept, confirmed[kept], feedback.weights[kept], freshness, unreviewed.T.copy())

    def stressing(self, chances: Scores) -> Self:
        """With half of the draws of rejected rows going to those that a simple model takes for incidents."""
        if self.confirmed.all():
            return self
        emphasis = (1 + chances / (chances[~self.confirmed].mean() + 1e-12)) / 2
        return replace(self, emphasis=np.where(self.confirmed, 1, emphasis))

    def draw(
        self, most: int, presumed: int, weight: float, rng: np.random.Generator, allowed: Mask | bool = True
    ) -> Examples:
        """About `most` of each outcome at most, the fresher the likelier, and `presumed` unreviewed rows."""
        rates = most / np.bincount(self.confirmed, self.freshness, 2).clip(min=1e-9)
        own_rates = rates[self.confirmed.astype(int)]
        stressed = np.minimum(own_rates * self.emphasis, 1)
        chances = self.freshness * stressed
        chances[self.confirmed] /= self.freshness[self.confirmed].max()
        drawn = np.flatnonzero((rng.random(len(chances)) < chances) & allowed)
        weights = self.weights[drawn] * np.minimum(own_rates[drawn], 1) / stressed[drawn]
        others = rng.choice(len(self.unreviewed), min(presumed, len(self.unreviewed)), replace=False)
        return Examples(
            rows=np.vstack([self.judged[drawn], self.unreviewed[others]]),
            targets=np.r_[self.confirmed[drawn], np.zeros(len(others))],
            weights=np.r_[weights, np.full(len(others), weight)],
            odds=float(min(rates[0], 1) / min(rates[1], 1)),
        )
