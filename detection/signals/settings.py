"""The settings that signals depend on."""

from dataclasses import dataclass, field

from detection.glossary import Glossary
from detection.tables.roles import Roles


@dataclass(frozen=True)
class SignalSettings:
    seed: int = 0
    detectors: dict[str, dict[str, float]] = field(default_factory=dict)
    """Detector names with their parameters. Empty means the automatic ensemble."""
    outside_score_only: bool = False
    """Rank by the outside score alone, where by default it joins the ensemble."""
    display_names: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    """Both by column, for reasons."""

    def glossary(self, roles: Roles, *, has_time_of_day: bool = True) -> Glossary:
        return Glossary(roles, self.display_names, self.units, has_time_of_day)
