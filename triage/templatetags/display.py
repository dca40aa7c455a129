"""How numbers, charts and links look on every page."""

import math
from typing import Any

from django import template

from detection import wording
from triage.web.charts import Chart, as_json

register = template.Library()

UNKNOWN = "unknown"


@register.filter
def number(value: float | None, beside: float | None = None) -> str:
    """As the reasons write it."""
    if value is None or isinstance(value, str) or not math.isfinite(value):
        return UNKNOWN
    return wording.number(value, beside)


@register.filter
def percent(share: float | None) -> str:
    """Whole percents, with more digits near 0 and 100, so that rare never reads as never."""
    if share is None or isinstance(share, str) or not math.isfinite(share):
        return UNKNOWN
    if 0 < abs(share) < 0.0995:
        return f"{share * 100:.2g}%"
    return f"{min(share, 0.999):.1%}" if 0.99 < share < 1 else f"{share:.0%}"


@register.inclusion_tag("parts/chart.html")
def chart(chart: Chart) -> dict[str, Any]:
    return {"label": chart.label, "description": as_json(chart)}
