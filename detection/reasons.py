"""What an analyst is told about an alert."""

from dataclasses import dataclass
from enum import StrEnum

from detection.sentences import Sentence


class Picture(StrEnum):
    """How a reason is best drawn, from the columns that it is about."""

    SERIES = "series"
    RATE = "rate"
    """A series that only counts up, drawn as its increase in each step."""
    TIMELINE = "timeline"
    DISTRIBUTION = "distribution"
    RELATION = "relation"
    SHARES = "shares"
    TEXT = "text"
    """The row's text, with what the reason quotes marked."""


class EpisodeKind(StrEnum):
    SPIKE = "spike"
    """One reading or a few, or a burst of erratic ones."""
    STEP = "step"
    """A change that lasts."""
    STUCK = "stuck"
    GAP = "gap"
    """Rows or values that did not come."""


@dataclass(frozen=True)
class Reason:
    markup: str
    """A sentence in the data's own units, written as `detection.sentences` says."""
    columns: tuple[str, ...] = ()
    """The columns that it is about, the odd one first."""
    actual: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    """The usual range is from `low` to `high`."""
    picture: Picture | None = None
    """Without one, the roles of its columns decide."""
    related: tuple[int, ...] = ()
    """Keys of other rows to show beside the alert's. A verdict does not cover them."""

    @property
    def sentence(self) -> Sentence:
        return Sentence.parse(self.markup)

    @property
    def text(self) -> str:
        return self.sentence.text
