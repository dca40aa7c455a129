"""The candidates of a table or of events: a hedged search until something is confirmed, and then a learner."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from detection.arrays import Keys, Mask, Scores, among
from detection.features.kinds import Kind
from detection.ranking.encoding import Encoding, Places
from detection.ranking.groups import Groups
from detection.ranking.learning.lessons import Lessons
from detection.ranking.learning.turns import exploring_turns, vary
from detection.ranking.oddness import Oddness
from detection.ranking.order import best_first
from detection.ranking.picks import Pick, Slot
from detection.ranking.pool import Pool, Situation
from detection.ranking.reasons.explainer import LEARNER, Explainer
from detection.ranking.search import Search

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

SAMPLE_ROWS = 2_000
"""Unreviewed rows that set the features' scales, and stand in for ordinary rows."""
HEDGED_SLOTS = 500
"""Each searched slot costs a pass over the candidates, so a longer queue goes on in the order of the scores."""
CHOICE, MOST_CHOICE = 15, 1_500
"""The learner varies its queue among so many rows for each slot, and so many in all."""


class RecordPool(Pool):
    def __init__(self, situation: Situation) -> None:
        self._situation, self._assessment = situation, situation.assessment
        assessment, settings, rows = situation.assessment, situation.settings, situation.open
        self._judged = assessment.positions(situation.feedback.keys)
        self._rng = np.random.default_rng([settings.seed, situation.day])
        self._sample = np.sort(self._rng.choice(rows, min(len(rows), SAMPLE_ROWS), replace=False))
        self._times = assessment.rows[assessment.roles.time] if assessment.roles.time else None
        self._oddness = Oddness.of(assessment.views)
        self._outside = assessment.roles.score if settings.outside_score_only else None
        self._learner = (
            self._learn() if situation.feedback.confirmed.any() and len(rows) and not self._outside else None
        )
        self._rows, self.scores, self._groups = rows, self._score(rows), None
        if settings.group_by in assessment.roles.entities and len(rows):
            times = None if self._times is None else self._times.iloc[rows]
            self._groups = Groups(assessment.rows[settings.group_by].iloc[rows], times, self.scores)
            self._rows, self.scores = rows[self._groups.leaders], self.scores[self._groups.leaders]
        self.keys, proxies = assessment.keys[self._rows], situation.proxies
        self._is_proxy = among(self.keys, proxies.keys if proxies else ())
        self.weights = np.where(self._is_proxy, proxies.rows_each, 1.0) if proxies else None

    def places_of(self, keys: Keys) -> Keys:
        rows = np.flatnonzero(among(self._assessment.keys[self._situation.open], keys))
        return self._groups.places_of(rows) if self._groups else rows

    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        is_free = ~self._is_proxy
        is_free[served] = False
        may_rank = is_free & (self.scores >= (floor or 0))
        if self._learner:
            return self._learned_queue(count, is_free, may_rank, served)
        # A lone view has nothing to hedge with, and whoever chose it wants its order.
        is_plain = self._outside or (len(self._oddness.kinds) == 1 and not len(self._judged))
        found = {} if is_plain else self._search(may_rank, min(count, HEDGED_SLOTS), served)
        queue = [*found, *(place for place in self._best(may_rank, count).tolist() if place not in found)][:count]
        if not (len(self._judged) or self._situation.served):
            queue.sort(key=lambda place: (-self.scores[place], place))
        return [(place, found.get(place) or self.pick_at(place)) for place in queue]

    def pick_at(self, place: int) -> Pick:
        pick = Pick(int(self.keys[place]), float(self.scores[place]), Slot.RANKED, self._source(self._rows[place]))
        if not self._groups:
            return pick
        members = self._situation.open[self._groups.members(place)]
        pick = replace(pick, covers=tuple(key for key in self._assessment.keys[members].tolist() if key != pick.key))
        times = None if self._times is None else self._times.iloc[members].dropna()
        if times is None or len(times) < 2:
            return pick
        return replace(pick, start=times.min().to_pydatetime(), end=times.max().to_pydatetime())

    def explained(self, picks: list[Pick]) -> list[Pick]:
        if not picks:
            return picks
        rows = np.searchsorted(self._assessment.keys, [pick.key for pick in picks])
        confirmed = self._judged[self._situation.feedback.confirmed]
        explainer = Explainer(self._assessment, rows, self._places.space, self._learner, confirmed)
        reasons = explainer.reasons([pick.source for pick in picks])
        return [replace(pick, reasons=own) for pick, own in zip(picks, reasons, strict=True)]

    @cached_property
    def _places(self) -> Places:
        return Places(self._assessment, self._sample)

    def _learn(self) -> Learner:
        from detection.ranking.learning.learner import (
            Learner,  # A first queue is spared the second that scikit-learn takes.
        )

        confirmed = self._situation.feedback.confirmed
        encoding = Encoding(self._assessment, self._places, self._oddness, self._sample, self._judged, confirmed)
        return Learner(encoding, Lessons.of(encoding, self._judged, confirmed, self._times, self._sample), self._rng)

    def _score(self, rows: Keys) -> Scores:
        if self._outside:
            # A fixed map keeps the team's own order across uploads, whatever its range.
            outside = self._assessment.rows[self._outside].to_numpy()[rows]
            return np.nan_to_num(0.5 + np.arctan(np.arcsinh(outside)) / np.pi)
        return self._learner.scores(rows) if self._learner else self._oddness.scores()[rows]

    def _source(self, row: int) -> str:
        if self._outside:
            return str(Kind.OUTSIDE)
        return LEARNER if self._learner else self._oddness.kinds[self._oddness.surprises[:, row].argmax()]

    def _best(self, allowed: Mask, count: int) -> Keys:
        return np.flatnonzero(allowed)[best_first(self.scores[allowed], count)]

    def _learned_queue(self, count: int, is_free: Mask, may_rank: Mask, served: Keys) -> list[tuple[int, Pick]]:
        best = self._best(may_rank, max(count, min(CHOICE * count, MOST_CHOICE)))
        if count < len(best):
            best = best[vary(self.scores[best], self._places.at(self._rows[best]), count)]
        slots = min(count, int(is_free.sum()))
        turns = exploring_turns(self.scores[best], slots, self._situation.day, self._situation.served)
        explored = min(sum(turns), HEDGED_SLOTS)
        ranked = best[: len(turns) - explored]
        is_free[ranked] = False
        found = self._search(is_free, explored, np.sort(np.r_[served, ranked]))
        exploring = ((place, replace(pick, slot=Slot.EXPLORING)) for place, pick in found.items())
        learned = ((place, self.pick_at(place)) for place in best.tolist() if place not in found)
        queue = ((explores and next(exploring, None)) or next(learned, None) for explores in turns)
        return [choice for choice in queue if choice]

    def _search(self, allowed: Mask, count: int, queued: Keys) -> dict[int, Pick]:
        """Up to `count` of the candidates in the mask, by place, in the order found."""
        found: dict[int, Pick] = {}
        if count and allowed.any():
            pending = np.r_[self._situation.taken, self._rows[queued]].astype(np.int64)
            search = Search(self._assessment, self._oddness, self._places, self._rows[allowed], self._judged, pending)
            while len(found) < count and (offer := search.next()):
                place = int(np.searchsorted(self._rows, offer[0]))
                found[place] = replace(self.pick_at(place), source=self._oddness.kinds[offer[1]])
        return found
