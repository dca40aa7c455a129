"""Methods of choosing compete for a queue's slots by their record: how their own picks were judged."""

from collections.abc import Callable, Iterator

import numpy as np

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
LONE_TEXTS = 1 / 2
"""Of the search in prose, from when its oddest texts were rejected until the first find."""

Method = Callable[[Candidates, Mask, Keys, int], Iterator[Choice]]
"""Proposes free candidates, best first. It is told the places already queued, and how many it is asked for."""


def shares_of(candidates: Candidates, slots: int) -> dict[Method, float]:
    """They add up to 1, and `likeliest` comes first. To add a method, give it a share here."""
    context, scoring = candidates.context, candidates.scoring
    if not _may_search(candidates):
        return {likeliest: 1}

    searching, covering = shares_by_record(context.feedback, is_outside_believed=scoring.trust is not None)
    if not scoring.source:
        searching = 1
    elif context.state.day == 1 and context.state.served and not scoring.trust:
        searching = max(searching, FIRST_QUEUE_SEARCHING)
    if context.prose_columns and covering and not scoring.source:
        covering = LONE_TEXTS
    for_views = max(searching * (1 - covering), _unprecedented_share(candidates, slots))
    searching = max(searching, for_views)
    unreviewed = loneliest_texts if context.prose_columns else least_reviewed
    return {likeliest: 1 - searching, oddest: for_views, unreviewed: searching - for_views}


def shares_by_record(feedback: Feedback, *, is_outside_believed: bool = False) -> tuple[float, float]:
    """The share of the slots that search, and the share of those that go where no review has been."""
    tuned, in_order = tuning.shares, feedback.at(np.argsort(feedback.times, kind="stable"))
    sources, confirmed = in_order.picked_by, in_order.confirmed
    by_score, by_coverage = np.isin(sources, [LEARNER, OUTSIDE.name]), sources == COVERAGE
    by_view = ~by_score & ~by_coverage & (sources != "")

    # Each further confirmation makes it less likely that the learner has only a mistake to go by.
    finds = confirmed.sum() + tuned.finds_to_trust * is_outside_believed
    scored = _hit_rate(confirmed[by_score], finds / (finds + tuned.finds_to_trust), tuned.finds_to_trust)
    views = _hit_rate(confirmed[by_view], tuned.search_hit_rate, tuned.half_life / 2)
    coverage = _hit_rate(confirmed[by_coverage], tuned.search_hit_rate / 2, tuned.half_life / 2)

    covering = coverage / (coverage + views) if (sources != "").any() else 0
    # The search has used up its best rows, so it is not expected to keep a good record.
    searched = min(covering * coverage + (1 - covering) * views, tuned.best_search)
    searching = 1 / (1 + (scored / searched) ** tuned.greed)
    return float(np.clip(searching, tuned.least_searching, tuned.most_searching)), covering


def _hit_rate(confirmed: Mask, prior: float, prior_picks: float) -> float:
    """Of picks in the order of their verdicts. The latest count most."""
    weights = 0.5 ** (np.arange(len(confirmed))[::-1] / tuning.shares.half_life)
    return float((weights @ confirmed + prior * prior_picks) / (weights.sum() + prior_picks)) + 1e-9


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
