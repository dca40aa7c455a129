from django import template

from triage.domain.core.jobs.health import lanes_without_worker
from triage.domain.ranking.scoring.assessments import is_assessed
from triage.models import Dataset
from triage.models.jobs import Lane

register = template.Library()


@register.inclusion_tag("jobs/worker_notice.html")
def worker_notice() -> dict[str, object]:
    lanes = lanes_without_worker()
    return {"lanes": lanes, "none_alive": len(lanes) == len(Lane)}


@register.inclusion_tag("jobs/queue_notice.html")
def queue_notice(dataset: Dataset) -> dict[str, object]:
    return {"is_being_made": not is_assessed(dataset)}
