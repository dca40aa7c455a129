"""How studies write a figure and a parameter's name."""

from django import template

from detection.evaluation.wording import figure

register = template.Library()
register.filter("decimal", figure)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")
