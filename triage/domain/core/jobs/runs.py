"""The worker's side of a job: claiming it, running it, and recovering it when the worker dies."""

import logging
import socket
import time
from contextlib import suppress
from datetime import timedelta

from django.db import IntegrityError, OperationalError, close_old_connections, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from detection.errors import InputError
from triage.celery import wake
from triage.domain.core.jobs.kinds import KINDS, ROUTINE_KINDS
from triage.domain.core.jobs.lifecycle import CANCELLED, JobStopped, give_up, this_attempt
from triage.domain.core.jobs.repeating import repeating
from triage.domain.core.jobs.turns import in_turn, runnable_jobs
from triage.infrastructure.bucket import is_bucket_outage
from triage.infrastructure.logs import describe
from triage.models.jobs import HEARTBEAT_INTERVAL, SILENCE_LIMIT, Job, Lane, Worker

logger = logging.getLogger(__name__)

# More rides out more bad luck; fewer lets a job that kills its worker hold up the lane for less time.
MAX_CRASHES = 3
ROUTINE_RECORD_LIFE = timedelta(days=2)
RECORD_LIFE = timedelta(days=30)
BUCKET_PAUSE = timedelta(seconds=10)
"""Before the last try. Longer outlasts more outages, and holds up the lane."""
WORKER_DIED = "The worker died while running this job, which most often means that it ran out of memory"


def worker_name(pid: int | None) -> str:
    return f"{pid}@{socket.gethostname()}"


def claim_next(lane: Lane, worker: str, *, oldest_first: bool = False) -> Job | None:
    jobs = runnable_jobs().filter(lane=lane)
    jobs = jobs.order_by("pk") if oldest_first else in_turn(jobs)
    # The constraint on sequences decides a race with a job that is being retried.
    with suppress(IntegrityError), transaction.atomic():
        if job := jobs.select_for_update(skip_locked=True).first():
            job.state, job.worker, job.progress = Job.State.RUNNING, worker, 0
            job.attempt += 1
            job.started_at = job.heartbeat = timezone.now()
            job.save()
        return job
    return None


def run(job: Job) -> None:
    """Run a claimed job and record how it ended. An error that nobody foresaw is recorded, then raised."""
    started = time.monotonic()
    try:
        with repeating(lambda: this_attempt(job).update(heartbeat=timezone.now()), every=HEARTBEAT_INTERVAL):
            import_string(KINDS[job.kind].handler)(job)
    except JobStopped:
        give_up(job, Job.State.CANCELLED, CANCELLED)
    except InputError as error:
        give_up(job, Job.State.FAILED, error.markup)
    except OperationalError as error:
        close_old_connections()
        _recover(job, f"The database failed ({describe(error)})")
    except Exception as error:
        if is_bucket_outage(error):
            time.sleep(BUCKET_PAUSE.total_seconds() if job.crashes == MAX_CRASHES - 2 else 0)
            _recover(job, f"The bucket could not be reached ({describe(error)})")
            return
        give_up(
            job, Job.State.FAILED, f"The job failed ({describe(error)}). Retry it, or ask an admin to read the log."
        )
        raise
    else:
        if this_attempt(job).update(state=Job.State.DONE, progress=1, finished_at=timezone.now()):
            job.state = Job.State.DONE
    logger.info("%s: %s after %.1f s.", job, job.state, time.monotonic() - started)


def wake_workers() -> None:
    """Wake each lane that has a job to run and a worker to run it. This makes up for any message that was lost."""
    staffed = runnable_jobs().filter(lane__in=Worker.objects.values("lane"))
    for lane in set(staffed.values_list("lane", flat=True)):
        wake(lane)


def sweep() -> None:
    """Recover the jobs of workers that have fallen silent."""
    cutoff = timezone.now() - SILENCE_LIMIT
    for job in Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=cutoff):
        _recover(job, WORKER_DIED)
    for worker in Worker.objects.filter(heartbeat__lt=cutoff):
        worker.delete()
    wake_workers()


def release_worker(worker: str, *, crashed: bool) -> None:
    """Put back the job of a worker that is known to be gone, without waiting for its silence."""
    for job in Job.objects.filter(state=Job.State.RUNNING, worker=worker):
        if crashed:
            _recover(job, WORKER_DIED)
        else:
            this_attempt(job).update(state=Job.State.QUEUED)
    Worker.objects.filter(name=worker).delete()


def forget_routine_jobs() -> None:
    Job.objects.filter(kind__in=ROUTINE_KINDS, finished_at__lt=timezone.now() - ROUTINE_RECORD_LIFE).delete()
    Job.objects.filter(study=None, finished_at__lt=timezone.now() - RECORD_LIFE).delete()


def _recover(job: Job, cause: str) -> None:
    logger.warning("%s: %s.", job, cause)
    if job.cancel_requested:
        give_up(job, Job.State.CANCELLED, CANCELLED)
    elif job.crashes + 1 >= MAX_CRASHES:
        give_up(job, Job.State.FAILED, f"{cause}. It was tried {MAX_CRASHES} times.")
    else:
        this_attempt(job).update(state=Job.State.QUEUED, crashes=F("crashes") + 1)
