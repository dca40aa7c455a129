"""What surrounds a page's content, and the boxes that it is laid out in."""

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils.html import format_html

from triage.domain.core.clearance import is_paused
from triage.domain.core.jobs.health import lanes_without_worker
from triage.domain.core.permissions import datasets_reviewed_by
from triage.domain.desk.inbox import inbox_of
from triage.models import User
from triage.models.jobs import Lane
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


@register.inclusion_tag("parts/outages.html")
def outages(user: User) -> dict[str, object]:
    lanes = lanes_without_worker()
    return {"lanes": lanes, "none_alive": len(lanes) == len(Lane), "is_paused": is_paused(), "user": user}


@register.simple_block_tag
def capture(content: str) -> str:
    return content


@register.simple_block_tag
def card(content: str, title: str, aside: str = "") -> str:
    header = format_html('<div class="card-header"><h2>{}</h2><span class="muted">{}</span></div>', title, aside)
    return format_html('<section class="card">{}{}</section>', header, content)


@register.simple_block_tag
def panel(content: str, title: str, aside: str = "") -> str:
    """A card with padding around all of its content."""
    return card(format_html('<div class="card-body">{}</div>', content), title, aside)


@register.simple_block_tag
def table(content: str, classes: str = "", *, is_card: bool = False) -> str:
    """It scrolls sideways, by keyboard too, where it is wider than the page."""
    markup = '<div class="table-responsive{}" tabindex="0"><table class="table {}">{}</table></div>'
    return format_html(markup, " card" if is_card else "", classes, content)


@register.simple_block_tag(takes_context=True)
def post(context: template.Context, content: str, url_name: str = "", *arguments: object, confirm: str = "") -> str:
    """A form around one button. Without a URL's name, it posts to the page itself."""
    action = format_html(' action="{}"', reverse(url_name, args=arguments)) if url_name else ""
    question = format_html(' data-confirm="{}"', confirm) if confirm else ""
    token = CsrfTokenNode().render(context)
    return format_html('<form method="post"{}{} data-once>{}{}</form>', action, question, token, content)
