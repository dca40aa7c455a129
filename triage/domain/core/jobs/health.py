"""Which parts of the installation are alive."""

from django.db import DatabaseError
from django.utils import timezone

from triage.models.jobs import SILENCE_LIMIT, Lane, Worker


def database_answers() -> bool:
    try:
        Worker.objects.exists()
    except DatabaseError:
        return False
    return True


def record_heartbeat(worker: str, lane: Lane) -> None:
    Worker.objects.update_or_create(name=worker, defaults={"lane": lane, "heartbeat": timezone.now()})


def lanes_without_worker() -> list[Lane]:
    served = set(Worker.objects.filter(heartbeat__gte=timezone.now() - SILENCE_LIMIT).values_list("lane", flat=True))
    return [lane for lane in Lane if lane not in served]
