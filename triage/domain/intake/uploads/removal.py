"""Removing a wrong upload, which leaves the rows that there would be had it never come."""

from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.uploads.changes import ANY_LOSS, Change, Loss, loss_from
from triage.domain.ranking.scoring.assessments import lane_for_rows
from triage.models import Dataset, Job, Upload, User


def loss_from_removing(upload: Upload) -> Loss:
    return loss_from(upload.dataset, Change(without=upload.pk)) if upload.is_live else Loss()


def remove_upload(user: User, upload: Upload) -> Job | None:
    """A failed upload goes at once. One with rows goes by the job that is returned."""
    require(user, Permission.MANAGE, upload.dataset)
    if not upload.is_finished:
        raise Conflict("This file is still being read. Wait for it, or cancel its job first.")
    if not upload.is_live:
        upload.delete()
        return None
    return request_removal(upload, user)


def request_removal(upload: Upload, user: User | None) -> Job:
    dataset, change = upload.dataset, {"without": upload.pk}
    arguments = {"upload": upload.pk, "status": upload.status, "user": user and user.pk, "accepted": ANY_LOSS}
    return enqueue("remove_upload", dataset, lane=lane_for_rows(dataset, upload.rows), change=change, **arguments)


def uploads_being_removed(dataset: Dataset) -> set[int]:
    return {job.arguments["upload"] for job in dataset.jobs.unfinished().filter(kind="remove_upload")}
