"""How the reports write an interval, a score, a length of time and a notice."""

from django import template

from detection import wording
from detection.evaluation.intervals import Estimate, Range
from detection.evaluation.wording import figure
from detection.money import Money
from triage.domain.figures.reports.drift import notices_for, notices_of
from triage.domain.figures.reports.summary import finds_in_words
from triage.models import Upload
from triage.templatetags.display import UNKNOWN, percent

register = template.Library()
register.filter(finds_in_words)
register.filter("decimal", figure)
register.simple_tag(notices_for)


@register.inclusion_tag("reports/_notices.html", takes_context=True)
def drift_notices(context: template.Context, upload: Upload) -> dict:
    return context.flatten() | {"notices": notices_of(upload.dataset, upload=upload)}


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
def rounded(money: Money | None) -> str:
    return UNKNOWN if money is None else f"{money:,.0f}"


@register.filter
def share_or_range(share: Range | None) -> str:
    return percent(share.value) if share and share.value is not None else interval(share)


@register.filter
def line(threshold: float | None) -> str:
    return "capacity" if threshold is None else f"{threshold:.4g}"


@register.filter
def duration(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else wording.duration(seconds)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
