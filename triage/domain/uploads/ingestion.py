"""The job that takes an upload from a received file to rows in today's queue."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from django.core.files.storage import default_storage
from django.db import transaction

from detection.errors import InputError
from detection.tables.reading import settled
from detection.tables.role_checks import match_roles
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import Table, take_rows
from triage.domain.changes import record_change
from triage.domain.jobs.lifecycle import report_progress
from triage.domain.locks import locked
from triage.domain.queues.today import refill_queue
from triage.domain.scoring.assessments import assess_upload
from triage.domain.storage.row_files import FINGERPRINT, FRESH, KEY, ROW, Contents, RowFile, write_rows
from triage.domain.storage.rows import KEYS_AN_UPLOAD
from triage.domain.uploads.columns import forget_columns, reread_uploads
from triage.domain.uploads.overlap import Overlap, find_overlap
from triage.domain.uploads.reading import OPTIONS, check_columns, compare_columns, read_for, remember
from triage.models import Dataset, Job, Upload
from triage.models.datasets import ROLES

READ, STORED, ASSESSED = 0.2, 0.3, 0.9
"""How far the progress bar stands after each step."""


def ingest(job: Job) -> None:
    upload = job.dataset.uploads.filter(pk=job.arguments["upload"]).first()
    if upload is None:
        return
    Upload.objects.filter(pk=upload.pk).update(status=Upload.Status.RUNNING, error="")
    if not upload.is_live:
        if job.dataset.uploads.live().filter(pk__gt=upload.pk).exists():
            raise InputError("Newer files have been added since this one. Add it again from the uploads page.")
        reread_uploads(job)
        table = _store(upload, job)
        assess_upload(upload, lambda fraction: report_progress(job, STORED + fraction * (ASSESSED - STORED)))
        report_progress(job, ASSESSED)
        _go_live(upload, table)
    refill_queue(job.dataset)
    Upload.objects.filter(pk=upload.pk).update(status=Upload.Status.DONE)


def mark_failed(job: Job) -> None:
    upload = job.dataset.uploads.filter(pk=job.arguments["upload"]).first()
    if upload is None:
        return
    if upload.is_live:
        upload.status = Upload.Status.DONE  # Only the queue is missing, and the next visit builds it.
    else:
        _discard_rows(upload)
        upload.status, upload.error = Upload.Status.FAILED, job.error or "It was cancelled."
        upload.rows = upload.new_rows = upload.stored_rows = 0
        if job.started_at and job.dataset.columns and not job.dataset.uploads.live().exists():
            forget_columns(job.dataset)
    upload.save()


def _store(upload: Upload, job: Job) -> Table:
    """Read the file and store its rows. Returns the table without its rows, which are no longer needed in memory."""
    dataset = upload.dataset
    chosen = replace(ROLES.validate_python(upload.roles), timezone=dataset.timezone) if upload.roles else None
    is_first = not dataset.columns
    options = OPTIONS.validate_python(upload.options)
    table = settled(
        read_for(dataset, upload.source, options.for_roles(chosen or dataset.roles) if is_first else options)
    )
    report_progress(job, READ)
    if is_first:
        dataset.roles = _first_roles(table, dataset, chosen)
    notices, roles = compare_columns(table, dataset), dataset.roles
    check_columns(roles, table.types, table.values)

    earlier = dataset.uploads.live().filter(stored_rows__gt=0).reverse().values_list("path", flat=True)
    overlap = find_overlap(table, roles, [RowFile(path) for path in earlier])
    rows = _keyed(upload, overlap)
    path = write_rows(dataset.pk, rows, Contents(table.names, overlap.identity, dataset.timezone, table.layout))
    with ExitStack() as unless_saved:
        unless_saved.callback(default_storage.delete, path)
        report_progress(job, STORED)
        with locked(dataset):
            _discard_rows(upload)
            upload.path, upload.notices = path, [*table.notices, *notices, *overlap.notices]
            upload.save(update_fields=["path", "notices", "rows", "new_rows", "stored_rows", "lowest_key"])
            if is_first:
                # The assessment reads the roles from the dataset. If it fails, mark_failed takes them back.
                remember(dataset, table, upload.options)
                dataset.save(update_fields=["columns", "read_options", "stored_roles"])
            unless_saved.pop_all()
    return table.take(np.empty(0, np.int64))


def _first_roles(table: Table, dataset: Dataset, chosen: Roles | None) -> Roles:
    roles = chosen or match_roles(dataset.roles, table.names)
    return roles if chosen or roles.numbers or roles.categories else suggest_roles(table.values, roles).roles


def _keyed(upload: Upload, overlap: Overlap) -> pa.Table:
    """The rows as they are stored. Sets the upload's counts."""
    table = overlap.table
    keys, fresh = upload.pk * KEYS_AN_UPLOAD + table.rows, np.ones(len(table), bool)
    for match in overlap.matches:
        keys[match.positions], fresh[match.positions] = match.stored[KEY].to_numpy(), match.changed
    upload.rows, upload.stored_rows = len(table), int(fresh.sum())
    upload.new_rows = len(table) - sum(len(match.positions) for match in overlap.matches)
    upload.lowest_key = int(keys[fresh].min()) if fresh.any() else 0

    own = {KEY: keys, ROW: table.rows, FRESH: fresh, FINGERPRINT: overlap.fingerprints}
    rows = pa.table(own | dict(zip(table.names, table.values.columns, strict=True)) | _carried_over(overlap))
    return take_rows(rows, np.argsort(keys)) if overlap.matches else rows


def _carried_over(overlap: Overlap) -> dict[str, pa.ChunkedArray]:
    """The stored values of the columns that this file lacks, so that an update does not blank them."""
    if not overlap.matches:
        return {}
    stored = pa.concat_tables([match.stored for match in overlap.matches], promote_options="permissive")
    lacking = set(stored.column_names) - {KEY, ROW, FRESH, FINGERPRINT, *overlap.table.names}
    places = np.full(len(overlap.table), -1)
    places[np.concatenate([match.positions for match in overlap.matches])] = np.arange(len(stored))
    return {name: stored[name].take(pa.array(places, mask=places < 0)) for name in sorted(lacking)}


def _go_live(upload: Upload, table: Table) -> None:
    dataset = upload.dataset
    with locked(dataset):
        dataset.refresh_from_db()
        remember(dataset, table, upload.options)
        dataset.save(update_fields=["columns", "read_options"])
        if Upload.objects.filter(pk=upload.pk, is_live=False).update(is_live=True):
            counts = f"{upload.new_rows:,} new rows, {upload.updated_rows:,} updated"
            record_change(dataset, upload.user, f"Upload {upload.name}", after=counts)


def _discard_rows(upload: Upload) -> None:
    """Whatever an unfinished attempt left."""
    upload.batches.all().delete()
    if upload.path:
        transaction.on_commit(partial(default_storage.delete, upload.path))
        upload.path = ""
