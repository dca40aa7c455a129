"""What a lead may choose about the ranking. The defaults need no choice."""

from dataclasses import dataclass
from enum import StrEnum

from detection.errors import InputError
from detection.signals.settings import SignalSettings
from detection.tables.roles import Roles


class RankBy(StrEnum):
    CHANCE = "chance"
    VALUE = "value"
    """The chance times the size of the amount."""


@dataclass(frozen=True)
class RankingSettings(SignalSettings):
    learn: bool = True
    group_by: str | None = None
    """An entity column whose rows of one day make one alert."""
    rank_by: RankBy = RankBy.CHANCE
    follow: str | None = None
    """The entity column that acts. Each actor gets one slot in a queue, and one that is followed gets none."""

    @property
    def grouped_entity(self) -> str | None:
        return self.follow or self.group_by

    def check_amount(self, roles: Roles) -> None:
        if self.rank_by == RankBy.VALUE and not roles.has_stakes:
            raise InputError("Ranking by value needs a column with the role of amount, in rows that are not a series.")
