from django import template

from triage.domain.core.clearance import is_paused
from triage.models import User

register = template.Library()


@register.inclusion_tag("sources/paused_notice.html")
def paused_notice(user: User) -> dict[str, bool]:
    return {"is_paused": is_paused(), "may_resume": user.is_admin}
