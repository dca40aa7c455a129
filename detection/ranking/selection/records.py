"""The candidates of a table or of events: a hedged search until something is confirmed, and then a learner."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Scores, among, best_first
from detection.ranking.learning.embedding import Embedding
from detection.ranking.learning.encoding import Encoding
from detection.ranking.learning.oddness import Oddness
from detection.ranking.learning.training_set import TrainingSet
from detection.ranking.picks import LEARNER, Pick, Slot
from detection.ranking.selection.diversity import diversify
from detection.ranking.selection.exploration import exploring_turns
from detection.ranking.selection.groups import Groups
from detection.ranking.selection.pool import Pool, RankingContext
from detection.ranking.selection.search import Search
from detection.signals.signal import OUTSIDE

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner


class RecordPool(Pool):
    def __init__(self, context: RankingContext) -> None:
        self._context, self.assessment = context, context.assessment
        assessment, settings, rows = context.assessment, context.settings, context.open
        self._judged = assessment.positions(context.feedback.keys)
        self.confirmed = self._judged[context.feedback.confirmed]
        self._rng = np.random.default_rng([settings.seed, context.state.day])
        self._sample = np.sort(self._rng.choice(rows, min(len(rows), tuning.encoding.sample_rows), replace=False))
        self._times = assessment.rows[assessment.roles.time] if assessment.roles.time else None
        self._oddness = Oddness.of(assessment.views)
        self._outside = assessment.roles.score if settings.outside_score_only else None
        self.learner = self._learn() if context.feedback.confirmed.any() and len(rows) and not self._outside else None
        self._rows, self.scores, self._groups = rows, self._score(rows), None
        if settings.group_by in assessment.roles.entities and len(rows):
            times = None if self._times is None else self._times.iloc[rows]
            self._groups = Groups(assessment.rows[settings.group_by].iloc[rows], times, self.scores)
            self._rows, self.scores = rows[self._groups.leaders], self.scores[self._groups.leaders]
        self.keys, proxies = assessment.keys[self._rows], context.proxies
        self._is_proxy = among(self.keys, proxies.keys if proxies else ())
        self.weights = np.where(self._is_proxy, proxies.rows_each, 1.0) if proxies else None

    def places_of(self, keys: Keys) -> Keys:
        rows = np.flatnonzero(among(self.assessment.keys[self._context.open], keys))
        return self._groups.places_of(rows) if self._groups else rows

    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        is_free = ~self._is_proxy
        is_free[served] = False
        may_rank = is_free & (self.scores >= (floor or 0))
        if self.learner:
            return self._learned_queue(count, is_free, may_rank, served)
        # A lone view has nothing to hedge with, and whoever chose it wants its order.
        is_plain = self._outside or (len(self._oddness.kinds) == 1 and not len(self._judged))
        found = {} if is_plain else self._search(may_rank, min(count, tuning.queue.searched_slots), served)
        queue = [*found, *(place for place in self._best(may_rank, count).tolist() if place not in found)][:count]
        if not (len(self._judged) or self._context.state.served):
            queue.sort(key=lambda place: (-self.scores[place], place))
        return [(place, found.get(place) or self.pick_at(place)) for place in queue]

    def pick_at(self, place: int) -> Pick:
        pick = Pick(int(self.keys[place]), float(self.scores[place]), Slot.RANKED, self._source(self._rows[place]))
        if not self._groups:
            return pick
        members = self._context.open[self._groups.members(place)]
        pick = replace(pick, covers=tuple(key for key in self.assessment.keys[members].tolist() if key != pick.key))
        times = None if self._times is None else self._times.iloc[members].dropna()
        if times is None or len(times) < 2:
            return pick
        return replace(pick, start=times.min().to_pydatetime(), end=times.max().to_pydatetime())

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding(self.assessment, self._sample)

    def _learn(self) -> Learner:
        from detection.ranking.learning.learner import (
            Learner,  # A first queue is spared the second that scikit-learn takes.
        )

        confirmed = self._context.feedback.confirmed
        encoding = Encoding(
            self.assessment,
            self.embedding,
            self._oddness,
            self._sample,
            self._judged,
            confirmed,
            self._context.state.rule_hits,
        )
        return Learner(
            encoding,
            TrainingSet.of(encoding, self._judged, self._context.feedback, self._times, self._sample),
            self._rng,
        )

    def _score(self, rows: Keys) -> Scores:
        if self._outside:
            # A fixed map keeps the team's own order across uploads, whatever its range.
            outside = self.assessment.rows[self._outside].to_numpy()[rows]
            return np.nan_to_num(0.5 + np.arctan(np.arcsinh(outside)) / np.pi)
        return self.learner.scores(rows) if self.learner else self._oddness.scores()[rows]

    def _source(self, row: int) -> str:
        if self._outside:
            return OUTSIDE.name
        return LEARNER if self.learner else self._oddness.kinds[self._oddness.surprises[:, row].argmax()].name

    def _best(self, allowed: Mask, count: int) -> Keys:
        return np.flatnonzero(allowed)[best_first(self.scores[allowed], count)]

    def _learned_queue(self, count: int, is_free: Mask, may_rank: Mask, served: Keys) -> list[tuple[int, Pick]]:
        best = self._best(may_rank, max(count, min(tuning.queue.choices_a_slot * count, tuning.queue.most_choices)))
        if count < len(best):
            best = best[diversify(self.scores[best], self.embedding.at(self._rows[best]), count)]
        slots = min(count, int(is_free.sum()))
        turns = exploring_turns(self.scores[best], slots, self._context.state.day, self._context.state.served)
        explored = min(sum(turns), tuning.queue.searched_slots)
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
            pending = np.r_[self._context.pending, self._rows[queued]].astype(np.int64)
            search = Search(self.assessment, self._oddness, self.embedding, self._rows[allowed], self._judged, pending)
            while len(found) < count and (offer := search.next()):
                place = int(np.searchsorted(self._rows, offer[0]))
                found[place] = replace(self.pick_at(place), source=self._oddness.kinds[offer[1]].name)
        return found
