"""Asking for background work, reporting on it, and calling it off."""

import hashlib
import json
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from triage.celery import wake
from triage.domain.core.jobs.kinds import KINDS
from triage.models import Dataset
from triage.models.jobs import Job, JobQuerySet, Lane

# Files up to this size share the quick lane: larger spares more uploads a wait, and makes re-ranking wait longer.
QUICK_FILE_BYTES = 4 * 2**20
CANCELLED = "Cancelled."


class JobStopped(BaseException):
    """The job was cancelled, or handed to another worker. Not an `Exception`, so that no handler swallows it."""


def was_enqueued_today(kind: str, dataset: Dataset) -> bool:
    return dataset.jobs.filter(kind=kind, created_at__gte=dataset.start_of(dataset.today)).exists()


def lane_for(file_bytes: int) -> Lane:
    return Lane.QUICK if file_bytes <= QUICK_FILE_BYTES else Lane.LONG


@transaction.atomic
def enqueue(kind: str, dataset: Dataset, *, lane: str | None = None, **arguments: Any) -> Job:
    """Ask for a job, or join an identical one that is still waiting. Call it last in a transaction: it takes a lock."""
    fingerprint = hashlib.sha256(json.dumps([kind, arguments], sort_keys=True).encode()).hexdigest()
    identity = {"dataset": dataset, "fingerprint": fingerprint, "state": Job.State.QUEUED, "attempt": 0}
    # The lock keeps workers off a waiting job until the caller's changes are there for it to see.
    waiting = Job.objects.select_for_update().filter(**identity)
    while not (job := waiting.first()):
        new = Job(
            **identity, kind=kind, arguments=arguments, lane=lane or KINDS[kind].lane, sequence=KINDS[kind].sequence
        )
        Job.objects.bulk_create([new], ignore_conflicts=True)
    transaction.on_commit(partial(wake, str(job.lane)))
    return job


def report_progress(job: Job, fraction: float) -> None:
    """Record how far the job has come, from 0 to 1. Raises `JobStopped` if it should go no further."""
    if not this_attempt(job).filter(cancel_requested=False).update(progress=fraction, heartbeat=timezone.now()):
        raise JobStopped


def this_attempt(job: Job) -> JobQuerySet:
    """The job's record, unless it has moved on since `job` was read."""
    return Job.objects.filter(pk=job.pk, state=job.state, attempt=job.attempt)


@transaction.atomic
def give_up(job: Job, state: str, error: str) -> None:
    """End the job as failed or cancelled, and let its kind tidy up."""
    if this_attempt(job).update(state=state, error=error, finished_at=timezone.now()):
        job.refresh_from_db()
        if on_failure := KINDS[job.kind].on_failure:
            import_string(on_failure)(job)
