"""What the learner is shown: the verdicts, and unreviewed rows that stand in for ordinary ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Matrix, Scores
from detection.features.clock import DAY, seconds_of
from detection.ranking.encoding import Encoding

REMEMBERED = 20_000
"""Of each outcome, only the newest so many are read. That bounds the cost of a long history."""
HALF_LIFE, FAINTEST = 45 * DAY, 0.05
"""An old verdict is drawn less often, so that the learner follows drift, but an old pattern is never quite lost."""


@dataclass(frozen=True)
class Draw:
    rows: Matrix
    """One row for each example, as scikit-learn wants them."""
    targets: Scores
    weights: Scores
    odds: float
    """What a model's odds must be multiplied by, since the two outcomes were thinned at different rates."""


@dataclass(frozen=True)
class Lessons:
    judged: Matrix
    confirmed: Mask
    freshness: Scores
    unreviewed: Matrix

    @classmethod
    def of(cls, encoding: Encoding, judged: Keys, confirmed: Mask, times: pd.Series | None, unreviewed: Keys) -> Self:
        seconds = np.zeros(len(judged)) if times is None else seconds_of(times)[judged]
        by_age = np.argsort(seconds, kind="stable")
        kept = np.sort(np.concatenate([by_age[side[by_age]][-REMEMBERED:] for side in (confirmed, ~confirmed)]))
        # Not the very newest, which may be a mistyped date.
        age = (np.quantile(seconds, 0.95) - seconds[kept]).clip(min=0)
        freshness = np.maximum(0.5 ** (age / HALF_LIFE), FAINTEST)
        others = encoding.at(unreviewed)
        # A row on a confirmed entity is the last that should pass for ordinary.
        is_clear = ~(others[encoding.is_entity_link] > 0).any(axis=0)
        others = others[:, is_clear] if is_clear.mean() > 0.1 else others
        return cls(encoding.at(judged[kept]).T.copy(), confirmed[kept], freshness, others.T.copy())

    def draw(self, most: int, stand_ins: int, weight: float, rng: np.random.Generator) -> Draw:
        """About `most` of each outcome at most, the fresher the likelier, and `stand_ins` unreviewed rows."""
        totals = np.bincount(self.confirmed, self.freshness, 2)
        rates = most / np.maximum(totals, most)
        chances = self.freshness * rates[self.confirmed.astype(int)]
        chances[self.confirmed] /= self.freshness[self.confirmed].max()
        drawn = np.flatnonzero(rng.random(len(chances)) < chances)
        others = rng.choice(len(self.unreviewed), min(stand_ins, len(self.unreviewed)), replace=False)
        return Draw(
            rows=np.vstack([self.judged[drawn], self.unreviewed[others]]),
            targets=np.r_[self.confirmed[drawn], np.zeros(len(others))],
            weights=np.r_[np.ones(len(drawn)), np.full(len(others), weight)],
            odds=float(rates[0] / rates[1]),
        )
