"""The assessed rows that a ranking works on: recent batches whole, and of older ones the rows with an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import BinaryIO, cast

import numpy as np
from django.core.files.storage import default_storage
from django.utils import timezone

from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback
from triage.domain.scoring.assessments import current_batches
from triage.models import Batch, Dataset

# How far back the ranker remembers. More keeps older lessons, and slows a worker's first ranking.
REMEMBERED_ROWS = 5_000_000
REMEMBERED_REJECTIONS = 100_000

Excerpt = tuple[str, bytes]
"""A batch's file and the keys wanted from it, in a form that a cache can compare."""


@dataclass(frozen=True)
class WorkingSet:
    assessment: Assessment
    recent: list[Batch]
    cutoff: datetime | None
    """Timed rows from before this are history."""
    whole_up_to: int
    """Rows with keys up to this are eligible whatever their time: they came with the first upload."""


def load_working_set(dataset: Dataset, feedback: Feedback) -> WorkingSet | None:
    """None while the dataset has no assessed rows."""
    batches = list(current_batches(dataset).filter(rows__gt=0).select_related("upload"))
    if not batches:
        return None
    cutoff = _cutoff(dataset, batches)
    is_current = {batch: not (cutoff and batch.newest and batch.newest < cutoff) for batch in batches}
    first = next((batch.upload_id for batch in batches if not batch.upload.known_normal), None)
    if not (dataset.first_upload_whole and any(is_current[batch] for batch in batches if batch.upload_id == first)):
        first = None
    recent, highest = dict[Batch, None](), 0
    for batch in batches:
        # A batch of old rows may still hold the corrected version of a row that is eligible.
        if is_current[batch] or batch.upload_id == first or (batch.lowest_key or 0) <= highest:
            recent[batch], highest = None, max(highest, batch.highest_key or 0)
    older = [batch for batch in batches if batch not in recent]
    assessment = _combined(_excerpts(older, feedback), tuple(batch.path for batch in recent))
    whole_up_to = max((batch.highest_key or 0 for batch in recent if batch.upload_id == first), default=0)
    return WorkingSet(assessment, list(recent), cutoff, whole_up_to)


def _cutoff(dataset: Dataset, batches: Sequence[Batch]) -> datetime | None:
    newest = max((batch.newest for batch in batches if batch.newest), default=None)
    return newest and min(newest, timezone.now()) - timedelta(days=dataset.eligible_days)


def _excerpts(older: Sequence[Batch], feedback: Feedback) -> tuple[Excerpt, ...]:
    if not older:
        return ()
    rejected = np.sort(feedback.keys[~feedback.confirmed])[-REMEMBERED_REJECTIONS:]
    wanted = np.union1d(feedback.keys[feedback.confirmed], rejected)
    excerpts, rows = [], 0
    for batch in reversed(older):
        keys = wanted[(wanted >= (batch.lowest_key or 0)) & (wanted <= (batch.highest_key or 0))]
        if len(keys) and rows < REMEMBERED_ROWS:
            excerpts.append((batch.path, keys.tobytes()))
            rows += batch.rows
    return tuple(reversed(excerpts))


@lru_cache(maxsize=2)
def _combined(excerpts: tuple[Excerpt, ...], paths: tuple[str, ...]) -> Assessment:
    """Kept in memory, so that re-ranking after a verdict reads no file."""
    return Assessment.combine([*map(_load_excerpt, excerpts), *map(_load, paths)])


@lru_cache(maxsize=1000)
def _load_excerpt(excerpt: Excerpt) -> Assessment:
    path, keys = excerpt
    return _load(path).take(np.frombuffer(keys, np.int64))


def _load(path: str) -> Assessment:
    with default_storage.open(path) as file:
        return Assessment.load(cast(BinaryIO, file))
