"""The ways in which a series can be odd."""

from dataclasses import dataclass
from enum import StrEnum

from detection import tuning


class ViewKind(StrEnum):
    SEASON = "season"
    """Away from the long-run level and the season."""
    SHIFT = "shift"
    """Away from the recent level, season aside."""
    JUMP = "jump"
    """Away from where the last few readings pointed."""
    NOISE = "noise"
    """More or less erratic than usual."""
    RELATION = "relation"
    """Away from what the other measures imply."""
    STUCK = "stuck"
    BLANK = "blank"
    SILENCE = "silence"


@dataclass(frozen=True)
class View:
    kind: ViewKind
    width: int = 1
    """Readings that are judged together. Wider sees milder departures, if they last."""
    weight: float = 1.0
    """An event shows in every view of its kind, so a kind with few views needs more weight to compete."""

    @property
    def blur(self) -> int:
        """Readings by which the view may overstate an event's length. The recent level goes on lagging after one."""
        return tuning.series.recent // 2 if self.kind is ViewKind.SHIFT else self.width // 2


SILENCE = View(ViewKind.SILENCE, weight=3)
VIEWS = (
    *(View(ViewKind.SEASON, width) for width in (1, 6, 24, 96)),
    View(ViewKind.SHIFT, 6),
    View(ViewKind.JUMP),
    *(View(ViewKind.NOISE, width, weight=1.5) for width in (6, 24)),
    *(View(ViewKind.RELATION, width, weight=1.5) for width in (6, 24)),
    *(View(kind, weight=3) for kind in (ViewKind.STUCK, ViewKind.BLANK)),
    SILENCE,
)
