"""Removing a wrong upload, which leaves the rows that there would be had it never come."""

from dataclasses import replace

from detection.arrays import among
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.uploads.changes import ANY_LOSS, Change, Loss, plan_removal
from triage.domain.ranking.scoring.assessments import lane_for_rows
from triage.domain.store.storage.rows import keys_sent_in, select, with_keys
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Alert, Dataset, Job, Segment, Upload, User


def loss_from_removing(upload: Upload) -> Loss:
    """A dry run that a request can wait for: cells are read only of the rows that alerts and cases name."""
    dataset, change = upload.dataset, Change(without=upload.pk)
    keys, naming = keys_sent_in(dataset, upload.pk), (Alert.with_withdrawn.filter(dataset=dataset), dataset.case_rows)
    named = [key for records in naming for key in records.values_list("key", flat=True)]
    plan = plan_removal(dataset, change, keys, scope=keys[among(keys, named)])
    if plan.schema.columns and set(plan.schema.roles.ranked_columns).difference(plan.schema.types):
        plan = plan_removal(dataset, change, keys, scope=keys)  # The other rows may keep that column.
    lines = select(dataset, [ORIGIN], with_keys(keys), Segment.Log)
    staying = lines[KEY].to_numpy()[lines[ORIGIN].to_numpy() // KEYS_AN_UPLOAD != upload.pk]
    return replace(plan.loss(dataset, plan.fates(dataset)), rows=int((~among(keys, staying)).sum()))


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
