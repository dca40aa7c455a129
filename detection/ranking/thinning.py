"""A ranking's cost is bounded: from a very large pool it sees the likeliest rows and a random part of the others."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from detection.arrays import Keys, Mask, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.order import best_first
from detection.ranking.picks import Feedback, Pick, Selection
from detection.ranking.settings import RankingSettings
from detection.ranking.shelf import Shelf

WHOLE_UP_TO = 1_000_000
"""Eligible rows. A larger pool would take each re-ranking many seconds and gigabytes."""
NEWEST, ODDEST, RELATED, DRAWN = 200_000, 100_000, 50_000, 200_000
"""Rows seen of each sort. The oddest and the related are few, since the learner takes the pool for mostly ordinary."""


@dataclass(frozen=True)
class Thinned:
    assessment: Assessment
    eligible: Keys
    drawn: Keys
    """The eligible rows that were drawn at random. Each stands for `weight` rows of the whole pool."""
    weight: float = 1.0

    def for_whole_pool(self, selection: Selection) -> Selection:
        """A selection among these rows, with the audit probabilities and the counts that hold for the whole pool."""
        if not len(self.drawn):
            return selection
        weights = self._weights([choice.key for choice in selection.picks])
        picks = tuple(map(_standing_for, selection.picks, weights.tolist()))
        return replace(selection, picks=picks, pool_weights=self._weights(selection.pool_keys))

    def _weights(self, keys: Keys | list[int]) -> Scores:
        return np.where(among(keys, self.drawn), self.weight, 1.0)


def thin(
    shelf: Shelf, feedback: Feedback, settings: RankingSettings, *, eligible: Keys, needed: Keys, turn: tuple[int, int]
) -> Thinned:
    """The rows for one ranking, with the `needed` ones and those that have an outcome among them.

    Each `turn`, a day with its served slots, has its own draw, so that in time the learner sees every row.
    """
    # An episode or a group needs all of its rows.
    if len(eligible) <= WHOLE_UP_TO or shelf.roles.series or settings.group_by:
        return Thinned(shelf.whole, eligible, eligible[:0])
    rows = np.flatnonzero(among(shelf.keys, eligible))
    keys = shelf.keys[rows]
    is_certain = among(keys, needed)
    is_certain[-NEWEST:] = True
    is_certain[best_first(shelf.gather(_highest_surprise)[rows], ODDEST)] = True
    confirmed = shelf.take(feedback.keys[feedback.confirmed])
    is_certain[np.flatnonzero(shelf.gather(partial(_shares_an_entity, confirmed))[rows])[-RELATED:]] = True

    others, rng = keys[~is_certain], np.random.default_rng([settings.seed, *turn, len(keys)])
    drawn = np.sort(rng.choice(others, min(DRAWN, len(others)), replace=False, shuffle=False))
    seen = np.sort(np.r_[keys[is_certain], drawn])
    return Thinned(shelf.take(np.r_[seen, needed, feedback.keys]), seen, drawn, len(others) / max(len(drawn), 1))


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


def _standing_for(choice: Pick, rows: float) -> Pick:
    return replace(choice, audit_probability=choice.audit_probability and choice.audit_probability / rows)
