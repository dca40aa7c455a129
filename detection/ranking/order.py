"""The tie rule: between equal scores, the earlier row comes first."""

import numpy as np

from detection.arrays import Keys, Scores


def best_first(scores: Scores, count: int) -> Keys:
    """The positions of the highest scores, without sorting the rest."""
    if not 0 < count < len(scores):
        return np.argsort(-scores, kind="stable")[:count]
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    chosen = np.r_[above, np.flatnonzero(scores == bar)[: count - len(above)]]
    return chosen[np.argsort(-scores[chosen], kind="stable")]
