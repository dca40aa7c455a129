"""What people can do about a job."""

from collections.abc import Iterable
from functools import partial

from django.db import transaction
from django.db.models import F, Q, QuerySet

from triage.celery import wake
from triage.domain.core.errors import Conflict, get_or_not_found
from triage.domain.core.jobs.kinds import ROUTINE_KINDS
from triage.domain.core.jobs.lifecycle import CANCELLED, give_up, this_attempt
from triage.domain.core.permissions import Permission, datasets_of, require
from triage.models import Dataset, Upload, User
from triage.models.jobs import Job


def list_jobs(dataset: Dataset) -> QuerySet[Job]:
    """Newest first, but with those that are unfinished or failed before the rest."""
    routine = dataset.jobs.filter(kind__in=ROUTINE_KINDS, state=Job.State.DONE)
    jobs = dataset.jobs.exclude(pk__in=routine.order_by("-pk").values("pk")[1:])
    return jobs.alias(is_over=Q(state__in=[Job.State.DONE, Job.State.CANCELLED])).order_by("is_over", "-pk")


def get_job(user: User, job_id: int) -> Job:
    return get_or_not_found(Job.objects, pk=job_id, dataset__in=datasets_of(user))


def cancel_job(user: User, job: Job) -> None:
    """A waiting job ends at once. A running one ends when it next reports progress, and keeps its turn until then."""
    require(user, Permission.MANAGE, job.dataset)
    if job.state == Job.State.QUEUED:
        give_up(job, Job.State.CANCELLED, CANCELLED)
    Job.objects.unfinished().filter(pk=job.pk).update(cancel_requested=True)
    job.refresh_from_db()
    if job.state == Job.State.DONE:
        raise Conflict("This job has already finished.")


def dismiss_job(user: User, job: Job) -> None:
    """Take a job that failed or was cancelled off the list. A study's job goes with the study."""
    require(user, Permission.MANAGE, job.dataset)
    if not job.can_retry or job.kind == "study":
        raise Conflict("Only a job that failed or was cancelled can be dismissed, and a study is removed on its page.")
    this_attempt(job).delete()


def uploads_of(dataset: Dataset, jobs: Iterable[Job]) -> dict[int, Upload]:
    """By job, the upload that it works on."""
    wanted = {job.pk: job.arguments["upload"] for job in jobs if "upload" in job.arguments}
    uploads = dataset.uploads.only("dataset", "name").in_bulk(wanted.values())
    return {job: uploads[upload] for job, upload in wanted.items() if upload in uploads}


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
