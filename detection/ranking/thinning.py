"""A ranking's cost is bounded: from a very large pool it sees the likeliest rows and a random part of the others."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from detection.arrays import Keys, Mask, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.order import best_first
from detection.ranking.picks import Feedback, Proxies
from detection.ranking.settings import RankingSettings
from detection.ranking.shelf import Shelf

WHOLE_UP_TO = 1_000_000
"""Eligible rows. A larger pool would take each re-ranking many seconds and gigabytes."""
NEWEST, ODDEST, RELATED, DRAWN = 200_000, 100_000, 50_000, 150_000
"""Rows seen of each sort. The oddest and the related are few, since the learner takes the pool for mostly ordinary."""
PROXIES = 50_000
"""Rows that speak for the unseen ones in audits and counts. More make the count above a score more exact."""


@dataclass(frozen=True)
class Thinned:
    assessment: Assessment
    eligible: Keys
    proxies: Proxies | None = None


def thin(
    shelf: Shelf, feedback: Feedback, settings: RankingSettings, *, eligible: Keys, needed: Keys, turn: tuple[int, int]
) -> Thinned:
    """The rows for one ranking, with the `needed` ones and those that have an outcome among them.

    Each `turn`, a day with its served slots, has its own draw, so that in time the learner sees every row.
    """
    # An episode or a group needs all of its rows.
    if len(eligible) <= WHOLE_UP_TO or shelf.roles.series or settings.group_by:
        return Thinned(shelf.whole, eligible)
    rows = np.flatnonzero(among(shelf.keys, eligible))
    keys = shelf.keys[rows]
    is_certain = among(keys, needed)
    is_certain[-NEWEST:] = True
    is_certain[best_first(shelf.gather(_highest_surprise)[rows], ODDEST)] = True
    confirmed = shelf.take(feedback.keys[feedback.confirmed])
    is_certain[np.flatnonzero(shelf.gather(partial(_shares_an_entity, confirmed))[rows])[-RELATED:]] = True

    others, rng = keys[~is_certain], np.random.default_rng([settings.seed, *turn, len(keys)])
    drawn = rng.choice(others, min(DRAWN + PROXIES, len(others)), replace=False)
    seen, proxies = np.sort(np.r_[keys[is_certain], drawn]), drawn[DRAWN:]
    return Thinned(
        shelf.take(np.r_[seen, needed, feedback.keys]),
        seen,
        Proxies(proxies, (len(others) - DRAWN) / len(proxies)) if len(proxies) else None,
    )


def _highest_surprise(batch: Assessment) -> Scores:
    highest = np.zeros(len(batch.views), np.float32)
    for _, surprises in batch.views.items():
        np.fmax(highest, surprises.to_numpy(), out=highest)
    return highest


def _shares_an_entity(confirmed: Assessment, batch: Assessment) -> Mask:
    shares = np.zeros(len(batch.rows), bool)
    for entity in batch.roles.entities if len(confirmed.rows) else ():
        shares |= batch.rows[entity].isin(confirmed.rows[entity].dropna().unique().tolist()).to_numpy()
    return shares
