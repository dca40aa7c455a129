"""The candidates of a table or of events: a hedged search until something is confirmed, and then also a learner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count as count_from
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Mask, Scores, among, best_first
from detection.ranking.learning.embedding import Embedding
from detection.ranking.learning.encoding import Encoding
from detection.ranking.learning.oddness import Oddness
from detection.ranking.learning.training_set import TrainingSet
from detection.ranking.picks import LEARNER, Pick, Slot
from detection.ranking.selection.coverage import Coverage
from detection.ranking.selection.diversity import diversify
from detection.ranking.selection.exploration import COVERAGE, Shares, is_turn
from detection.ranking.selection.groups import ALONE, Groups, group_numbers
from detection.ranking.selection.pool import Pool, RankingContext
from detection.ranking.selection.redundancy import repeats_a_text
from detection.ranking.selection.search import Search, is_news
from detection.ranking.selection.stakes import stakes_of
from detection.signals.signal import OUTSIDE

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

Choice = tuple[int, Pick]


class RecordPool(Pool):
    def __init__(self, context: RankingContext) -> None:
        assessment, settings, roles = context.assessment, context.settings, context.assessment.roles
        self._context, self.assessment = context, assessment
        self._judged = assessment.positions(context.feedback.keys)
        self.confirmed = self._judged[context.feedback.confirmed]
        self._times = assessment.rows[roles.time] if roles.time else None
        self._outside = roles.score if settings.outside_score_only else None
        self._oddness = Oddness.of(assessment.views)
        self._rng = np.random.default_rng([settings.seed, context.state.day])
        sample_size = min(len(context.open), tuning.encoding.sample_rows)
        self._sample = np.sort(self._rng.choice(context.open, sample_size, replace=False))
        self.learner = self._learn() if len(self.confirmed) and sample_size and not self._outside else None

        self._row_scores = self._score(context.open)
        self._stakes = stakes_of(assessment, settings)
        numbers = group_numbers(assessment, settings.group_by)
        self._groups = Groups.of(numbers[context.open], self._row_scores * self._stakes[context.open])
        self._rows = context.open[self._groups.leaders]
        self.keys, self.scores = assessment.keys[self._rows], self._row_scores[self._groups.leaders]
        self._priorities = self.scores * self._stakes[self._rows]

        is_proxy = among(self.keys, context.proxies.keys if context.proxies else ())
        self.weights = np.where(is_proxy, context.proxies.rows_each, 1.0) if context.proxies else None
        # The copies of an event that come after its alert was served raise no second one.
        served = numbers[np.r_[self._judged, context.pending]] if not settings.group_by else numbers[:0]
        self._may_be_picked = ~is_proxy & ~np.isin(numbers[self._rows], served[served != ALONE])

    def row_scores(self) -> pd.Series:
        return pd.Series(self._row_scores, self.assessment.keys[self._context.open])

    def places_of(self, keys: Keys) -> Keys:
        return self._groups.places_of(np.flatnonzero(among(self.assessment.keys[self._context.open], keys)))

    def choose(self, count: int, floor: float | None, served: Keys) -> list[Choice]:
        is_free = self._may_be_picked.copy()
        is_free[served] = False
        may_rank = is_free & (self.scores >= (floor or 0))
        if self.learner:
            return self._learned_queue(count, is_free, may_rank, served)
        return self._searched_queue(count, may_rank, served)

    def pick_at(self, place: int) -> Pick:
        key, row = int(self.keys[place]), self._rows[place]
        members = self._context.open[self._groups.members(place)]
        covers = tuple(self.assessment.keys[members[members != row]].tolist())
        pick = Pick(
            key,
            float(self.scores[place]),
            Slot.RANKED,
            self._source(row),
            covers=covers,
            stake=float(self._stakes[row]),
        )
        times = self._times.iloc[members].dropna() if covers and self._times is not None else None
        if times is None or len(times) < 2:
            return pick
        return replace(pick, start=times.min().to_pydatetime(), end=times.max().to_pydatetime())

    @cached_property
    def embedding(self) -> Embedding:
        return Embedding(self.assessment, self._sample)

    def _learn(self) -> Learner:
        # Imported here, so that a first queue is spared the second that scikit-learn takes.
        from detection.ranking.learning.learner import Learner
        from detection.ranking.learning.text import TextModel

        feedback, hits = self._context.feedback, self._context.state.rule_hits
        encoding = Encoding(
            self.assessment, self.embedding, self._oddness, self._sample, self._judged, feedback.confirmed, hits
        )
        training = TrainingSet.of(encoding, self._judged, feedback, self._times, self._sample)
        rows, roles = self.assessment.rows, self.assessment.roles
        text = (
            TextModel(rows, roles, self._judged, feedback.confirmed, self._sample, self._rng) if roles.texts else None
        )
        return Learner(encoding, training, self._rng, text)

    def _score(self, rows: Keys) -> Scores:
        if self._outside:
            # A fixed map keeps the team's own order across uploads, whatever its range.
            outside = self.assessment.rows[self._outside].to_numpy()[rows]
            return np.nan_to_num(0.5 + np.arctan(np.arcsinh(outside)) / np.pi)
        return self.learner.scores(rows) if self.learner else self._oddness.scores(rows)

    def _source(self, row: int) -> str:
        if self._outside:
            return OUTSIDE.name
        return LEARNER if self.learner else self._oddness.kinds[self._oddness.surprises[:, row].argmax()].name

    def _best(self, allowed: Mask, count: int) -> Keys:
        return np.flatnonzero(allowed)[best_first(self._priorities[allowed], count)]

    def _searched_queue(self, count: int, allowed: Mask, served: Keys) -> list[Choice]:
        tuned, is_first = tuning.queue, not (len(self._judged) or self._context.state.served)
        # A first queue is sorted round by round, so that a short one is the start of a long one.
        length = -(-count // tuned.sorted_round) * tuned.sorted_round if is_first else count
        # A lone view has nothing to hedge with, and whoever chose it wants its order.
        is_plain = self._outside or (len(self._oddness.kinds) == 1 and not len(self._judged))
        found = dict(
            islice(self._search(allowed, served, length), 0 if is_plain else min(length, tuned.searched_slots))
        )
        rest = [place for place in self._best(allowed, length).tolist() if place not in found]
        queue = np.array([*found, *rest][:length], np.int64)
        if is_first:
            rounds = np.arange(len(queue)) // tuned.sorted_round
            is_repeat = repeats_a_text(self.assessment, self._rows[queue])
            queue = queue[np.lexsort((queue, -self._priorities[queue], is_repeat, rounds))]
        return [(place, found.get(place) or self.pick_at(place)) for place in queue[:count].tolist()]

    def _learned_queue(self, count: int, is_free: Mask, may_rank: Mask, served: Keys) -> list[Choice]:
        tuned = tuning.queue
        if self._context.state.is_final:
            return [(place, self.pick_at(place)) for place in self._best(may_rank, count).tolist()]
        best = self._best(may_rank, max(count, min(tuned.choices_a_slot * count, tuned.most_choices)))
        if count < len(best):
            rows = self._rows[best]
            best = best[diversify(self.scores[best], self._stakes[rows], self.embedding.at(rows), count)]

        share = self._searching_share(self._rows[is_free], self.scores[best], count)
        turns = [is_turn(turn, share) for turn in islice(self._turns(count), count)]
        explored = min(sum(turns), tuned.searched_slots)
        ranked = best[: count - explored]
        is_free[ranked] = False
        found = dict(islice(self._search(is_free, np.sort(np.r_[served, ranked]), count), explored))
        exploring = ((place, replace(pick, slot=Slot.EXPLORING)) for place, pick in found.items())
        learned = ((place, self.pick_at(place)) for place in best.tolist() if place not in found)
        queue = ((explores and next(exploring, None)) or next(learned, None) for explores in turns)
        return [choice for choice in queue if choice]

    def _searching_share(self, rows: Keys, learned: Scores, slots: int) -> float:
        tuned, state, share = tuning.exploration, self._context.state, self._shares.searching
        if state.day == 1 and state.served:
            # When verdicts come during the first queue, its first find must not end the search for other kinds.
            share = max(share, tuned.first_queue_share)
        if self._times is not None and len(rows) and slots:
            # No record speaks against new rows of a sort that was never seen, but the learner keeps its good bets.
            news = is_news(self._oddness, rows, self._judged, len(rows)).sum()
            spare = np.clip(1 - (learned >= tuned.good_bet).sum() / slots, tuned.least_news_share, tuned.most_share)
            share = max(share, min(news / slots, spare))
        return share

    @cached_property
    def _shares(self) -> Shares:
        return Shares.of(self._context.feedback)

    def _turns(self, slots: int) -> Iterator[int]:
        """Turns are counted over the days, so that a short queue gets its share of each kind too."""
        state = self._context.state
        return count_from((state.day - 1) * (state.served + slots) + state.served + 1)

    def _search(self, allowed: Mask, queued: Keys, slots: int) -> Iterator[Choice]:
        """Candidates in the mask, in the order found."""
        rows, pending = self._rows[allowed], np.r_[self._context.pending, self._rows[queued]].astype(np.int64)
        if not len(rows):
            return
        views = Search(self._context, self._oddness, self.embedding, self._stakes, rows, pending)
        visited = np.r_[
            self._judged[-tuning.search.remembered_verdicts :], pending[-tuning.search.remembered_pending :]
        ]
        coverage, seen = None, set()
        for turn in self._turns(slots):
            # Squared, so as not to fall in step with the turns of the learner.
            if is_turn(turn * turn, self._shares.coverage) and not views.is_due.any():
                coverage = coverage or Coverage(self.embedding, rows, visited, self._rng)
                row, source = coverage.next(), COVERAGE
            else:
                row, source = views.next()
            if row is None:
                return
            if row not in seen:
                seen.add(row)
                place = int(np.searchsorted(self._rows, row))
                yield place, replace(self.pick_at(place), source=source)
