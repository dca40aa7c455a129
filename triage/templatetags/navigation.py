"""The sidebar and the tabs."""

from django import template

from triage.domain.core.permissions import datasets_reviewed_by
from triage.domain.desk.inbox import inbox_of
from triage.models import User
from triage.web.navigation import Navigation, navigation

register = template.Library()


@register.simple_tag(takes_context=True)
def navigation_here(context: template.RequestContext) -> Navigation:
    return navigation(context.request, getattr(context.request, "dataset", None), context.get("can") or {})


@register.filter
def reviews_several(user: User) -> bool:
    return datasets_reviewed_by(user).count() > 1


@register.filter
def inbox_count(user: User) -> int:
    """What asks for attention, which an open case that is not due does not."""
    inbox = inbox_of(user)
    return sum(waiting.count() for waiting in (inbox.assigned, inbox.mentions, inbox.unsure, inbox.due))
