"""The search for a first incident, or for one of a new kind: odd rows unlike everything that was looked at."""

from collections.abc import Iterator, Sequence

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores, best_first
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.learning.embedding import Embedding
from detection.ranking.scoring import ordinary_sample
from detection.ranking.sharing.repeats import Repeats
from detection.signals.space import squared_distances

REMEMBERED = 1_000
"""Only the newest so many served rows push others away. More is slower."""
ROWS_A_VIEW, DEPTH = 800, 16
"""Each view's shortlist has its best rows, and as many from a stretch so much deeper, in case a burst fills its top."""


def oddest(candidates: Candidates, is_free: Mask, queued: Keys, count: int) -> Iterator[Choice]:
    """Kinds of view take turns, more often for their finds, and each proposes its oddest row that repeats no other."""
    context, oddness, tuned = candidates.context, candidates.scoring.oddness, tuning.search
    free = np.flatnonzero(is_free)
    if not (oddness and len(free)):
        return
    places = free[_shortlist(oddness.surprises, candidates.rows[free])]
    judged, waiting = context.judged[-REMEMBERED:], np.r_[context.pending, candidates.rows[queued]][-REMEMBERED // 5 :]
    rows, own = candidates.rows[places], np.arange(len(places))
    embedding = Embedding.fit(context.assessment, ordinary_sample(context))
    repeats = Repeats(context, embedding, np.r_[rows, waiting], judged)
    for place in range(len(rows), len(rows) + len(waiting)):
        repeats.add(place)

    surprises, worth = oddness.at(rows), candidates.stakes[places]
    suspicion = oddness.chances(rows) * worth
    if len(judged):
        judged_points = embedding.points(context.assessment, judged)
        worth = worth * _novelty(repeats.points[:, own], judged_points, repeats.bursts[own] > 0)
        is_urgent = is_unprecedented(candidates, places) & bool(context.assessment.roles.time)
    else:
        is_urgent = _stand_out(surprises.max(axis=0), len(free) + candidates.unseen)

    by_chance = 1e-9 if len(judged) else np.log1p(len(free))
    found_by = context.feedback.picked_by[context.feedback.confirmed]
    rewards = 1 + tuned.reward * np.array([(found_by == kind.name).sum() for kind in oddness.kinds])
    turns = np.bincount(oddness.at(np.r_[judged, waiting]).argmax(axis=0), minlength=len(oddness.kinds))
    is_open, claims = np.ones(len(rows), bool), (surprises + 1e-3).astype(float)
    while is_open.any():
        discounts = repeats.discounts[own]
        is_due = is_open & is_urgent & ~repeats.is_told[own]
        weights = np.where(is_due if is_due.any() else is_open, discounts * worth, -1)
        bests = np.array([(claim * weights).argmax() for claim in claims])
        bids = surprises[np.arange(len(bests)), bests]
        # Until verdicts show what is worth finding, a view that sees less than chance would bring is held back.
        bids = bids * discounts[bests] * np.minimum(bids / by_chance, 1) ** 2
        view = int((bids * np.sqrt(rewards / (1 + turns))).argmax())

        # All rows of a burst are about as odd to the view that sees it, so the other views choose among them.
        is_beside = is_open & repeats.beside(bests[view])[own]
        chosen = int(np.where(is_beside, suspicion, -1).argmax() if is_beside.any() else bests[view])
        yield Choice(int(places[chosen]), oddness.kinds[view].name)
        turns[view] += 1
        is_open[chosen] = False
        repeats.add(chosen)


def is_unprecedented(candidates: Candidates, places: Keys) -> Mask:
    """Clearly odder, in some view, than chance would bring and than any row that was judged."""
    oddness = candidates.scoring.oddness
    assert oddness
    by_chance = np.log(max(len(candidates) + candidates.unseen, 1))
    bars = np.maximum(oddness.at(candidates.context.judged).max(axis=1), by_chance)
    return (oddness.at(candidates.rows[places]) > bars[:, None] + tuning.search.clear_lead / 2).any(axis=0)


def _shortlist(surprises: Sequence[Scores], rows: Keys) -> Keys:
    by_view = [best_first(view.take(rows), ROWS_A_VIEW * DEPTH) for view in surprises]
    return np.unique(np.concatenate([np.r_[best[:ROWS_A_VIEW], best[::DEPTH]] for best in by_view]))


def _novelty(points: Matrix, judged_points: Matrix, is_in_a_burst: Mask) -> Scores:
    """The distance to the nearest judged row. What verdicts on a burst say of its other rows is counted apart."""
    distances = np.sqrt(squared_distances(judged_points, points).min(axis=0)) + 0.01
    return np.where(is_in_a_burst, np.maximum(distances, np.median(distances)), distances)


def _stand_out(surprises: Scores, rows: int) -> Mask:
    """Those above the lowest clear gap. A long tail has no gap, and chance alone reaches the log of the rows."""
    rising, lead = np.sort(surprises), tuning.search.clear_lead
    above_gaps = rising[1:][(np.diff(rising) >= lead) & (rising[1:] > np.log(rows) + lead)]
    return surprises >= above_gaps.min(initial=np.inf)
