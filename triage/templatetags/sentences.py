"""Sentences that belong to no record, such as the notices of a preview."""

from django import template

from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset

register = template.Library()


@register.simple_tag(takes_context=True)
def sentence(context: template.Context, markup: str) -> str:
    """The preview of a first file has no dataset yet, and so no masked column."""
    return reader_of(context.get("dataset") or Dataset()).sentence(markup)
