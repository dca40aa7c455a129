"""What verdicts on the same entity or category say about a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Mask, Matrix, Scores, codes_of
from detection.signals.signal import SignalKind

CONFIRMED = SignalKind("confirmed before")
REJECTED = SignalKind("rejected before")

_FADED = 600
"""Beyond this many fadings the exponential would underflow."""


@dataclass(frozen=True)
class LabelVerdicts:
    """For each judged label of one column. Verdicts fade, and `moments` are times in units of that fading."""

    labels: np.ndarray
    latest: Scores
    """The moment of its newest judged row."""
    votes: Matrix
    """Its confirmations and its rejections, as of that moment."""
    shrinkage: Scores
    """More for a common label: a few verdicts say much about a card, and little about a browser."""

    @classmethod
    def fit(cls, judged: pd.Series, moments: Scores, confirmed: Mask, reference: pd.Series) -> Self:
        is_filled = judged.notna().to_numpy()
        codes, labels = pd.factorize(judged[is_filled])
        moments, confirmed, labels = moments[is_filled], confirmed[is_filled], np.asarray(labels, object)
        latest = np.full(len(labels), -np.inf)
        np.maximum.at(latest, codes, moments)
        weights = _fading(moments, latest[codes])
        votes = np.array([np.bincount(codes, weights * side, len(labels)) for side in (confirmed, ~confirmed)], float)
        counts = reference.astype(object).value_counts().reindex(labels, fill_value=0).to_numpy()
        commonness = np.maximum(counts - 1, 0) / max(len(reference), 1)
        return cls(labels, latest, votes, 1 + tuning.learner.common_label_verdicts * commonness)

    def shares(self, labels: pd.Series, moments: Scores) -> Matrix:
        """For each row, the share of the verdicts on its label that confirmed, and the share that rejected."""
        rows, known = self._look_up(labels)
        votes = self.votes[:, known] * _fading(moments[rows], self.latest[known])
        return self._as_shares(votes, rows, known, len(labels))

    def earlier_shares(self, judged: pd.Series, moments: Scores, confirmed: Mask) -> Matrix:
        """A judged row sees only the verdicts on earlier ones, or its shares would give its own away."""
        rows, known = self._look_up(judged)
        order = np.argsort(moments[rows], kind="stable")
        rows, known = rows[order], known[order]
        weights = _fading(moments[rows], self.latest[known])
        cast = np.array([confirmed[rows], ~confirmed[rows]]) * weights
        so_far = pd.DataFrame(cast.T).groupby(known).cumsum().to_numpy().T
        return self._as_shares((so_far - cast).clip(min=0) / weights, rows, known, len(judged))

    def _look_up(self, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose label was judged, and where each label stands."""
        codes = labels.cat.categories.get_indexer(self.labels) + 1
        places = np.full(len(labels.cat.categories) + 1, -1, np.int32)
        places[codes[codes > 0]] = np.flatnonzero(codes > 0)
        known = places[codes_of(labels)]
        return np.flatnonzero(known >= 0), known[known >= 0]

    def _as_shares(self, votes: Matrix, rows: np.ndarray, known: np.ndarray, count: int) -> Matrix:
        shares = np.zeros((2, count), np.float32)
        shares[:, rows] = votes / (votes.sum(axis=0) + self.shrinkage[known])
        return shares


def _fading(moments: Scores, latest: Scores) -> Scores:
    return np.exp(-np.abs(moments - latest).clip(max=_FADED))
