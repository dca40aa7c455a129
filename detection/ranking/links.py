"""What verdicts on the same entity or category say about a row."""

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Scores
from detection.features.clock import DAY, seconds_of
from detection.features.scene import codes_of

FADING = 14 * DAY
"""A verdict's say falls by e over so long. Longer remembers a bad actor; shorter forgives a card that was replaced."""
_FADED = 600
"""Beyond this many fadings the exponential would underflow."""


class Link:
    """For one column, the share of verdicts on a row's value that were confirmed, and the share rejected.

    A judged row sees only the verdicts on earlier rows, as a new row would. All but its own would give its own away.
    """

    def __init__(self, labels: pd.Series, times: pd.Series | None, judged: Keys, confirmed: Mask) -> None:
        self._codes, self._judged = codes_of(labels), judged
        self._times = np.zeros(len(labels)) if times is None else seconds_of(times) / FADING
        codes, times_judged, size = self._codes[judged], self._times[judged], self._codes.max() + 1
        self._latest = np.full(size, times_judged.min())
        np.maximum.at(self._latest, codes, times_judged)
        weights = np.exp((times_judged - self._latest[codes]).clip(min=-_FADED))
        votes = np.array([confirmed, ~confirmed]) * weights * (codes > 0)
        self._totals = np.array([np.bincount(codes, side, size) for side in votes])
        order = np.argsort(times_judged, kind="stable")
        so_far = pd.DataFrame(votes.T[order], order).groupby(codes[order]).cumsum().sort_index().to_numpy().T
        self._others = (so_far - votes).clip(min=0) / weights

    def shares(self, positions: Keys) -> tuple[Scores, Scores]:
        """Both are shrunk toward 0 by one verdict's weight."""
        codes = self._codes[positions]
        votes = self._totals[:, codes] * np.exp(-np.abs(self._times[positions] - self._latest[codes]).clip(max=_FADED))
        own = np.flatnonzero(np.isin(positions, self._judged))
        votes[:, own] = self._others[:, np.searchsorted(self._judged, positions[own])]
        confirmed, rejected = votes / (votes.sum(axis=0) + 1)
        return confirmed, rejected
