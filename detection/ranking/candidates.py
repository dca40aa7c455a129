"""What competes for slots: each group, under its highest-scoring row. A place is an index into the candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from detection.arrays import Codes, Keys, Mask, Scores, among
from detection.ranking.context import RankingContext
from detection.ranking.grouping.groups import Groups
from detection.ranking.grouping.records import ALONE
from detection.ranking.grouping.silences import Silence
from detection.ranking.picks import Slot
from detection.ranking.scoring import Scoring, leaders_of


@dataclass(frozen=True)
class Choice:
    """A candidate that got a slot."""

    place: int
    source: str | None = None
    """Who put it forward, unless it was its own score."""
    score: float | None = None
    """Where its place in the queue lowered the candidate's own."""
    slot: Slot = Slot.RANKED
    is_urgent: bool = False
    audit_probability: float | None = None


@dataclass(frozen=True)
class Candidates:
    context: RankingContext
    groups: Groups
    scoring: Scoring
    rows: Keys
    """The leading row of each, in rising order."""
    scores: Scores
    stakes: Scores

    @classmethod
    def of(cls, context: RankingContext, groups: Groups, scoring: Scoring) -> Self:
        assessment, chances, stakes = context.assessment, scoring.chances.copy(), context.stakes.copy()
        for silence in groups.silences.values():
            [row] = assessment.positions([silence.key])
            # A silence has no amount, and a stopped feed may hide any.
            chances[row], stakes[row] = max(chances[row], silence.score), stakes.max()
        priorities = chances * stakes
        if context.settings.follow:
            # An actor's alert covers only some of its rows, so the one that a rule asks for must lead it.
            for keys in (context.state.watchlist, context.state.urgent):
                priorities[assessment.positions(keys)] += 1 + stakes.max(initial=0)
        leaders = leaders_of(groups.numbers[groups.rows], priorities[groups.rows])
        rows = groups.rows[leaders == np.arange(len(leaders))]
        return cls(context, groups, scoring, rows, chances[rows], stakes[rows])

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def keys(self) -> Keys:
        return self.context.assessment.keys[self.rows]

    @cached_property
    def priorities(self) -> Scores:
        return self.scores * self.stakes

    @cached_property
    def weights(self) -> Scores | None:
        """How many each stands for, if the pool was thinned."""
        return None if self.context.stands_for is None else self.context.stands_for[self.rows]

    @property
    def unseen(self) -> int:
        """How many more there would be, had the pool not been thinned."""
        return 0 if self.weights is None else round(self.weights.sum()) - len(self)

    @property
    def may_be_ranked(self) -> Mask:
        return np.ones(len(self), bool) if self.weights is None else self.weights <= 1

    @property
    def silent(self) -> Keys:
        """The places of the silences."""
        return np.flatnonzero(np.isin(self._numbers, list(self.groups.silences)))

    def silence_at(self, place: int) -> Silence | None:
        return self.groups.silences.get(self._numbers[place])

    def sample(self, is_free: Mask, size: int) -> Keys:
        """So many of the free places at most, drawn afresh each day."""
        free = np.flatnonzero(is_free)
        rng = np.random.default_rng([self.context.settings.seed, self.context.state.day, 2])
        return np.sort(rng.choice(free, min(len(free), size), replace=False))

    def with_urgent_scores(self) -> Keys:
        return np.flatnonzero((self.scores >= self.context.state.urgent_from) & self.may_be_ranked)

    def holding(self, keys: Keys) -> Keys:
        """The places of those that hold any of these rows."""
        rows = self.context.assessment.positions(keys)
        rows = rows[self._is_open[rows]]
        numbers = self.groups.numbers[rows]
        return np.flatnonzero(among(self.rows, rows) | np.isin(self._numbers, numbers[numbers != ALONE]))

    def members(self, place: int) -> Keys:
        """All rows of one, the leading row first."""
        leader, number = self.rows[place], self._numbers[place]
        if number == ALONE:
            return np.array([leader])
        rows = np.flatnonzero(self.groups.numbers == number)
        return np.r_[leader, rows[self._is_open[rows] & (rows != leader)]]

    @cached_property
    def _numbers(self) -> Codes:
        return self.groups.numbers[self.rows]

    @cached_property
    def _is_open(self) -> Mask:
        is_open = np.zeros(len(self.groups.numbers), bool)
        is_open[self.groups.rows] = True
        return is_open
