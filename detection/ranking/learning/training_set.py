"""What the learner is shown: the feedback, and unreviewed rows as pseudo-negatives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores
from detection.clock import DAY, whole_seconds
from detection.ranking.learning.encoding import Encoding
from detection.ranking.picks import Feedback


@dataclass(frozen=True)
class TrainingSample:
    rows: Matrix
    """One row for each example, as scikit-learn wants them."""
    targets: Scores
    weights: Scores
    odds: float
    """What a model's odds must be multiplied by, since the two outcomes were sampled at different rates."""


@dataclass(frozen=True)
class TrainingSet:
    judged: Matrix
    confirmed: Mask
    weights: Scores
    freshness: Scores
    unreviewed: Matrix

    @classmethod
    def of(cls, encoding: Encoding, judged: Keys, feedback: Feedback, times: pd.Series | None, sample: Keys) -> Self:
        tuned, confirmed = tuning.learner, feedback.confirmed
        seconds = np.zeros(len(judged)) if times is None else whole_seconds(times)[judged]
        by_age = np.argsort(seconds, kind="stable")
        newest = [by_age[side[by_age]][-tuned.remembered :] for side in (confirmed, ~confirmed)]
        kept = np.sort(np.concatenate(newest))
        # Not from the very newest, which may be a mistyped date.
        ages = (np.quantile(seconds, 0.95) - seconds[kept]).clip(min=0)
        freshness = np.maximum(0.5 ** (ages / (tuned.half_life_days * DAY)), tuned.least_freshness)

        unreviewed = encoding.at(sample)
        # A row on a confirmed entity is the last that should pass for ordinary.
        is_clear = ~(unreviewed[encoding.is_entity_share] > tuning.encoding.suspect_from).any(axis=0)
        if is_clear.mean() > 0.1:
            unreviewed = unreviewed[:, is_clear]
        rows = encoding.at(judged[kept]).T.copy()
        return cls(rows, confirmed[kept], feedback.weights[kept], freshness, unreviewed.T.copy())

    def draw(self, most: int, pseudo_negatives: int, weight: float, rng: np.random.Generator) -> TrainingSample:
        """About `most` of each outcome at most, the fresher the likelier, and so many unreviewed rows."""
        totals = np.bincount(self.confirmed, self.freshness, 2)
        rates = most / np.maximum(totals, most)
        chances = self.freshness * rates[self.confirmed.astype(int)]
        chances[self.confirmed] /= self.freshness[self.confirmed].max()
        drawn = np.flatnonzero(rng.random(len(chances)) < chances)
        others = rng.choice(len(self.unreviewed), min(pseudo_negatives, len(self.unreviewed)), replace=False)
        return TrainingSample(
            rows=np.vstack([self.judged[drawn], self.unreviewed[others]]),
            targets=np.r_[self.confirmed[drawn], np.zeros(len(others))],
            weights=np.r_[self.weights[drawn], np.full(len(others), weight)],
            odds=float(rates[0] / rates[1]),
        )
