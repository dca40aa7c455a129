"""Fill a queue: first what a lead put ahead, then what the methods propose in their turns, with audits at random."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from detection.arrays import Keys, Mask, among, best_first
from detection.ranking.audit import draw_audits
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.picks import Slot
from detection.ranking.sharing.likeliest import likeliest
from detection.ranking.sharing.repeats import repeats_a_text
from detection.ranking.sharing.shares import Method, shares_of

SEARCHED_SLOTS = 500
"""Each searched slot costs a pass over many rows, so a longer queue goes on in the order of the scores."""
SORTED_ROUND = 10
"""A first queue is put in the order of its scores so many slots at a time, so that a short one begins a long one."""

_GOLDEN_RATIO = (np.sqrt(5) - 1) / 2
"""Any run of its multiples, less their whole parts, spreads evenly from 0 to 1. So turns need no memory or luck."""


def share_out(candidates: Candidates, slots: int) -> list[Choice]:
    context, state = candidates.context, candidates.context.state
    leading = _leading(candidates, slots)
    contested = max(slots - len(leading) - state.audits, 0)
    is_first_search = not (candidates.scoring.source or context.assessment.roles.series or len(context.judged))
    if is_first_search and not state.served:
        whole_rounds = -(-contested // SORTED_ROUND) * SORTED_ROUND
        choices = _sorted_by_round(candidates, _in_turns(candidates, whole_rounds, leading))[:contested]
    else:
        choices = _in_turns(candidates, contested, leading)

    rng = np.random.default_rng([context.settings.seed, state.day, state.served])
    room = slots - len(leading) - len(choices)
    for audit in _audits(candidates, min(state.audits, room), leading + choices, rng):
        choices.insert(int(rng.integers(len(choices) + 1)), audit)
    return leading + choices


def _leading(candidates: Candidates, slots: int) -> list[Choice]:
    """Urgent rules' hits, urgent scores, the watchlist, and silences where no score would bring them forward."""
    state = candidates.context.state
    watched = candidates.holding(np.asarray(state.watchlist, np.int64))
    choices: list[Choice] = []

    def lead(places: Keys, up_to: int, *, is_urgent: bool) -> None:
        places = places[~among(places, _places(choices))]
        for place in places[best_first(candidates.scores[places], max(up_to - len(choices), 0))].tolist():
            choices.append(Choice(place, slot=Slot.WATCHLIST if place in watched else Slot.RANKED, is_urgent=is_urgent))

    lead(candidates.holding(np.asarray(state.urgent, np.int64)), slots, is_urgent=True)
    lead(candidates.with_urgent_scores(), slots - state.audits, is_urgent=True)
    lead(watched, slots, is_urgent=False)
    if not (candidates.scoring.source or candidates.context.assessment.roles.series):
        silent = candidates.silent
        lead(silent[candidates.scores[silent] >= (state.floor or 0)], slots - state.audits, is_urgent=False)
    return choices


def _in_turns(candidates: Candidates, slots: int, leading: list[Choice]) -> list[Choice]:
    """Each method proposes for its own turns, knowing what those before it took. The likeliest fill any left over."""
    state, shares = candidates.context.state, shares_of(candidates, slots)
    earlier_turns = (state.day - 1) * (state.served + slots) + state.served
    turns = whose_turns(shares, earlier_turns + 1, slots)
    is_above_floor = candidates.scores >= (state.floor or 0)
    taken = list(leading)

    def propose(method: Method, count: int) -> Iterator[Choice]:
        # Beside a ranking that is believed, searching is a cost that the floor must not cut.
        explores = method is not likeliest and shares[likeliest] > 0
        is_free: Mask = candidates.may_be_ranked & (explores | is_above_floor)
        is_free[_places(taken)] = False
        choices = list(islice(method(candidates, is_free, _places(taken), count), count))
        taken.extend(choices)
        return (replace(choice, slot=Slot.EXPLORING) if explores else choice for choice in choices)

    proposed = {method: propose(method, turns.count(method)) for method in shares}
    left_over = slots - (len(taken) - len(leading))
    proposed[likeliest] = ranked = chain(proposed[likeliest], propose(likeliest, left_over))
    choices = (next(proposed[method], None) or next(ranked, None) for method in turns)
    return [choice for choice in choices if choice]


def whose_turns(shares: dict[Method, float], first: int, count: int) -> list[Method]:
    """Evenly spread by their shares. Turns are numbered over the days, so that short queues are shared fairly too."""
    points = 1 - np.arange(first, first + min(count, SEARCHED_SLOTS)) * _GOLDEN_RATIO % 1
    owners = np.searchsorted(np.cumsum(list(shares.values()))[:-1], points)
    return [list(shares)[owner] for owner in owners] + [likeliest] * (count - len(owners))


def _sorted_by_round(candidates: Candidates, choices: list[Choice]) -> list[Choice]:
    places = _places(choices)
    is_repeat = repeats_a_text(candidates.context.assessment, candidates.rows[places])
    rounds = np.arange(len(places)) // SORTED_ROUND
    return [choices[index] for index in np.lexsort((places, -candidates.priorities[places], is_repeat, rounds))]


def _audits(candidates: Candidates, count: int, taken: list[Choice], rng: np.random.Generator) -> Iterator[Choice]:
    rest = np.delete(np.arange(len(candidates)), _places(taken))
    weights = None if candidates.weights is None else candidates.weights[rest]
    sample = draw_audits(candidates.scores[rest], count, rng, weights)
    for place, probability in zip(rest[sample.positions].tolist(), sample.probabilities.tolist(), strict=True):
        yield Choice(place, slot=Slot.AUDIT, audit_probability=probability)


def _places(choices: list[Choice]) -> Keys:
    return np.array([choice.place for choice in choices], np.int64)
