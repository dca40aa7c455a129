"""Removing a wrong upload. A row that another upload also holds stays, with its verdicts."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from django.core.files.storage import default_storage
from django.db import transaction

from detection.arrays import Keys, among
from triage.domain.changes import record_change
from triage.domain.errors import Conflict
from triage.domain.jobs.lifecycle import enqueue, lane_for, report_progress
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.today import follow_settings
from triage.domain.storage.row_files import FRESH, KEY, RowFile, write_rows
from triage.domain.storage.rows import fetch_rows
from triage.domain.uploads.columns import forget_columns
from triage.models import NO_DECISION, Alert, Batch, Dataset, Job, Upload, User


@dataclass(frozen=True)
class Loss:
    rows: int
    alerts: int
    """Those that were served."""
    verdicts: int
    kept_rows: int
    """Its rows that another upload also holds."""


def loss_from_removing(upload: Upload) -> Loss:
    lost = _keys_only_in(upload)
    served = list(upload.dataset.alerts.served().values_list("key", "decision"))
    gone = among(np.array([key for key, _ in served], np.int64), lost)
    decided = np.array([decision != NO_DECISION for _, decision in served], bool)
    return Loss(len(lost), int(gone.sum()), int((gone & decided).sum()), upload.rows - len(lost))


def remove_upload(user: User, upload: Upload) -> Job | None:
    """A failed upload goes at once. One with rows goes by the job that is returned."""
    require(user, Permission.MANAGE, upload.dataset)
    if not upload.is_finished:
        raise Conflict("This file is still being read. Wait for it, or cancel its job first.")
    if not upload.is_live:
        upload.delete()
        return None
    return enqueue("remove_upload", upload.dataset, lane=lane_for(upload.size), upload=upload.pk, user=user.pk)


def uploads_being_removed(dataset: Dataset) -> set[int]:
    return {job.arguments["upload"] for job in dataset.jobs.unfinished().filter(kind="remove_upload")}


def remove(job: Job) -> None:
    dataset = job.dataset
    upload = dataset.uploads.live().filter(pk=job.arguments["upload"]).first()
    if upload is None:
        return
    lost, heirs = _keys_only_in(upload), _hand_on_rows(upload)
    report_progress(job, 0.9)
    with locked(dataset):
        for heir, old_path in heirs:
            heir.save(update_fields=["path", "new_rows", "stored_rows", "lowest_key"])
            transaction.on_commit(partial(default_storage.delete, old_path))
        Upload.objects.filter(pk=upload.pk).update(is_live=False)
        _move_alerts(upload)
        outcomes = np.array(dataset.outcomes.values_list("pk", "key"), np.int64).reshape(-1, 2)
        orphans = outcomes[among(outcomes[:, 1], lost), 0].tolist()
        for start in range(0, len(orphans), 500):
            dataset.outcomes.filter(pk__in=orphans[start : start + 500]).delete()
        # Later uploads were judged against this one's rows.
        Batch.objects.filter(upload__dataset=dataset, upload__gt=upload.pk).delete()
        user = User.objects.get(pk=job.arguments["user"])
        record_change(dataset, user, f"Upload {upload.name}", f"{len(lost):,} rows", "removed")
        upload.delete()
        if not dataset.uploads.live().exists():
            dataset.refresh_from_db()
            forget_columns(dataset)
        follow_settings(dataset)


def _keys_of(upload: Upload, *, fresh_only: bool = False) -> Keys:
    marks = RowFile(upload.path).read([KEY, FRESH])
    return (marks.filter(marks[FRESH]) if fresh_only else marks)[KEY].to_numpy()


def _keys_only_in(upload: Upload) -> Keys:
    keys = _keys_of(upload) if upload.is_live else np.empty(0, np.int64)
    for other in upload.dataset.uploads.live().exclude(pk=upload.pk):
        keys = np.setdiff1d(keys, _keys_of(other), assume_unique=True)
    return keys


def _hand_on_rows(upload: Upload) -> list[tuple[Upload, str]]:
    """Make each of its rows count in the next upload that holds it. Returns those, unsaved, with their old paths."""
    uploads, heirs = upload.dataset.uploads.live(), []
    leaving = first_here = _keys_of(upload, fresh_only=True)
    for earlier in uploads.filter(pk__lt=upload.pk):
        first_here = np.setdiff1d(first_here, _keys_of(earlier), assume_unique=True)
    for later in uploads.filter(pk__gt=upload.pk):
        keys = _keys_of(later)
        inherited = among(keys, leaving)
        if not inherited.any():
            continue
        heirs.append((later, later.path))
        file = RowFile(later.path)
        rows = file.read()
        fresh = rows[FRESH].to_numpy() | inherited
        rows = rows.set_column(rows.schema.get_field_index(FRESH), FRESH, pa.array(fresh))
        later.path = write_rows(later.dataset_id, rows, file.contents)
        later.new_rows += int(among(keys[inherited], first_here).sum())
        later.stored_rows, later.lowest_key = int(fresh.sum()), int(keys[fresh].min())
        leaving = np.setdiff1d(leaving, keys, assume_unique=True)
    return heirs


def _move_alerts(upload: Upload) -> None:
    """Point its alerts at the uploads that now hold their rows. The others go with it."""
    alerts = list(upload.alerts.only("key"))
    rows = fetch_rows(upload.dataset, [alert.key for alert in alerts])
    moved = [alert for alert in alerts if alert.key in rows]
    for alert in moved:
        alert.upload_id, alert.row = rows[alert.key].upload_id, rows[alert.key].row
    Alert.objects.bulk_update(moved, ["upload", "row"], batch_size=200)
