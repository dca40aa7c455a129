"""A dataset's values in a template, through the page's `mask`."""

from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def shown_message(context: template.Context, text: str) -> str:
    """The preview of a first file has no dataset yet, and so no masked column."""
    return context["reader"].message(text) if "reader" in context else text
