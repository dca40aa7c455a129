"""What can be served: rows, groups or episodes, each under the key of one row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, Pick, QueueState
from detection.ranking.settings import RankingSettings


@dataclass(frozen=True)
class Proxies:
    """A random sample of the eligible rows that a ranking does not see. They are counted and audited, never ranked."""

    keys: Keys
    rows_each: float


@dataclass(frozen=True)
class RankingContext:
    """All that one ranking may know."""

    assessment: Assessment
    feedback: Feedback
    """Only assessed rows, by rising key."""
    settings: RankingSettings
    state: QueueState
    open: Keys
    """Positions in the assessment of the eligible rows that are neither decided nor pending, rising."""
    pending: Keys
    """Positions of the rows that were served and have no outcome yet."""
    proxies: Proxies | None = None

    @classmethod
    def of(
        cls,
        assessment: Assessment,
        feedback: Feedback,
        settings: RankingSettings,
        eligible: Keys,
        state: QueueState,
        proxies: Proxies | None = None,
    ) -> Self:
        keys = assessment.keys
        feedback = feedback.of_rows(keys)
        is_decided, is_served = among(keys, feedback.keys), among(keys, state.pending)
        is_open = among(keys, eligible) & ~is_decided & ~is_served & ~among(keys, state.hidden)
        if settings.learn:
            is_pending = is_served & ~is_decided
        else:
            feedback, is_pending = Feedback.none(), is_served | is_decided
        return cls(assessment, feedback, settings, state, np.flatnonzero(is_open), np.flatnonzero(is_pending), proxies)


class Pool(ABC):
    """The candidates for a queue. A place is an index into `keys`."""

    keys: Keys
    scores: Scores
    """From 0 to 1, comparable from day to day."""
    weights: Scores | None = None
    """How many rows each candidate stands for, when some are `Proxies`."""

    def row_scores(self) -> pd.Series:
        """Each open row's own score by key. A pool whose candidates hold several rows overrides this."""
        return pd.Series(self.scores, self.keys)

    @abstractmethod
    def places_of(self, keys: Keys) -> Keys:
        """The candidates that hold any of these rows."""

    @abstractmethod
    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        """Up to `count` places other than `served`, best first, with their picks. Only exploring ignores `floor`."""

    @abstractmethod
    def pick_at(self, place: int) -> Pick:
        """The candidate as a ranked pick, without reasons."""
