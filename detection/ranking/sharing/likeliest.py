"""The method that goes by the scores."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from detection.arrays import Keys, Mask, best_first, chance
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.grouping.episodes import aftermath_penalties


def likeliest(candidates: Candidates, is_free: Mask, queued: Keys, count: int) -> Iterator[Choice]:
    places = np.flatnonzero(is_free)
    if candidates.context.assessment.roles.series:
        floor = candidates.context.state.floor or 0
        return takewhile(lambda choice: (choice.score or 0) >= floor, _spread_out(candidates, places, queued))
    return map(Choice, places[best_first(candidates.priorities[places], count)].tolist())


def _spread_out(candidates: Candidates, places: Keys, queued: Keys) -> Iterator[Choice]:
    """Episodes by their scores, each of which falls beside a queued episode as it does beside a served one."""
    context, rows, scores = candidates.context, candidates.rows[places], candidates.scores[places]
    penalties = aftermath_penalties(context, rows, context.served)
    log_odds = np.log(scores + 1e-300) - np.log1p(1e-15 - scores) + penalties
    penalties = np.maximum(penalties, aftermath_penalties(context, rows, candidates.rows[queued]))
    for _ in places:
        best = int((log_odds - penalties).argmax())
        yield Choice(int(places[best]), score=float(chance(log_odds[best] - penalties[best])))
        penalties = np.maximum(penalties, aftermath_penalties(context, rows, rows[[best]]))
        penalties[best] = np.inf
