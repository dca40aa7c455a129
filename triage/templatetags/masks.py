"""A dataset's values in a template, through the page's `mask`."""

from typing import Any

from django import template

register = template.Library()


@register.simple_tag(takes_context=True)
def shown(context: template.Context, column: str, value: Any) -> Any:
    return context["mask"].value(column, value)


@register.simple_tag(takes_context=True)
def shown_text(context: template.Context, text: str, cells: dict[str, Any] | None = None) -> str:
    return context["mask"].text(text, cells)


@register.simple_tag(takes_context=True)
def shown_message(context: template.Context, text: str) -> str:
    """The preview of a first file has no dataset yet, and so no masked column."""
    return context["mask"].message(text) if "mask" in context else text


@register.simple_tag(takes_context=True)
def reference(context: template.Context, column: str, value: Any) -> str:
    return context["mask"].reference(column, value)
