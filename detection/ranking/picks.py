"""What the ranker is told, and what it answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from detection.arrays import Keys, Mask, Scores, among, last_of_each
from detection.reasons import EpisodeKind, Reason

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

LEARNER = "learner"
"""The source of a pick that the learner put forward."""


def _unset() -> np.ndarray:
    return np.empty(0)


class Slot(StrEnum):
    """Why an alert got its place."""

    RANKED = "ranked"
    EXPLORING = "exploring"
    AUDIT = "audit"
    WATCHLIST = "watchlist"


def picked_by(source: str, slot: str) -> str:
    """Whose record a verdict counts in. No method answers for a random draw, or for what a lead asked to see."""
    return "" if slot in (Slot.AUDIT, Slot.WATCHLIST) else source


class Origin(IntEnum):
    """Where feedback came from. On one row, the higher overrides the lower."""

    LABEL = 0
    VERDICT = 1
    OUTCOME = 2


@dataclass(frozen=True)
class Feedback:
    """Rows whose outcome is known. Each key stands once. What is not given is filled in as for a plain verdict."""

    keys: Keys
    confirmed: Mask
    origins: NDArray[np.int8] = field(default_factory=_unset)
    times: Scores = field(default_factory=_unset)
    """When each became known. Only their order counts."""
    weights: Scores = field(default_factory=_unset)
    """How much each teaches."""
    picked_by: NDArray[np.object_] = field(default_factory=_unset)
    """The source of the pick that was judged, or "" if there was none."""

    def __post_init__(self) -> None:
        defaults = {"origins": np.int8(Origin.VERDICT), "times": 0.0, "weights": 1.0, "picked_by": np.array("", object)}
        for name, default in defaults.items():
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.keys), default))

    @classmethod
    def none(cls) -> Feedback:
        return cls(np.empty(0, np.int64), np.empty(0, bool))

    @classmethod
    def of(
        cls,
        keys: ArrayLike,
        confirmed: ArrayLike,
        origin: Origin,
        times: ArrayLike | None = None,
        picked_by: ArrayLike | None = None,
    ) -> Feedback:
        keys = np.asarray(keys, np.int64)
        return cls(
            keys,
            np.asarray(confirmed, bool),
            origins=np.full(len(keys), origin, np.int8),
            times=np.asarray(() if times is None else times, float),
            picked_by=np.asarray(() if picked_by is None else picked_by, object),
        )

    @classmethod
    def combine(cls, parts: Sequence[Feedback]) -> Feedback:
        """By rising key. On one row the highest origin counts, and of that the latest.

        An outcome that overrides a verdict keeps that pick's source and time, so it counts in the source's record.
        """
        whole = cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))
        whole = whole.at(np.lexsort((whole.times, whole.origins)))
        picked = whole.at(whole.picked_by != "")
        picked = picked.at(last_of_each(picked.keys))
        whole = whole.at(last_of_each(whole.keys))
        places = np.searchsorted(whole.keys, picked.keys)
        whole.picked_by[places], whole.times[places] = picked.picked_by, picked.times
        return whole

    def of_rows(self, keys: Keys) -> Feedback:
        """What is known of these rows, in their order."""
        return self.at(pd.Index(self.keys).get_indexer(pd.Index(keys[among(keys, self.keys)])))

    def at(self, index: Keys | Mask | slice) -> Feedback:
        return Feedback(*(getattr(self, each.name)[index] for each in fields(self)))


@dataclass(frozen=True)
class QueueState:
    """Where today's queue stands. The defaults are those of an untouched first queue."""

    day: int = 1
    """Counts queues from 1, and salts the seed."""
    served: int = 0
    """Slots of this queue that are already used. The turns go on from there."""
    audits: int = 0
    """So many of the slots go to a random sample of the rows that are passed over, at random places."""
    floor: float | None = None
    """No ranked pick scores below it."""
    pending: Keys | Sequence[int] = ()
    """Rows that were served and have no outcome yet."""
    watchlist: Keys | Sequence[int] = ()
    """Rows that lead the queue."""
    urgent: Keys | Sequence[int] = ()
    """Those of them that come before the others."""
    urgent_from: float = np.inf
    """Whatever scores this much is urgent too."""
    waiting: Keys | Sequence[int] = ()
    """Rows that the last ranking chose. In a very large pool they stay among the candidates."""
    shortlist: Keys | Sequence[int] = ()
    """Of an earlier ranking, with the rows that came since. If given, the rest of the pool is only sampled."""
    worded: Keys | Sequence[int] = ()
    """Rows that have reasons already. They get new ones only near the head of the queue, after new feedback."""
    learner: Learner | None = None
    """Of an earlier ranking that had the same feedback and rules. It is not fitted again."""
    is_final: bool = False
    """No verdicts will follow, so the learner spends no slot on learning, and no shortlist is kept."""
    hidden: Keys | Sequence[int] = ()
    """Rows that a rule mutes. They are never served."""
    rule_hits: Mapping[str, Keys] = field(default_factory=dict)
    """The rows that meet each rule, judged ones too, by the rule's name. The learner reads them."""
    now: datetime | None = None
    """Up to when the feed is known to be complete. A silence that lasts until then is raised."""
    maintenance: Sequence[str] = ()
    """Recurring windows, such as `Sun 02:00-04:00`, in which a silence is expected."""
    followed: Keys | Sequence[int] = ()
    """Confirmed rows whose actor, in the column `RankingSettings.follow`, is being followed."""


@dataclass(frozen=True)
class Pick:
    key: int
    score: float
    """From 0 to 1, on a scale that is comparable from day to day and survives retraining."""
    slot: Slot
    source: str
    """The view, detector or learner that put the row forward."""
    reasons: tuple[Reason, ...] = ()
    covers: tuple[int, ...] = ()
    """The other rows of its episode or group, which a verdict also covers."""
    start: datetime | None = None
    end: datetime | None = None
    audit_probability: float | None = None
    stake: float = 1.0
    """What the score was multiplied by for the ranking: the size of the amount, when ranking by value."""
    kind: EpisodeKind | None = None
    """Of an episode or a silence. It comes with the reasons."""
    is_urgent: bool = False

    @property
    def keys(self) -> list[int]:
        return [self.key, *self.covers]


@dataclass(frozen=True)
class Selection:
    picks: tuple[Pick, ...]
    """Best first."""
    pool_keys: Keys
    pool_scores: Scores
    """Every eligible row (or episode) with its score, picked or not."""
    pool_weights: Scores | None = None
    """How many rows each of them stands for, when the pool was too large to score whole."""
    shortlist: Keys = field(default_factory=_unset)
    """For `QueueState.shortlist`."""
    learner: Learner | None = None
    urgent_scores: Mapping[int, float] = field(default_factory=dict)
    """By key, the scores that reach `QueueState.urgent_from`, picked or not."""
    followed_scores: Mapping[int, float] = field(default_factory=dict)
    """By key, the scores of the eligible rows that got no slot because their actor is followed."""
