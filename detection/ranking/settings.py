"""What a lead may choose about the ranking. The defaults need no choice."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class RankingSettings:
    seed: int = 0
    detectors: dict[str, dict[str, float]] = field(default_factory=dict)
    """Detector names with their parameters. Empty means the automatic ensemble."""
    outside_score_only: bool = False
    """Rank by the outside score alone, where by default it joins the ensemble."""
    learn: bool = True
    group_by: str | None = None
    """An entity column whose rows of one day make one alert."""
