"""What a lead may choose about the ranking. The defaults need no choice."""

from dataclasses import dataclass

from detection.signals.settings import SignalSettings


@dataclass(frozen=True)
class RankingSettings(SignalSettings):
    learn: bool = True
    group_by: str | None = None
    """An entity column whose rows of one day make one alert."""
