"""How the reports write an interval, a score and a length of time."""

from django import template

from detection.evaluation.intervals import Estimate
from triage.templatetags.display import UNKNOWN, percent

register = template.Library()


@register.filter
def interval(share: Estimate | None) -> str:
    return f"{percent(share.low)} to {percent(share.high)}" if share else UNKNOWN


@register.filter
def about(count: float | None) -> str:
    """An estimated count, without digits that it cannot support."""
    if count is None:
        return UNKNOWN
    return f"{count:,.0f}" if abs(count) >= 10 else f"{round(count, 1):g}"


@register.filter
def line(threshold: float | None) -> str:
    return "capacity" if threshold is None else f"{threshold:.4g}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 90:
        return f"{about(seconds)} s"
    return f"{about(seconds / 60)} min" if seconds < 5400 else f"{about(seconds / 3600)} h"
