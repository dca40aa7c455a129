"""How a learner's queue is made up: which of its best rows it takes, and which slots go to exploring."""

import numpy as np

from detection.arrays import Keys, Matrix, Scores
from detection.features.space import squared_distances

VARIETY, ALIKE_SHARE = 1.5, 0.1
"""Log odds lost by the twin of a hopeless pick, and the share of candidates that count as alike."""
EXPLORE_EVERY = 80
"""One slot in so many looks for a new kind of incident, however well the known kinds pay. Each costs about a find."""
DRY_BELOW, EXPLORE_OFTEN = 0.05, 3
"""Where the learner's next row has less than this chance, exploring costs little, and takes one slot in so many."""


def exploring_turns(scores: Scores, slots: int, day: int, served: int) -> list[bool]:
    """Whether each next slot explores. The others take the rows with these scores in turn, while they last.

    Turns are counted over the days, so that a short queue gets its share too.
    """
    # When verdicts come during the first queue, its first find must not end the search for other kinds.
    is_starting = day == 1 and served > 0
    first, turns, ranked = (day - 1) * (served + slots) + served + 1, [], 0
    for turn in range(first, first + slots):
        is_dry = ranked < len(scores) and scores[ranked] < DRY_BELOW
        if turn % (EXPLORE_OFTEN if is_dry or is_starting else EXPLORE_EVERY) == 0:
            turns.append(True)
        elif ranked < len(scores):
            turns.append(False)
            ranked += 1
    return turns


def vary(scores: Scores, points: Matrix, count: int) -> Keys:
    """The best `count` of these candidates, but fewer of those whose verdict another one's would foretell.

    Doubtful look-alikes tend to be all wrong together, and then a whole queue has taught only one thing.
    """
    squares = squared_distances(points, points)
    likeness = np.exp(-squares / (np.quantile(squares, ALIKE_SHARE) + 1e-9))
    merits, losses, chosen = np.log(scores / (1 - scores + 1e-9) + 1e-300), np.zeros(len(scores)), []
    for _ in range(min(count, len(scores))):
        chosen.append(best := int((merits - losses).argmax()))
        losses = np.maximum(losses, VARIETY * (1 - scores[best]) * likeness[best])
        merits[best] = -np.inf
    return np.sort(np.array(chosen, np.int64))
