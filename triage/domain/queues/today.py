"""Today's queue: building it, keeping it ranked, and making it longer."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q

from detection.errors import InputError
from triage.domain.changes import record_change
from triage.domain.jobs.lifecycle import enqueue, report_progress
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require, reviewers_of
from triage.domain.queues.slots import fill_slots, trim_to_size
from triage.domain.scoring.assessments import assess_missing, is_assessed, request_reassessment
from triage.models import AlertSlot, Dataset, Decision, Job, Queue, User
from triage.models.validators import MAX_CAPACITY

_IN_SLOT = Q(alerts__slot__in=[slot for slot in AlertSlot if slot != AlertSlot.FLAGGED])
PROGRESS_COUNTS = {
    "total": Count("alerts", filter=_IN_SLOT),
    "done": Count("alerts", filter=_IN_SLOT & Q(alerts__decision__in=Decision.values)),
    "confirmed": Count("alerts", filter=_IN_SLOT & Q(alerts__decision=Decision.CONFIRM)),
}


@dataclass(frozen=True)
class Progress:
    size: int
    total: int
    """Alerts in the queue: fewer than its size when the pool runs out or the queue stops at the line."""
    done: int
    confirmed: int


def capacity_today(dataset: Dataset) -> int:
    today = dataset.today
    if not dataset.capacity_per_analyst or today.isoformat() in dataset.days_off:
        return dataset.capacity_on(today)
    return sum(member.capacity_on(today) for member in dataset.memberships.filter(user__in=reviewers_of(dataset)))


def open_queue(dataset: Dataset) -> Queue:
    """Today's queue, which may not be filled yet."""
    defaults: dict[str, Any] = {"capacity": lambda: capacity_today(dataset)}
    return dataset.queues.get_or_create(date=dataset.today, defaults=defaults)[0]


def todays_queue(dataset: Dataset) -> Queue:
    """Today's queue, built on the spot if the scheduler has not got to it."""
    queue = open_queue(dataset)
    return queue if queue.ranking_applied else refill_queue(dataset)


def refill_queue(dataset: Dataset) -> Queue:
    """Rank today's waiting slots afresh, from every row and verdict that has arrived."""
    queue = open_queue(dataset)
    with locked(dataset):
        Queue.objects.filter(pk=queue.pk).update(rankings_started=F("rankings_started") + 1)
        queue = Queue.objects.select_related("dataset").get(pk=queue.pk)
    assess_missing(queue.dataset)
    fill_slots(queue)
    queue.refresh_from_db()
    return queue


def request_rerank(dataset: Dataset) -> None:
    enqueue("rerank", dataset)


def rerank(job: Job) -> None:
    """The quick job. Assessing can take long, so it leaves that to the job below."""
    if is_assessed(job.dataset):
        refill_queue(job.dataset)
    else:
        request_reassessment(job.dataset)


def reassess(job: Job) -> None:
    assess_missing(job.dataset, lambda fraction: report_progress(job, fraction))
    refill_queue(job.dataset)


def follow_settings(dataset: Dataset) -> None:
    """Bring today's queue in line with a changed capacity or setting."""
    with locked(dataset):
        if queue := dataset.queues.filter(date=dataset.today).first():
            queue.capacity, queue.is_filled = capacity_today(dataset), False
            queue.save(update_fields=["capacity", "is_filled"])
            trim_to_size(queue)
            request_rerank(dataset)


def add_slots(user: User, dataset: Dataset, count: int = 10) -> Queue:
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        queue = open_queue(dataset)
        # If the capacity was lowered, more may have been served than the queue now holds.
        size = max(queue.size, queue.alerts.served().count()) + count
        if size - queue.capacity > MAX_CAPACITY:
            raise InputError(f"A day can have at most {MAX_CAPACITY:,} extra slots.")
        record_change(dataset, user, f"Slots on {queue.date}", queue.size, size)
        queue.extra, queue.is_filled = size - queue.capacity, False
        queue.save(update_fields=["extra", "is_filled"])
    return refill_queue(dataset)


def progress_of(queue: Queue) -> Progress:
    return Progress(queue.size, **Queue.objects.filter(pk=queue.pk).aggregate(**PROGRESS_COUNTS))
