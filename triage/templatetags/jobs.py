from django import template

from triage.domain.jobs.health import lanes_without_worker
from triage.models.jobs import Lane

register = template.Library()


@register.inclusion_tag("jobs/worker_notice.html")
def worker_notice() -> dict[str, object]:
    lanes = lanes_without_worker()
    return {"lanes": lanes, "none_alive": len(lanes) == len(Lane)}
