"""Which stored rows are recent enough to be queued, and which are known to be normal."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from django.utils import timezone
from pydantic import TypeAdapter

from detection.arrays import Keys, Mask, last_of_each, runs_of
from detection.history.periods import UNDATED
from detection.history.strays import TELLING_TIMES, newest_time
from triage.domain.ranking.scoring.stored_history import period_on
from triage.domain.store.storage.rows import keys_sent_in, read_keys, recall_newest
from triage.models import Dataset, Scoring

Runs = list[tuple[int, int]]
"""Keys, as the first and last of each unbroken run. An upload's keys are mostly one run."""


@dataclass(frozen=True)
class FirstUpload:
    keys: Runs
    oldest: datetime
    newest: datetime


@dataclass(frozen=True)
class Eligibility:
    normal: Runs
    first: FirstUpload | None = None
    cutoff: datetime | None = None
    """Timed rows from before this are history."""

    @property
    def whole(self) -> FirstUpload | None:
        """The first upload, for as long as its newest row keeps all the others eligible."""
        return self.first if self.first and self.cutoff and self.first.newest >= self.cutoff else None

    def first_period(self, dataset: Dataset) -> int:
        """No row of an earlier one is eligible."""
        if self.cutoff is None:
            return -UNDATED
        oldest = min(self.cutoff, self.whole.oldest) if self.whole else self.cutoff
        return period_on(oldest.astimezone(dataset.zone).date())


ELIGIBILITY = TypeAdapter(Eligibility)


def marked_uploads(dataset: Dataset) -> tuple[int | None, list[int]]:
    """The ids of the upload that is eligible whole, and of those that are known to be normal."""
    uploads = dataset.uploads.live().values_list("pk", flat=True)
    first = uploads.filter(known_normal=False, stored_rows__gt=0).first() if dataset.first_upload_whole else None
    return first, list(uploads.filter(known_normal=True))


def eligibility_now(dataset: Dataset, scoring: Scoring | None) -> Eligibility:
    """The marked uploads' rows take long to find, so they are taken from a scoring that still holds."""
    if scoring:
        return _with_cutoff(ELIGIBILITY.validate_python(scoring.eligibility), dataset)
    first, normal = marked_uploads(dataset)
    # Whether or not a known-normal upload was the first to bring them.
    sent = np.concatenate([np.empty(0, np.int64), *(keys_sent_in(dataset, pk) for pk in normal)])
    eligibility = Eligibility(_as_runs(sent[last_of_each(sent)]), _first_upload(dataset, first) if first else None)
    return _with_cutoff(eligibility, dataset)


def _with_cutoff(eligibility: Eligibility, dataset: Dataset) -> Eligibility:
    time, now = dataset.roles.time, timezone.now()
    times = recall_newest(dataset, TELLING_TIMES, [time]).values[time].to_pandas() if time else None
    newest = None if times is None else newest_time(times, dataset.stray_gap, now)
    if newest is None:
        return replace(eligibility, cutoff=None)
    days = min(dataset.eligible_days, min(newest, now).toordinal() - 2)
    return replace(eligibility, cutoff=min(newest, now) - timedelta(days=days))


def within(keys: Keys, runs: Runs) -> Mask:
    edges = np.array(runs, np.int64).reshape(-1, 2) + np.array([0, 1])
    return np.searchsorted(edges.ravel(), keys, side="right") % 2 == 1


def keys_in(runs: Runs) -> Keys:
    return np.concatenate([np.empty(0, np.int64), *(np.arange(first, last + 1) for first, last in runs)])


def _first_upload(dataset: Dataset, upload_id: int) -> FirstUpload | None:
    time = dataset.roles.time
    if not time:
        return None
    keys = keys_sent_in(dataset, upload_id)
    times: pd.Series = read_keys(dataset, keys, [time]).values[time].to_pandas()
    newest = newest_time(times, dataset.stray_gap, timezone.now())
    return FirstUpload(_as_runs(keys), times.min().to_pydatetime(), newest) if newest else None


def _as_runs(keys: Keys) -> Runs:
    firsts, lasts = runs_of(keys)
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))
