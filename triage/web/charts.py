"""A chart, described without saying how it is drawn. `{% chart %}` puts one on a page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass
from datetime import UTC, date, datetime, time
from typing import Any, Literal

from django.utils.timezone import is_aware, localtime

Value = float | str | date | None
Tone = Literal["accent", "good", "bad", "warn", "other", "muted"]


@dataclass(frozen=True)
class Axis:
    kind: Literal["number", "percent", "date", "time", "category"] = "number"
    title: str = ""
    low: float | None = None
    high: float | None = None
    from_zero: bool = True
    whole: bool = False
    log: bool = False


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Sequence[Value]]
    """(x, y), or (x, low, high) for a band. A None leaves a gap."""
    kind: Literal["line", "dashes", "steps", "band", "bar", "dots", "highlight"] = "line"
    tone: Tone | None = None
    stacked: bool = False
    right: bool = False
    """Measured on the chart's right-hand axis."""


@dataclass(frozen=True)
class Mark:
    """A labelled line across the chart, at an x or at a y."""

    label: str
    x: Value = None
    y: Value = None
    tone: Tone = "muted"


@dataclass(frozen=True)
class Span:
    """A shaded stretch of the x axis."""

    label: str
    start: Value
    end: Value
    tone: Tone = "bad"


@dataclass(frozen=True)
class Chart:
    label: str
    """What a screen reader says in place of the picture."""
    series: Sequence[Series]
    x: Axis = Axis()
    y: Axis = Axis()
    right: Axis | None = None
    marks: Sequence[Mark] = ()
    spans: Sequence[Span] = ()
    horizontal: bool = False
    """Bars that run sideways, with the x axis down the left."""


def as_json(value: Any) -> Any:
    """Plain JSON values. A time becomes milliseconds on the wall clock of the current zone."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, datetime):
        return (localtime(value) if is_aware(value) else value).replace(tzinfo=UTC).timestamp() * 1000
    if isinstance(value, date):
        return as_json(datetime.combine(value, time()))
    if is_dataclass(value):
        return {name: as_json(item) for name, item in vars(value).items()}
    return value
