"""Which slots of the learner's queue go to exploring."""

from detection import tuning
from detection.arrays import Scores


def exploring_turns(scores: Scores, slots: int, day: int, served: int) -> list[bool]:
    """Whether each next slot explores. The others take the rows with these scores in turn, while they last.

    Turns are counted over the days, so that a short queue gets its share too.
    """
    # When verdicts come during the first queue, its first find must not end the search for other kinds.
    is_starting = day == 1 and served > 0
    first, turns, ranked = (day - 1) * (served + slots) + served + 1, [], 0
    for turn in range(first, first + slots):
        is_dry = ranked < len(scores) and scores[ranked] < tuning.queue.dry_below
        if turn % (tuning.queue.explore_often if is_dry or is_starting else tuning.queue.explore_every) == 0:
            turns.append(True)
        elif ranked < len(scores):
            turns.append(False)
            ranked += 1
    return turns
