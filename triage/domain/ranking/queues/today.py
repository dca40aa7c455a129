"""Today's queue: building it, keeping it ranked, and making it longer."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

from django.db.models import Count, F, Q

from detection.errors import InputError
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue, report_progress
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.capacity import capacity_today
from triage.domain.ranking.queues.pool import is_large
from triage.domain.ranking.queues.slots import fill_slots, trim_to_size
from triage.domain.ranking.scoring.assessments import (
    OnProgress,
    assess_dataset,
    current_scoring,
    is_assessed,
    is_rebuild_due,
    prepare_rebuild,
    request_reassessment,
)
from triage.domain.ranking.scoring.working_set import NotAssessed
from triage.models import AlertSlot, Dataset, Decision, Job, Queue, User
from triage.models.validators import MAX_CAPACITY

_IN_SLOT = Q(alerts__slot__in=[slot for slot in AlertSlot if slot != AlertSlot.FLAGGED], alerts__withdrawn=False)
PROGRESS_COUNTS = {
    "total": Count("alerts", filter=_IN_SLOT),
    "done": Count("alerts", filter=_IN_SLOT & Q(alerts__decision__in=Decision.values)),
    "confirmed": Count("alerts", filter=_IN_SLOT & Q(alerts__decision=Decision.CONFIRM)),
}

MOST_ROUNDS = 3

_ranking_locks = defaultdict[int, Lock](Lock)
"""By dataset. Requests that come together share one ranking, where each would take its own memory and core."""


@dataclass(frozen=True)
class Progress:
    size: int
    total: int
    """Alerts in the queue: fewer than its size when the pool runs out or the queue stops at the line."""
    done: int
    confirmed: int


def open_queue(dataset: Dataset) -> Queue:
    """Today's queue, which may not be filled yet."""
    defaults: dict[str, Any] = {"capacity": lambda: capacity_today(dataset)}
    return dataset.queues.get_or_create(date=dataset.today, defaults=defaults)[0]


def todays_queue(dataset: Dataset) -> Queue:
    """Today's queue, built on the spot if the scheduler has not got to it."""
    queue = open_queue(dataset)
    return queue if queue.ranking_applied else fill_queue(dataset)


def fill_queue(dataset: Dataset) -> Queue:
    """For requests. Rank any slots that wait for it, if that is quick. Otherwise a job does."""
    with _ranking_locks[dataset.pk]:
        queue = open_queue(dataset)
        if queue.is_filled:
            return queue
        scoring = current_scoring(dataset)
        if scoring and is_large(scoring) and not queue.ranking_applied:
            request_rerank(dataset)
            return queue
        with suppress(NotAssessed):
            refill_queue(dataset)
    return open_queue(dataset)


def is_being_made(dataset: Dataset) -> bool:
    """Whether today's queue waits for a job. Meanwhile the alerts that it has are served."""
    return not is_assessed(dataset) or dataset.queues.filter(date=dataset.today, ranking_applied=0).exists()


def refill_queue(dataset: Dataset, *, whole: bool = False) -> Queue:
    """Rank today's waiting slots afresh, from every row and verdict that has arrived. Raises NotAssessed."""
    queue = open_queue(dataset)
    with locked(dataset):
        Queue.objects.filter(pk=queue.pk).update(rankings_started=F("rankings_started") + 1)
        queue = Queue.objects.select_related("dataset").get(pk=queue.pk)
    fill_slots(queue, whole=whole or not queue.ranking_applied)
    if is_rebuild_due(queue.dataset):
        request_reassessment(queue.dataset)
    queue.refresh_from_db()
    return queue


def assess_and_rank(dataset: Dataset, progress: OnProgress = lambda fraction: None, *, rebuild: bool = False) -> None:
    """For jobs of the sequence "rows". It goes round again if a setting changed, or a cached file was lost."""
    for _ in range(MOST_ROUNDS):
        assess_dataset(dataset, progress, rebuild=rebuild)
        with suppress(NotAssessed):
            refill_queue(Dataset.objects.get(pk=dataset.pk), whole=rebuild)
            return


def request_rerank(dataset: Dataset) -> None:
    enqueue("rerank", dataset)


def rerank(job: Job) -> None:
    """The quick job. Assessing can take long, so it leaves that to the job below."""
    with suppress(NotAssessed):
        refill_queue(job.dataset, whole=not open_queue(job.dataset).is_filled)


def rank_whole(job: Job) -> None:
    with suppress(NotAssessed):
        refill_queue(job.dataset, whole=True)


def reassess(job: Job) -> None:
    dataset, progress, rebuild = job.dataset, partial(report_progress, job), is_rebuild_due(job.dataset)
    if rebuild and not prepare_rebuild(dataset, progress):
        request_reassessment(dataset)
    else:
        assess_and_rank(dataset, progress, rebuild=rebuild)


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
        before, added = queue.size, size - queue.size
        Queue.objects.filter(pk=queue.pk).update(extra=F("extra") + added, is_filled=False)
    try:
        queue = fill_queue(dataset)
    except BaseException:
        Queue.objects.filter(pk=queue.pk).update(extra=F("extra") - added)
        raise
    record_change(dataset, user, f"Slots on {queue.date}", before, size)
    return queue


def progress_of(queue: Queue) -> Progress:
    return Progress(queue.size, **Queue.objects.filter(pk=queue.pk).aggregate(**PROGRESS_COUNTS))
