"""What can be served: rows, groups or episodes, each under the key of one row."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import pandas as pd

from detection.arrays import Keys, Scores
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, Pick, Proxies
from detection.ranking.settings import RankingSettings


@dataclass(frozen=True)
class Situation:
    """All that one ranking may know."""

    assessment: Assessment
    feedback: Feedback
    """Only assessed rows, by rising key."""
    settings: RankingSettings
    open: Keys
    """Positions in the assessment of the eligible rows that are neither decided nor taken, rising."""
    taken: Keys
    """Positions of the rows that were served and have no outcome yet."""
    day: int
    served: int = 0
    """Slots of today's queue that are already used."""
    proxies: Proxies | None = None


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

    @abstractmethod
    def explained(self, picks: list[Pick]) -> list[Pick]:
        """The same picks with their reasons."""
