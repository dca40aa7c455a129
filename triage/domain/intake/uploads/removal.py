"""Removing a wrong upload, which leaves the dataset that there would be had it never come."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from detection.arrays import among
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import enqueue, report_progress
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.datasets.rebuilds import lane_to_rebuild
from triage.domain.intake.uploads.rebuilding import Change, rebuild
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.store.storage.compaction import request_compaction
from triage.domain.store.storage.filters import one_of
from triage.domain.store.storage.rows import keys_sent_in, select
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import NO_DECISION, Dataset, DriftCheck, Job, Segment, Upload, User


@dataclass(frozen=True)
class Loss:
    rows: int
    alerts: int
    """Those that were served."""
    verdicts: int
    kept_rows: int
    """Its rows that another upload also holds."""


def loss_from_removing(upload: Upload) -> Loss:
    dataset = upload.dataset
    keys = keys_sent_in(dataset, upload.pk)
    sent = select(dataset, [ORIGIN], one_of(KEY, pa.array(keys)), Segment.Log)
    sent_keys, senders = sent[KEY].to_numpy(), sent[ORIGIN].to_numpy() // KEYS_AN_UPLOAD
    stays = sent_keys[senders != upload.pk]
    lost = int((~among(keys, stays)).sum())
    if set(upload.updated_columns).intersection(dataset.roles.ranked_columns):
        stays = sent_keys[senders > upload.pk]  # Its corrections go, with the verdicts on them.

    served = list(dataset.alerts.served().filter(upload=upload).values_list("key", "decision"))
    gone = ~among([key for key, _ in served], stays)
    decided = np.array([decision != NO_DECISION for _, decision in served], bool)
    return Loss(lost, int(gone.sum()), int((gone & decided).sum()), len(keys) - lost)


def remove_upload(user: User, upload: Upload) -> Job | None:
    """A failed upload goes at once. One with rows goes by the job that is returned."""
    dataset = upload.dataset
    require(user, Permission.MANAGE, dataset)
    if not upload.is_finished:
        raise Conflict("This file is still being read. Wait for it, or cancel its job first.")
    if not upload.is_live:
        upload.delete()
        return None
    return enqueue("remove_upload", dataset, lane=lane_to_rebuild(dataset, upload.pk), upload=upload.pk, user=user.pk)


def uploads_being_removed(dataset: Dataset) -> set[int]:
    return {job.arguments["upload"] for job in dataset.jobs.unfinished().filter(kind="remove_upload")}


def remove(job: Job) -> None:
    dataset, user = job.dataset, User.objects.get(pk=job.arguments["user"])
    if upload := dataset.uploads.filter(pk=job.arguments["upload"]).first():

        def forget() -> None:
            record_change(dataset, user, f"Upload {upload.name}", f"{upload.rows:,} rows", "removed")
            Upload.objects.filter(pk=upload.pk).delete()

        remake(job, Change(upload, user, on_commit=forget))
    else:
        assess_and_rank(dataset)


def take_back(job: Job) -> None:
    """An upload that failed or was cancelled after its rows were stored must leave none."""
    if upload := job.dataset.uploads.live().filter(pk=job.arguments["upload"], status=Upload.Status.FAILED).first():
        remake(job, Change(upload, upload.user))


def remake(job: Job, change: Change) -> None:
    """Rebuild the rows, and all that follows from them."""
    dataset = job.dataset
    assigned = dict(
        dataset.alerts.waiting().filter(queue__date=dataset.today, assignee__gt=0).values_list("key", "assignee")
    )

    def on_commit() -> None:
        change.on_commit()
        if change.without:
            # The uploads after a removed one were judged against it.
            later = DriftCheck.objects.filter(dataset=dataset, last_upload__gt=change.without.pk)
            later.update(last_upload=change.without.pk)
        request_compaction(dataset)
        if dataset.columns:
            enqueue("recalibrate", dataset)
            enqueue("check_drift", dataset)

    progress = partial(report_progress, job)
    rebuild(dataset, Change(change.without, change.user, change.wishes, change.timezone, progress, on_commit))
    assess_and_rank(dataset)
    for key, assignee in assigned.items():
        dataset.alerts.waiting().filter(queue__date=dataset.today, key=key).update(assignee=assignee)
