"""What people can do about a job."""

from functools import partial

from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404

from triage.celery import wake
from triage.domain.errors import Conflict
from triage.domain.jobs import CANCELLED, give_up, this_attempt
from triage.domain.permissions import Permission, datasets_of, require
from triage.models import User
from triage.models.jobs import Job


def get_job(user: User, job_id: int) -> Job:
    return get_object_or_404(Job, pk=job_id, dataset__in=datasets_of(user))


def cancel_job(user: User, job: Job) -> None:
    """A waiting job ends at once. A running one ends when it next reports progress, and keeps its turn until then."""
    require(user, Permission.MANAGE, job.dataset)
    if job.state == Job.State.QUEUED:
        give_up(job, Job.State.CANCELLED, CANCELLED)
    Job.objects.unfinished().filter(pk=job.pk).update(cancel_requested=True)
    job.refresh_from_db()
    if job.state == Job.State.DONE:
        raise Conflict("This job has already finished.")


def retry_job(user: User, job: Job) -> None:
    require(user, Permission.MANAGE, job.dataset)
    if not job.can_retry:
        raise Conflict("Only a job that failed or was cancelled can be retried.")
    this_attempt(job).update(
        state=Job.State.QUEUED,
        attempt=F("attempt") + 1,
        crashes=0,
        progress=0,
        error="",
        cancel_requested=False,
        finished_at=None,
    )
    transaction.on_commit(partial(wake, job.lane))
