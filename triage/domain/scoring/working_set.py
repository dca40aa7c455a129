"""The assessed rows that a ranking works on: recent batches whole, and of older ones the rows with an outcome."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa
from django.db.models import Q
from django.utils import timezone

from detection.arrays import Keys
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback
from triage.domain.scoring.assessments import current_batches
from triage.domain.storage.row_files import local_path
from triage.models import Batch, Dataset

# How far back the ranker remembers. More keeps older lessons, and slows a worker's first ranking.
REMEMBERED_ROWS = 5_000_000
REMEMBERED_REJECTIONS = 100_000
NEARBY_BATCHES = 30
"""The alert screen looks for similar rows in so many. More would slow it, and overflow the caches of files."""

Excerpt = tuple[str, bytes]
"""A batch's file and the keys wanted from it, in a form that a cache can compare."""

_in_use = WeakValueDictionary[str, Assessment]()
"""By file. After an upload, the new shelf shares the batches of the one before."""


@dataclass(frozen=True)
class WorkingSet:
    shelf: AssessedBlocks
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
    shelf = _shelf(_excerpts(older, _remembered(feedback)) if older else (), tuple(batch.path for batch in recent))
    whole_up_to = max((batch.highest_key or 0 for batch in recent if batch.upload_id == first), default=0)
    return WorkingSet(shelf, list(recent), cutoff, whole_up_to)


def load_beside(dataset: Dataset, key: int, others: Keys) -> Assessment | None:
    """One row, with those of the others that are in its own batch or a recent one. None if no batch can hold any."""
    batches = current_batches(dataset).filter(rows__gt=0)
    recent = list(batches.reverse().values_list("pk", flat=True)[:NEARBY_BATCHES])
    nearby = batches.filter(Q(pk__in=recent) | Q(lowest_key__lte=key, highest_key__gte=key))
    excerpts = _excerpts(list(nearby), np.union1d(others, [key]))
    return Assessment.combine([*map(_passing_excerpt, excerpts)]) if excerpts else None


def _cutoff(dataset: Dataset, batches: Sequence[Batch]) -> datetime | None:
    newest = max((batch.newest for batch in batches if batch.newest), default=None)
    return newest and min(newest, timezone.now()) - timedelta(days=dataset.eligible_days)


def _remembered(feedback: Feedback) -> Keys:
    rejected = np.sort(feedback.keys[~feedback.confirmed])[-REMEMBERED_REJECTIONS:]
    return np.union1d(feedback.keys[feedback.confirmed], rejected)


def _excerpts(batches: Sequence[Batch], wanted: Keys) -> tuple[Excerpt, ...]:
    excerpts, rows = [], 0
    for batch in reversed(batches):
        keys = wanted[(wanted >= (batch.lowest_key or 0)) & (wanted <= (batch.highest_key or 0))]
        if len(keys) and rows < REMEMBERED_ROWS:
            excerpts.append((batch.path, keys.tobytes()))
            rows += batch.rows
    return tuple(reversed(excerpts))


@lru_cache(maxsize=2)
def _shelf(excerpts: tuple[Excerpt, ...], paths: tuple[str, ...]) -> AssessedBlocks:
    """Kept, so that re-ranking after a verdict need not put the batches together again."""
    return AssessedBlocks([*map(_lasting_excerpt, excerpts), *map(_load, paths)])


def _load_excerpt(excerpt: Excerpt) -> Assessment:
    """A copy of its own: a mere selection would keep the file mapped, and its space taken after it is deleted."""
    (path, keys), copy = excerpt, io.BytesIO()
    _load(path).take(np.frombuffer(keys, np.int64)).save(copy)
    return Assessment.load(pa.BufferReader(copy.getvalue()))


# The rows wanted from an old batch seldom change, where those for the alert screen do with every verdict.
_lasting_excerpt, _passing_excerpt = lru_cache(maxsize=1000)(_load_excerpt), lru_cache(maxsize=64)(_load_excerpt)


def _load(path: str) -> Assessment:
    if assessment := _in_use.get(path):
        return assessment
    # Windows cannot delete a file while any process has it mapped.
    with (pa.OSFile if os.name == "nt" else pa.memory_map)(str(local_path(path))) as file:
        return _in_use.setdefault(path, Assessment.load(file))
