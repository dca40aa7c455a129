"""The ways in which a series can be odd."""

from dataclasses import dataclass
from enum import StrEnum

RECENT = 144
"""Readings in the recent level. Fewer follows a drift sooner, and loses sight of a shift sooner."""


class Kind(StrEnum):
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
    SHAPE = "shape"
    """Unlike every other window."""
    STUCK = "stuck"
    BLANK = "blank"
    SILENCE = "silence"


@dataclass(frozen=True)
class View:
    kind: Kind
    width: int = 1
    """Readings that are judged together. Wider sees milder departures, if they last."""
    weight: float = 1.0
    """An event shows in every view of its kind, so a kind with few views needs more weight to compete."""

    @property
    def blur(self) -> int:
        """Readings by which the view may overstate an event's length. The recent level goes on lagging after one."""
        return RECENT // 2 if self.kind is Kind.SHIFT else self.width // 2

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.width}"


VIEWS = (
    *(View(Kind.SEASON, width) for width in (1, 6, 24, 96)),
    View(Kind.SHIFT, 6),
    View(Kind.JUMP),
    *(View(Kind.NOISE, width, weight=1.5) for width in (6, 24)),
    *(View(Kind.RELATION, width, weight=1.5) for width in (6, 24)),
    *(View(Kind.SHAPE, width) for width in (8, 32)),
    *(View(kind, weight=3) for kind in (Kind.STUCK, Kind.BLANK, Kind.SILENCE)),
)
