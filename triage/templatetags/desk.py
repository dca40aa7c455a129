"""Alerts' rows, notes and versions in templates."""

from typing import Any

from django import template
from django.utils.html import format_html

from detection.glossary import number_in
from detection.money import Money, written
from detection.wording import duration
from triage.domain.desk.review.notes import standing_notes
from triage.domain.desk.review.versions import Version
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset
from triage.web.desk.rows import Field, RowLayout, written_time

register = template.Library()
register.filter("summary_of", RowLayout.summary)
register.filter("field_of", RowLayout.entity)
register.filter("label_of", RowLayout.label)
register.filter("moment", written_time, expects_localtime=True)
register.filter("standing_notes", standing_notes)
register.filter("version", lambda alert: str(Version.of(alert)))


@register.simple_tag
def figure_of(reason: Any, value: float, beside: float | None = None) -> str:
    return number_in(next(iter(reason.columns), ""), value, beside)


@register.filter
def cell(field: Field) -> str:
    """An entity's value is a link to its page."""
    return format_html('<a href="{}">{}</a>', field.link, field.text) if field.link else field.text


@register.filter
def money(amount: Money | float | None, currency: str = "") -> str:
    if amount is None:
        return "–"
    return str(amount) if isinstance(amount, Money) else written(amount, currency)


@register.filter
def hours(count: float | None) -> str:
    return "–" if count is None else duration(count * 3600)


@register.simple_tag(takes_context=True)
def sentence(context: template.Context, markup: str) -> str:
    """One that belongs to no record. The preview of a first file has no dataset yet, and so no masked column."""
    return reader_of(context.get("dataset") or Dataset()).sentence(markup)
