"""What the ranker is told, and what it answers."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np

from detection.arrays import Keys, Mask, Scores


class Slot(StrEnum):
    """Why an alert got its place."""

    RANKED = "ranked"
    EXPLORING = "exploring"
    AUDIT = "audit"
    WATCHLIST = "watchlist"


@dataclass(frozen=True)
class Feedback:
    """Rows whose outcome is known, from verdicts or labels. Each key stands once."""

    keys: Keys
    confirmed: Mask

    @classmethod
    def none(cls) -> "Feedback":
        return cls(np.empty(0, np.int64), np.empty(0, bool))


@dataclass(frozen=True)
class Proxies:
    """A random sample of the eligible rows that a ranking does not see. They are counted and audited, never ranked."""

    keys: Keys
    rows_each: float


@dataclass(frozen=True)
class Reason:
    text: str
    """A sentence in the data's own units."""
    columns: tuple[str, ...] = ()
    """The columns that it is about, the odd one first."""
    actual: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    """The usual range is from `low` to `high`."""


@dataclass(frozen=True)
class Pick:
    key: int
    score: float
    """From 0 to 1, on a scale that is comparable from day to day and survives retraining."""
    slot: Slot
    source: str
    """The detector or learner that put the row forward."""
    reasons: tuple[Reason, ...] = ()
    covers: tuple[int, ...] = ()
    """The other rows of its episode or group, which a verdict also settles."""
    start: datetime | None = None
    end: datetime | None = None
    audit_probability: float | None = None


@dataclass(frozen=True)
class Selection:
    picks: tuple[Pick, ...]
    """Best first."""
    pool_keys: Keys
    pool_scores: Scores
    """Every eligible row (or episode) with its score, picked or not."""
    pool_weights: Scores | None = None
    """How many rows each of them stands for, when some are `Proxies`."""
