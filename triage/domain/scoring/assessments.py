"""Assessing each upload once, and keeping the result for every later ranking."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from uuid import uuid4

import pandas as pd
from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.db.models import Count, F, QuerySet
from django.utils import timezone

from detection.ranking.assessment import Assessment, assess
from detection.ranking.blocks import split_into_blocks
from triage.domain.jobs.lifecycle import enqueue, lane_for, report_progress
from triage.domain.scoring.feedback import gather_feedback
from triage.domain.scoring.recipes import recipe_of
from triage.domain.scoring.reference import frame_of, history_before, known_normal
from triage.domain.storage.writing import store_written
from triage.models import Batch, Dataset, Job, Upload

Progress = Callable[[float], None]
BYTES_A_CELL = 8


def assess_upload(upload: Upload, progress: Progress = lambda fraction: None) -> None:
    """Work through the upload's blocks from the front, while any idle workers take them from the back."""
    dataset = Dataset.objects.get(pk=upload.dataset_id)
    blocks = len(split_into_blocks(upload.stored_rows, dataset.roles))
    for block in reversed(range(1, blocks)):
        enqueue("assess", dataset, upload=upload.pk, block=block)
    for block in range(blocks):
        _assess_block(upload, dataset, block, partial(_share_of_progress, progress, block, blocks))


def assess_one_block(job: Job) -> None:
    if upload := job.dataset.uploads.filter(pk=job.arguments["upload"]).exclude(path="").first():
        _assess_block(upload, job.dataset, job.arguments["block"], partial(report_progress, job))


def assess_missing(dataset: Dataset, progress: Progress = lambda fraction: None) -> None:
    uploads = list(_unassessed(dataset))
    for done, upload in enumerate(uploads):
        assess_upload(upload, partial(_share_of_progress, progress, done, len(uploads)))
    if uploads:
        _discard_outdated(dataset)


def is_assessed(dataset: Dataset) -> bool:
    return not _unassessed(dataset).exists()


def request_reassessment(dataset: Dataset) -> None:
    cells = sum(upload.stored_rows for upload in dataset.uploads.live()) * len(dataset.columns)
    enqueue("reassess", dataset, lane=lane_for(cells * BYTES_A_CELL))


def current_batches(dataset: Dataset) -> QuerySet[Batch]:
    batches = Batch.objects.filter(upload__in=dataset.uploads.live(), recipe=recipe_of(dataset))
    return batches.order_by("upload_id", "block")


def detector_notes(dataset: Dataset) -> dict[str, str]:
    """Why detectors stepped aside on the newest upload."""
    return current_batches(dataset).values_list("notes", flat=True).last() or {}


def _unassessed(dataset: Dataset) -> QuerySet[Upload]:
    batches = Batch.objects.filter(upload__dataset=dataset, recipe=recipe_of(dataset))
    whole = batches.values("upload", "blocks").annotate(made=Count("pk")).filter(made=F("blocks"))
    return dataset.uploads.live().exclude(pk__in=whole.values("upload"))


def _assess_block(upload: Upload, dataset: Dataset, block: int, progress: Progress) -> None:
    recipe, parts = recipe_of(dataset), split_into_blocks(upload.stored_rows, dataset.roles)
    if block >= len(parts) or upload.batches.filter(recipe=recipe, block=block).exists():
        return
    feedback = gather_feedback(dataset)
    assessment = assess(
        frame_of(upload, dataset, parts[block]),
        history_before(upload, dataset, parts[block].start),
        dataset.roles,
        dataset.ranking,
        normal=known_normal(dataset, upload),
        confirmed=feedback.keys[feedback.confirmed],
        progress=progress,
    )
    _store(Batch(upload=upload, block=block, blocks=len(parts), recipe=recipe), assessment)


def _share_of_progress(progress: Progress, done: int, total: int, fraction: float) -> None:
    progress((done + fraction) / total)


def _store(batch: Batch, assessment: Assessment) -> None:
    keys, time = assessment.keys, assessment.roles.time
    batch.rows, batch.notes = len(keys), assessment.notes
    batch.lowest_key, batch.highest_key = (int(keys.min()), int(keys.max())) if len(keys) else (None, None)
    batch.newest = _newest(assessment.rows[time].dropna()) if time else None
    batch.path = store_written(f"datasets/{batch.upload.dataset_id}/batches/{uuid4().hex}.arrow", assessment.save)
    try:
        with transaction.atomic():
            batch.save()
    except IntegrityError:
        # Another worker got there first with the same result, or the upload is gone.
        default_storage.delete(batch.path)


def _newest(times: pd.Series) -> datetime | None:
    """A few dates mistyped into the future must not turn every other row into history."""
    if times.empty:
        return None
    past = times[times <= timezone.now()]
    return (past if 2 * len(past) > len(times) else times).max().to_pydatetime()


def _discard_outdated(dataset: Dataset) -> None:
    recipe = recipe_of(Dataset.objects.get(pk=dataset.pk))
    Batch.objects.filter(upload__dataset=dataset).exclude(recipe=recipe).delete()
