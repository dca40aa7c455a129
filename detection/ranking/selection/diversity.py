"""Spreading a queue's doubtful picks over rows that differ."""

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores
from detection.signals.space import squared_distances


def diversify(scores: Scores, stakes: Scores, points: Matrix, count: int) -> Keys:
    """The best `count` of these candidates, but fewer of those whose verdict another one's would foretell.

    Doubtful look-alikes tend to be all wrong together, and then a whole queue has taught only one thing.
    """
    squares = squared_distances(points, points)
    likeness = np.exp(-squares / (np.quantile(squares, tuning.queue.alike_share) + 1e-9))
    # Among equal stakes the odds tell likely rows apart better. Otherwise what counts is the expected value.
    merits = np.log((scores * stakes if np.ptp(stakes) else scores / (1 - scores + 1e-9)) + 1e-300)
    penalties, chosen = np.zeros(len(scores)), []
    for _ in range(min(count, len(scores))):
        best = int((merits - penalties).argmax())
        chosen.append(best)
        merits[best] = -np.inf
        penalties = np.maximum(penalties, tuning.queue.diversity * (1 - scores[best]) * likeness[best])
    return np.sort(np.array(chosen, np.int64))
