"""What a reader must know before any figure in a report means something."""

from dataclasses import dataclass
from enum import StrEnum


class Counting(StrEnum):
    POINTS = "points"
    RANGES = "ranges"


@dataclass(frozen=True)
class Basis:
    base_rate: float | None
    """The share of rows that are incidents, or None when the labels cannot say."""
    operating_point: str
    """The capacity or threshold, in words: "50 reviews a day"."""
    counts: Counting = Counting.POINTS
