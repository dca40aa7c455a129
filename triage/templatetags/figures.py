"""How the reports write an interval, a score and a length of time."""

from django import template

from detection.evaluation.intervals import Estimate, Range
from triage.templatetags.display import UNKNOWN, percent

register = template.Library()


@register.filter
def interval(share: Estimate | Range | None) -> str:
    return f"{percent(share.low)} to {percent(share.high)}" if share else UNKNOWN


@register.filter
def about(count: float | None) -> str:
    """An estimated count, without digits that it cannot support."""
    if count is None:
        return UNKNOWN
    return f"{count:,.0f}" if abs(count) >= 10 else f"{round(count, 1):g}"


@register.filter
def count_or_range(count: Range | None) -> str:
    """The best guess where there is one, and else the interval."""
    if count is None:
        return UNKNOWN
    return f"{about(count.low)} to {about(count.high)}" if count.value is None else about(count.value)


@register.filter
def share_or_range(share: Range | None) -> str:
    return percent(share.value) if share and share.value is not None else interval(share)


@register.filter
def count_note(count: Range) -> str:
    return _note(count, f"{about(count.low)} to {about(count.high)}")


@register.filter
def share_note(share: Range) -> str:
    return _note(share, interval(share))


def _note(figure: Range, span: str) -> str:
    if figure.is_exact:
        return "Counted"
    return "A 90% interval, too wide for one figure" if figure.value is None else f"90% interval {span}"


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
