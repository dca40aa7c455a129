"""The job that takes an upload to today's queue: read, check, match, store, assess, rank."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow.compute as pc
from django.urls import reverse
from django.utils import timezone

from detection.errors import InputError
from detection.tables.reading import require_answered
from detection.tables.roles import Roles
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.kinds import ARRIVAL_KINDS
from triage.domain.core.jobs.lifecycle import enqueue, lane_for, report_progress
from triage.domain.core.locks import locked
from triage.domain.intake.matching.removed_rows import forget
from triage.domain.intake.outcomes.imports import follow_rows
from triage.domain.intake.uploads import suggesting
from triage.domain.intake.uploads.arrivals import Arrival, examine
from triage.domain.intake.uploads.reading import options_of, read_file
from triage.domain.intake.uploads.removal import request_removal
from triage.domain.intake.uploads.schema import Schema, save_schema, schema_of
from triage.domain.intake.uploads.verdicts import restore_verdicts
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.ranking.queues.urgency import announce_arrivals
from triage.domain.ranking.scoring.assessments import needs_long_assessment, outdate_scoring
from triage.domain.store.storage.compaction import request_compaction
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import count_rows, with_keys
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN
from triage.models import Dataset, EventType, Job, Segment, Upload, User
from triage.models.jobs import Lane

READ, STORED, ASSESSED = 0.2, 0.3, 0.9
"""How far the progress bar stands after each step."""
LONGEST_DELAY = timedelta(seconds=10)
"""Uploads that follow each other are assessed together, unless the first has waited this long."""
STORED_FIELDS = ["options", "style", "digest", "fold_key", "newest", "notices", "is_stored_whole", "is_live"]
STORED_FIELDS += ["rows", "new_rows", "stored_rows", "updated_columns"]
HOW_TO_ANSWER = (
    'Say in the preview whether they are the same rows, or set "same_rows" to yes or no. '
    "If files like this are usual, change the loading rule on the columns page."
)


def ingest(job: Job) -> None:
    dataset = job.dataset
    upload = _unfinished_upload(job)
    if upload is None:
        return
    Upload.objects.filter(pk=upload.pk).update(status=Upload.Status.RUNNING, error="")
    if not upload.is_live:
        upload = _load(upload, job)
    needs_long_lane = job.lane == Lane.QUICK and needs_long_assessment(dataset)
    is_put_off = needs_long_lane or _next_upload_will_finish(dataset)
    if is_put_off or job.lane == Lane.LONG:
        announce_arrivals(upload)
    if needs_long_lane:
        _finish_later(upload, Lane.LONG)
    elif not is_put_off:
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
        request_removal(upload, upload.user)
    elif upload.first_roles and not dataset.uploads.live().exists():
        save_schema(dataset, Schema(Roles()))  # What was chosen in its preview goes with it.
    if unfinished := dataset.uploads.live().filter(status=Upload.Status.RUNNING).last():
        _finish_later(unfinished, Lane.QUICK)


def _load(upload: Upload, job: Job) -> Upload:
    dataset, before = job.dataset, schema_of(job.dataset)
    if dataset.uploads.live().filter(pk__gt=upload.pk).exists():
        raise InputError("Newer files have been added since this one. Add it again from the uploads page.")
    options = options_of(upload)
    if not before.columns:
        options = options.for_roles(upload.first_roles or suggesting.chosen_roles(before))
    reading = read_file(dataset, upload.source, options, before)
    require_answered(reading.table)
    report_progress(job, READ)

    arrival = examine(upload, reading, before)
    if arrival.needs_answer:
        raise InputError(f"{' '.join(arrival.misfits)} {HOW_TO_ANSWER}")
    taken = "rows of their own" if upload.answers.get("same_rows") is False else "the same rows"
    arrival.upload.notices += [f"{misfit} They were taken for {taken}." for misfit in arrival.misfits]
    _store(arrival, before, job)
    return arrival.upload


def _store(arrival: Arrival, before: Schema, job: Job) -> None:
    dataset, upload, versions, rows_before = job.dataset, arrival.upload, arrival.versions, count_rows(job.dataset)
    updated, logs = np.unique(versions.keys[versions.is_update]), versions.logs()
    if upload.new_rows < upload.rows:
        logs[Segment.Log.CURRENT] = logs[Segment.Log.CURRENT].filter(pc.field(ORIGIN) > upload.pk * KEYS_AN_UPLOAD)
    with revising(dataset) as revision:
        if len(updated):
            revision.drop(with_keys(updated), [Segment.Log.CURRENT])
        revision.add(logs, arrival.schema.roles)
        with revision.commit():
            report_progress(job, STORED)
            _go_live(upload, dataset, before, arrival.schema)
            # They show the row as it was, and the ranking that follows would keep the assigned ones and the audits.
            dataset.alerts.waiting().filter(queue__date=dataset.today, key__among=updated).delete()
            if len(arrival.returned):
                forget(dataset, arrival.returned)
                follow_rows(dataset, gone=(), returned=arrival.returned)
                outdate_scoring(dataset)
            restore_verdicts(dataset, versions, np.union1d(updated, arrival.returned), upload.user)
    if not before.columns:
        suggesting.suggest_following(dataset)
    is_due = before.columns and suggesting.is_due(before, arrival.schema, rows_before, count_rows(dataset))
    if is_due and (changes := suggesting.suggest_again(dataset)):
        upload.notices.append(f"With more rows, the roles were suggested again: {changes}.")
        upload.save(update_fields=["notices"])


def _go_live(upload: Upload, dataset: Dataset, before: Schema, schema: Schema) -> None:
    now = schema_of(dataset)  # A person may have changed it while the file was read.
    if dataset.columns:
        schema = replace(schema, roles=now.roles, chosen=now.chosen, rule=now.rule)
    elif now != before:
        raise InputError("The roles or the loading rule were changed while this first file was read. Add it again.")
    save_schema(dataset, schema)
    upload.is_live = True
    upload.save(update_fields=STORED_FIELDS)
    counts = f"{upload.new_rows:,} new rows, {upload.updated_rows:,} updated"
    record_change(dataset, upload.user, f"Upload {upload.name}", after=counts)


def _finish_later(upload: Upload, lane: Lane) -> None:
    Upload.objects.filter(pk=upload.pk).update(job=enqueue("ingest", upload.dataset, lane=lane, upload=upload.pk))


def _next_upload_will_finish(dataset: Dataset) -> bool:
    following = (
        dataset.jobs.filter(sequence="rows", state=Job.State.QUEUED, kind__in=ARRIVAL_KINDS).order_by("pk").first()
    )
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
