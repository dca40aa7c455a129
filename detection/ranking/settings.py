"""What a lead may choose about the ranking. The defaults need no choice."""

from dataclasses import dataclass
from enum import StrEnum

from detection.signals.settings import SignalSettings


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
