"""The job that takes an upload from a received file to rows in today's queue."""

from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone

from detection.errors import InputError
from detection.tables.names import listed
from detection.tables.reading import settled
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue, lane_for, report_progress
from triage.domain.core.locks import locked
from triage.domain.intake.uploads.merging import MERGED_FIELDS, Arrival, Merger, answers_of, first_roles_of
from triage.domain.intake.uploads.reading import check_columns, check_fit
from triage.domain.intake.uploads.rebuilding import rebuild
from triage.domain.intake.uploads.schema import Schema, adopt, schema_before, schema_of
from triage.domain.intake.uploads.suggesting import describe_changes, wishes_of
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.ranking.scoring.assessments import needs_long_assessment
from triage.domain.store.storage.compaction import request_compaction
from triage.domain.store.storage.revisions import revising
from triage.models import Dataset, EventType, Job, Upload, User
from triage.models.jobs import Lane

READ, STORED, ASSESSED = 0.2, 0.3, 0.9
"""How far the progress bar stands after each step."""
LONGEST_DELAY = timedelta(seconds=20)
"""Uploads that follow each other are assessed together, unless the first has waited this long."""


def ingest(job: Job) -> None:
    dataset = job.dataset
    upload = _unfinished_upload(job)
    if upload is None:
        return
    Upload.objects.filter(pk=upload.pk).update(status=Upload.Status.RUNNING, error="")
    if not upload.is_live:
        if dataset.uploads.live().filter(pk__gt=upload.pk).exists():
            raise InputError("Newer files have been added since this one. Add it again from the uploads page.")
        _store(upload, job)
    if _has_cost_the_row_id(upload):
        rebuild(dataset)  # Rows that shared the id in earlier files were taken for one.
    if job.lane == Lane.QUICK and needs_long_assessment(dataset):
        _finish_later(upload, Lane.LONG)
    elif not _next_upload_will_finish(dataset):
        assess_and_rank(dataset, lambda fraction: report_progress(job, STORED + fraction * (ASSESSED - STORED)))
        _finish(dataset)


def mark_failed(job: Job) -> None:
    dataset = job.dataset
    upload = _unfinished_upload(job)
    if upload is None:
        return
    upload.status, upload.error = Upload.Status.FAILED, job.error or "It was cancelled."
    upload.save(update_fields=["status", "error"])
    _announce(upload, EventType.UPLOAD_FAILED, {})
    _request_cleaning(upload)
    if upload.is_live:
        enqueue("take_back", dataset, lane=job.lane, upload=upload.pk)
    elif upload.roles and not dataset.uploads.live().exists():
        adopt(dataset, Schema(dataset.timezone), dataset.roles)
    if unfinished := dataset.uploads.live().filter(status=Upload.Status.RUNNING).last():
        _finish_later(unfinished, Lane.QUICK)


def _finish_later(upload: Upload, lane: Lane) -> None:
    Upload.objects.filter(pk=upload.pk).update(job=enqueue("ingest", upload.dataset, lane=lane, upload=upload.pk))


def _store(upload: Upload, job: Job) -> None:
    dataset = job.dataset
    before, wishes = schema_of(dataset), wishes_of(dataset)
    with revising(dataset) as revision:
        merger = Merger(dataset, revision, before, wishes)
        table = settled(merger.read(upload.source, merger.options_of(upload)))
        report_progress(job, READ)
        check_fit(table, merger.schema)
        if not before.columns and (missing := sorted(set(wishes.chosen.columns).difference(table.names))):
            raise InputError(f"The dataset's roles name {listed(missing)}, which the file lacks. Change the roles.")
        arrival = merger.examine(table, upload.options, answers_of(upload), first_roles_of(upload))
        _check(arrival)
        merger.merge(upload, arrival)
        corrected = arrival.updated_keys
        del table, arrival
        revision.flush()
        report_progress(job, STORED)
        with revision.commit():
            _go_live(upload, dataset, before, merger.schema)
            # They show the row as it was, and the ranking that follows would keep the assigned ones and the audits.
            dataset.alerts.waiting().filter(queue__date=dataset.today, key__among=corrected).delete()
            if before.timezone != dataset.timezone:
                enqueue("reread", dataset)


def _has_cost_the_row_id(upload: Upload) -> bool:
    """Read from the records, so that a job that was stopped before its rebuild does it when it runs again."""
    before = schema_before(upload.dataset, upload.pk)
    return before is not None and before.former_ids != schema_of(upload.dataset).former_ids


def _check(arrival: Arrival) -> None:
    check_columns(arrival.schema.roles, arrival.schema.types, arrival.overlap.table.values)
    if doubt := arrival.overlap.doubt:
        raise InputError(f'{doubt} Say which in the preview, or set the option "same_rows" to yes or no.')


def _go_live(upload: Upload, dataset: Dataset, before: Schema, after: Schema) -> None:
    # A person who changed the roles while the file was read has the last word.
    is_untouched = dataset.roles == before.roles or not before.columns
    adopt(dataset, after, after.roles if is_untouched else dataset.roles)
    upload.is_live = True
    upload.save(update_fields=[*MERGED_FIELDS, "is_live"])
    counts = f"{upload.new_rows:,} new rows, {upload.updated_rows:,} updated"
    record_change(dataset, upload.user, f"Upload {upload.name}", after=counts)
    if before.columns and is_untouched and (changes := describe_changes(before.roles, after.roles)):
        record_change(dataset, None, "Suggested roles", after="; ".join(changes))


def _next_upload_will_finish(dataset: Dataset) -> bool:
    following = dataset.jobs.filter(sequence="rows", state=Job.State.QUEUED).order_by("pk").first()
    if following is None or (following.kind, following.lane) != ("ingest", Lane.QUICK):
        return False
    is_due = dataset.uploads.filter(pk=following.arguments["upload"], status=Upload.Status.QUEUED).exists()
    stored = dataset.uploads.live().filter(status=Upload.Status.RUNNING)
    return is_due and not stored.filter(job__started_at__lt=timezone.now() - LONGEST_DELAY).exists()


def _finish(dataset: Dataset) -> None:
    with locked(dataset):
        uploads = list(dataset.uploads.live().filter(status=Upload.Status.RUNNING))
        dataset.uploads.filter(pk__in=[upload.pk for upload in uploads]).update(status=Upload.Status.DONE)
        for upload in uploads:
            counts = {"rows": upload.rows, "new_rows": upload.new_rows, "updated_rows": upload.updated_rows}
            _announce(upload, EventType.UPLOAD_FINISHED, counts, once=str(upload.pk))
            _request_cleaning(upload)
        request_compaction(dataset)
        enqueue("check_drift", dataset)


def _unfinished_upload(job: Job) -> Upload | None:
    return job.dataset.uploads.filter(pk=job.arguments["upload"]).exclude(status=Upload.Status.DONE).first()


def _request_cleaning(upload: Upload) -> None:
    """Its rows were cleaned as they were read. Its file, and what was said of it, may still hold an erased person."""
    if upload.dataset.erasures.exists():
        enqueue("clean_upload", upload.dataset, lane=lane_for(upload.size), upload=upload.pk)


def _announce(upload: Upload, kind: EventType, facts: dict[str, Any], once: str = "") -> None:
    link = reverse("upload", args=[upload.dataset_id, upload.pk])
    to: list[User] | None = [] if upload.pulls.exists() else None  # People hear of a pull from its source.
    record_event(upload.dataset, kind, {"upload": upload.pk, **facts}, link=link, to=to, once=once)
