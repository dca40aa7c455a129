"""The kinds of signal for tables and events. A signal's name is its kind and the columns that it is about."""

from enum import StrEnum

_SEPARATOR = "\x1f"


class Kind(StrEnum):
    EXTREME = "extreme value"
    DISTANT = "far from the rest"
    GAP = "in a gap"
    LOCAL = "locally isolated"
    PATTERN = "off the pattern"
    RELATION = "broken relation"
    RARE = "rare category"
    STRANGER = "seldom seen"
    PAIR = "rare pair"
    BLANK = "missing value"
    BASELINE = "own baseline"
    BURST = "burst"
    SHARED = "shared"
    NEW_PARTNER = "new partner"
    ODD_HOUR = "odd hour"
    OUTSIDE = "outside score"
    # Only the learner reads these.
    VALUE = "value"
    LEVEL = "level"
    RATIO = "ratio"
    ACTIVITY = "activity"
    PAUSE = "pause"
    CLOCK = "clock"
    CONFIRMED = "confirmed before"
    REJECTED = "rejected before"

    def of(self, *about: str) -> str:
        return _SEPARATOR.join((self, *about))


def parse(name: str) -> tuple[str, tuple[str, ...]]:
    """A signal's kind, or the name of the detector that made it, and what it is about."""
    kind, *about = name.split(_SEPARATOR)
    return kind, tuple(about)
