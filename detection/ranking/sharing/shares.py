"""Methods of choosing compete for a queue's slots by their record: how their own picks were judged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.picks import LEARNER, Feedback
from detection.ranking.sharing.coverage import COVERAGE, least_reviewed
from detection.ranking.sharing.likeliest import likeliest
from detection.ranking.sharing.lone_texts import loneliest_texts
from detection.ranking.sharing.search import is_unprecedented, oddest
from detection.signals.signal import OUTSIDE

FIRST_QUEUE_SEARCHING = 1 / 3
"""When verdicts come during the first queue, its first find must not end the search for other kinds."""

Method = Callable[[Candidates, Mask, Keys, int], Iterator[Choice]]
"""Proposes free candidates, best first. It is told the places already queued, and how many it is asked for.

It names itself as the source of its choices, and finds its record under that name.
"""


@dataclass(frozen=True)
class Bid:
    method: Method
    hit_rate: float
    """What it expects of its next picks. With 0 it gets only its reserve."""
    reserve: float = 0
    """A share of the slots that it gets whatever its record. All reserves together are at most 1."""


def shares_of(candidates: Candidates, slots: int) -> dict[Method, float]:
    """They add up to 1, and `likeliest` comes first. To add a method, list its bid here."""
    if not _may_search(candidates):
        return {likeliest: 1}
    bids = [_scores_bid(candidates), _views_bid(candidates, slots), _unreviewed_bid(candidates)]
    contested = 1 - sum(bid.reserve for bid in bids)
    weights = np.array([bid.hit_rate for bid in bids]) ** tuning.shares.greed
    won = contested * weights / weights.sum()
    return {bid.method: bid.reserve + float(share) for bid, share in zip(bids, won, strict=True)}


def _hit_rate(feedback: Feedback, sources: Sequence[str], prior: float, prior_picks: float) -> float:
    """Of the picks from these sources, as if so many more had hit at the `prior` rate. The latest count most."""
    own = feedback.at(np.isin(feedback.picked_by, sources))
    # A day's verdicts have one time, and their order is only that of the rows.
    newest_first = pd.Series(own.confirmed, -own.times).groupby(level=0).transform("mean").sort_index().to_numpy()
    weights = 0.5 ** (np.arange(len(newest_first)) / tuning.shares.half_life)
    return float((weights @ newest_first + prior * prior_picks) / (weights.sum() + prior_picks))


def _scores_bid(candidates: Candidates) -> Bid:
    tuned, feedback, scoring = tuning.shares, candidates.context.feedback, candidates.scoring
    if not scoring.source:
        return Bid(likeliest, 0)
    # Each further confirmation makes it less likely that the learner has only a mistake to go by.
    finds = feedback.confirmed.sum() + (tuned.finds_to_trust if scoring.trust else 0)
    prior = finds / (finds + tuned.finds_to_trust)
    rate = _hit_rate(feedback, [LEARNER, OUTSIDE.name], prior, tuned.finds_to_trust)
    return Bid(likeliest, rate, reserve=1 - tuned.most_searching)


def _views_bid(candidates: Candidates, slots: int) -> Bid:
    tuned, state, scoring = tuning.shares, candidates.context.state, candidates.scoring
    assert scoring.oddness
    reserve = max(tuned.least_searching, _unprecedented_share(candidates, slots))
    if state.day == 1 and state.served and not scoring.trust:
        reserve = max(reserve, FIRST_QUEUE_SEARCHING)
    views = [kind.name for kind in scoring.oddness.kinds]
    return Bid(oddest, _search_rate(candidates.context.feedback, views, tuned.search_hit_rate), reserve)


def _unreviewed_bid(candidates: Candidates) -> Bid:
    feedback, prior = candidates.context.feedback, tuning.shares.search_hit_rate
    method, prior = (loneliest_texts, prior) if candidates.context.prose_columns else (least_reviewed, prior / 2)
    # The oddest rows have the first queue to themselves.
    has_reviews = (feedback.picked_by != "").any()
    return Bid(method, _search_rate(feedback, [COVERAGE], prior) if has_reviews else 0)


def _search_rate(feedback: Feedback, sources: Sequence[str], prior: float) -> float:
    return min(_hit_rate(feedback, sources, prior, tuning.shares.half_life / 2), tuning.shares.best_search)


def _may_search(candidates: Candidates) -> bool:
    context, scoring = candidates.context, candidates.scoring
    # A series, and an outside score that is the whole ranking, have only their scores to go by.
    if not scoring.oddness:
        return False
    if scoring.source:
        return not context.state.is_final
    # A lone view has nothing to hedge with, and whoever chose it wants its order.
    return len(scoring.oddness.kinds) > 1 or len(context.judged) > 0


def _unprecedented_share(candidates: Candidates, slots: int) -> float:
    """No record speaks against new rows that are odder than any judged, but likely incidents keep their slots."""
    tuned, context = tuning.shares, candidates.context
    if not (context.assessment.roles.time and len(context.judged) and slots):
        return 0
    wanted = is_unprecedented(candidates, np.flatnonzero(candidates.may_be_ranked)).sum() / slots
    spare = 1 - (candidates.scores >= tuned.best_search).sum() / slots
    return float(min(wanted, np.clip(spare, tuned.unprecedented, tuned.most_searching)))
