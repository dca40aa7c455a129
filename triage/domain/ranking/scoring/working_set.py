"""The assessed rows that a ranking works on: those that may be eligible, and of older ones those with an outcome."""

import errno
from functools import lru_cache
from weakref import WeakValueDictionary

import pyarrow as pa
from django.db import transaction

from detection.arrays import Keys
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from triage.domain.ranking.scoring.assessments import current_scoring, request_reassessment
from triage.domain.store.storage.files import delete_on_commit, open_stored
from triage.models import Dataset, Scoring

_in_use = WeakValueDictionary[str, Assessment]()
"""By file. After an upload, the new working set shares the blocks of the one before."""


class NotAssessed(Exception):
    """A job has been asked to assess the rows, and will rank the queue when it has."""


def load_assessed(scoring: Scoring) -> AssessedBlocks | None:
    """None if there are no rows to rank."""
    try:
        return _assessed(tuple(scoring.paths)) if scoring.paths else None
    except _Unreadable as error:
        _forget(scoring, error.args[0])
        raise NotAssessed from error


def load_rows(dataset: Dataset, keys: Keys) -> Assessment | None:
    """Those of these rows that are assessed. None while the rows are being assessed."""
    scoring = current_scoring(dataset)
    try:
        assessed = load_assessed(scoring) if scoring else None
    except NotAssessed:
        return None
    return assessed.take(keys) if assessed else None


class _Unreadable(Exception):
    pass


@lru_cache(maxsize=2)
def _assessed(paths: tuple[str, ...]) -> AssessedBlocks:
    """Kept, so that re-ranking after a verdict need not put the blocks together again."""
    return AssessedBlocks([_in_use.get(path) or _in_use.setdefault(path, _load(path)) for path in paths])


def _load(path: str) -> Assessment:
    try:
        return Assessment.load(pa.BufferReader(open_stored(path)))
    except (pa.ArrowInvalid, OSError, ValueError) as error:
        # Arrow reports a file that is cut short as an OSError without a number. With another, the storage is at fault.
        if getattr(error, "errno", None) not in (None, errno.ENOENT):
            raise
        raise _Unreadable(path) from error


@transaction.atomic
def _forget(scoring: Scoring, path: str) -> None:
    """Have a lost or damaged file made again, unless a job has replaced it meanwhile."""
    stored = Scoring.objects.select_for_update().filter(pk=scoring.pk).first()
    if stored and path in stored.paths:
        delete_on_commit(name for block in stored.blocks if path in block["paths"] for name in block["paths"])
        stored.blocks, stored.basis = [block for block in stored.blocks if path not in block["paths"]], ""
        stored.save(update_fields=["blocks", "basis"])
    request_reassessment(scoring.dataset)
