"""What verdicts on the same entity or category say about a row."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, codes_of
from detection.clock import DAY, seconds_of
from detection.signals.signal import SignalKind

CONFIRMED = SignalKind("confirmed before")
REJECTED = SignalKind("rejected before")

_FADED = 600
"""Beyond this many fadings the exponential would underflow."""


def verdict_shares(labels: pd.Series, times: pd.Series | None, judged: Keys, confirmed: Mask) -> Matrix:
    """Two lines: for each row, the share of verdicts on its label that confirmed, and the share that rejected.

    Both are shrunk toward 0 by one verdict's weight. A judged row sees only the verdicts on earlier rows, as a new row
    would: given all but its own, a learner could work out its own.
    """
    codes = codes_of(labels)
    moments = np.zeros(len(labels)) if times is None else seconds_of(times) / (tuning.encoding.fading_days * DAY)
    own_codes, own_moments = codes[judged], moments[judged]
    latest = np.full(codes.max() + 1, own_moments.min())
    np.maximum.at(latest, own_codes, own_moments)
    weights = np.exp(-np.abs(moments - latest[codes]).clip(max=_FADED))
    cast = np.array([confirmed, ~confirmed]) * weights[judged] * (own_codes > 0)
    votes = np.array([np.bincount(own_codes, side, len(latest))[codes] * weights for side in cast])
    order = np.argsort(own_moments, kind="stable")
    so_far = pd.DataFrame(cast.T[order], order).groupby(own_codes[order]).cumsum().sort_index().to_numpy().T
    votes[:, judged] = (so_far - cast).clip(min=0) / weights[judged]
    return (votes / (votes.sum(axis=0) + 1)).astype(np.float32)
