"""What verdicts on the same entity or category say about a row."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores, codes_of
from detection.clock import DAY, whole_seconds
from detection.signals.signal import SignalKind

CONFIRMED = SignalKind("confirmed before")
REJECTED = SignalKind("rejected before")

_FADED = 600
"""Beyond this many fadings the exponential would underflow."""


def verdict_shares(
    labels: pd.Series, reference: pd.Series, times: pd.Series | None, judged: Keys, confirmed: Mask
) -> Matrix:
    """Two lines: for each row, the share of verdicts on its label that confirmed, and the share that rejected.

    Both are shrunk toward 0, the more so for a common label: a few verdicts say much about a card, and little about
    a browser. A judged row sees only the verdicts on earlier rows, as a new row would: given all but its own, a learner
    could work out its own.
    """
    codes = codes_of(labels)
    moments = np.zeros(len(labels)) if times is None else whole_seconds(times) / (tuning.encoding.fading_days * DAY)
    own_codes, own_moments = codes[judged], moments[judged]
    latest = np.full(codes.max() + 1, own_moments.min())
    np.maximum.at(latest, own_codes, own_moments)
    weights = np.exp(-np.abs(moments - latest[codes]).clip(max=_FADED))
    cast = np.array([confirmed, ~confirmed]) * weights[judged] * (own_codes > 0)
    votes = np.array([np.bincount(own_codes, side, len(latest))[codes] * weights for side in cast])
    order = np.argsort(own_moments, kind="stable")
    so_far = pd.DataFrame(cast.T[order], order).groupby(own_codes[order]).cumsum().sort_index().to_numpy().T
    votes[:, judged] = (so_far - cast).clip(min=0) / weights[judged]
    shrinkage = 1 + tuning.encoding.common_label_shrinkage * _commonness(labels, reference)
    return (votes / (votes.sum(axis=0) + shrinkage[codes])).astype(np.float32)


def _commonness(labels: pd.Series, reference: pd.Series) -> Scores:
    """For each code of the labels, the share of the reference rows that repeat it."""
    counts = reference.astype(object).value_counts().reindex(labels.cat.categories, fill_value=0).to_numpy()
    return np.r_[0, np.maximum(counts - 1, 0)] / max(len(reference), 1)
