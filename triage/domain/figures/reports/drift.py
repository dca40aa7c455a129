"""Noticing what has moved in a dataset's feed and verdicts, and dismissing the notices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import zip_longest

import numpy as np
import pandas as pd
from django.db.models import Max, Window
from django.db.models.functions import RowNumber, TruncHour
from django.urls import reverse
from django.utils.timezone import now

from detection.arrays import Keys
from detection.evaluation.column_drift import DAYS_COMPARED, LEAST_ROWS, column_drift, stale_reference
from detection.evaluation.drift import ONE_DELIVERY, RECENT_DAYS, Drift, Notice, late_feed, precision_drift
from detection.tables.frames import to_frame
from triage.domain.core.errors import NotFound
from triage.domain.core.jobs.lifecycle import report_progress
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, datasets_led_by, require
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.summary import chance_warning
from triage.domain.outgoing.events import record_event
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD, read_keys, read_span
from triage.models import Dataset, DriftCheck, EventType, Job, Upload, User
from triage.models.calibrations import DriftNotice

RECENT_UPLOADS, MOST_UNCHECKED = 30, 1_000
SAMPLE_ROWS, SAMPLE_CELLS = 10_000, 1_000_000
"""Compared from each side. More would only be slower: the shifts that earn a notice are large."""
NAMED_COLUMNS = 5
SHOWN_NOTICES = 20
LONGEST_RHYTHM = timedelta(days=180)
"""How far back a feed's deliveries are read. It must hold several of a monthly feed."""


def notices_of(dataset: Dataset, **only: object) -> list[DriftNotice]:
    """Newest first."""
    standing = dataset.drift_notices.filter(dismissed_by=None, **only).select_related("upload")
    return list(standing.order_by("-pk")[:SHOWN_NOTICES])


def notices_for(user: User) -> list[DriftNotice]:
    """Those of the datasets that the user leads."""
    standing = DriftNotice.objects.filter(dataset__in=datasets_led_by(user), dismissed_by=None)
    newest = standing.alias(place=Window(RowNumber(), "dataset", "-pk")).filter(place__lte=SHOWN_NOTICES)
    return list(newest.select_related("dataset", "upload").order_by("dataset__name", "dataset_id", "-pk"))


def follow_late_feed(dataset: Dataset) -> Notice | None:
    """Keep one notice for each silence, with its length up to date, until rows come."""
    notice, standing = _late_feed(dataset), dataset.drift_notices.filter(kind=Drift.LATE_FEED)
    if notice is None:
        standing.delete()
    elif not standing.update(text=notice.text):
        dataset.drift_notices.create(**asdict(notice))
    return notice


def _late_feed(dataset: Dataset) -> Notice | None:
    last = dataset.uploads.live().values_list("created_at", flat=True).last()
    if last is None or now() - last <= ONE_DELIVERY:
        return None
    return late_feed(_hourly_arrivals(dataset, last), now())


@lru_cache(maxsize=256)
def _hourly_arrivals(dataset: Dataset, last: datetime) -> list[datetime]:
    """The last of each hour. The scheduler asks every minute of a silence."""
    recent = dataset.uploads.live().filter(created_at__gte=last - LONGEST_RHYTHM)
    hours = recent.values(hour=TruncHour("created_at", tzinfo=UTC)).annotate(last=Max("created_at")).order_by()
    return [hour["last"] for hour in hours]


def dismiss_notice(user: User, dataset: Dataset, notice_id: int) -> None:
    require(user, Permission.MANAGE, dataset)
    if not dataset.drift_notices.filter(pk=notice_id).update(dismissed_by=user):
        raise NotFound("There is no such notice.")


def check_drift(job: Job) -> None:
    """Check each upload that has come since the last check."""
    dataset = job.dataset
    check = DriftCheck.objects.get_or_create(dataset=dataset)[0]
    for uploads in list(_deliveries_after(dataset, check.last_upload))[-RECENT_UPLOADS:]:
        recent = _sample(dataset, uploads)
        moved, stale = _moved_columns(dataset, recent, uploads[0]), _stale_reference(dataset, recent, uploads[0])
        report_progress(job, 0.5)
        with locked(dataset):
            # Another run may have got there first, or the upload may have been removed.
            is_due = DriftCheck.objects.filter(dataset=dataset, last_upload__lt=uploads[-1].pk)
            if dataset.uploads.filter(pk=uploads[-1].pk).exists() and is_due.update(last_upload=uploads[-1].pk):
                raise_notices(dataset, moved, uploads[-1])
                _follow(dataset, Drift.STALE_REFERENCE, stale, uploads[-1])


def check_queue(job: Job) -> None:
    """Whether precision has fallen, or is no better than chance."""
    report = Report(job.dataset)
    falling, warning = _falling_precision(report), chance_warning(report)
    with locked(job.dataset):
        _follow(job.dataset, Drift.PRECISION, falling)
        _follow(job.dataset, Drift.CHANCE, Notice(Drift.CHANCE, warning) if warning else None)


def _deliveries_after(dataset: Dataset, upload_id: int) -> Iterator[list[Upload]]:
    """Uploads too small to judge wait for the next. Pushes that came since one check are judged together."""
    unchecked = dataset.uploads.live().filter(pk__gt=upload_id, new_rows__gt=0)
    uploads, waiting = list(unchecked.reverse()[:MOST_UNCHECKED])[::-1], list[Upload]()
    for upload, following in zip_longest(uploads, uploads[1:]):
        waiting = [upload] if upload.new_rows >= LEAST_ROWS and not upload.is_pushed else [*waiting, upload]
        is_joined = upload.is_pushed and following and following.is_pushed
        if not is_joined and sum(each.new_rows for each in waiting) >= LEAST_ROWS:
            yield waiting
            waiting = []


def _moved_columns(dataset: Dataset, recent: pd.DataFrame, first: Upload) -> list[Notice]:
    before = dataset.uploads.live().filter(pk__lt=first.pk, new_rows__gt=0)
    if not (latest := before.last()):
        return []
    # Spread over five weeks, so that an hourly feed's reference holds weekends too.
    since = latest.created_at - timedelta(DAYS_COMPARED)
    lately = list(before.filter(created_at__gte=since).values_list("pk", flat=True))
    spread = np.unique(np.linspace(len(lately) - 1, 0, RECENT_UPLOADS).round().astype(int))
    earlier = _sample(dataset, list(before.filter(pk__in=[lately[place] for place in spread])))
    # The latest stays in, so that a change which lasts is raised once.
    noticed = dataset.drift_notices.filter(kind=Drift.COLUMN, upload__gte=lately[0]).exclude(upload=latest)
    set_aside = defaultdict(list)
    for column, upload_id in noticed.values_list("column", "upload"):
        set_aside[column].append(upload_id)
    deliveries = pd.Series(earlier.index // KEYS_AN_UPLOAD, earlier.index)
    notices = column_drift(recent, earlier, deliveries, dataset.roles, set_aside)
    if others := len(notices[NAMED_COLUMNS:]):
        notices[NAMED_COLUMNS:] = [Notice(Drift.COLUMN, f"Further columns that moved: {others:,}.")]
    return notices


def _stale_reference(dataset: Dataset, recent: pd.DataFrame, first: Upload) -> Notice | None:
    roles, start, end = dataset.roles, dataset.normal_from, dataset.normal_until
    if roles.time and (start or end):
        since = dataset.start_of(start) if start else None
        until = dataset.end_of(end) if end else None
        normal = _frame(dataset, _some_of(read_span(dataset, since, until, []).keys, sample_size(dataset)))
    else:
        marked = dataset.uploads.live().filter(known_normal=True, pk__lt=first.pk, new_rows__gt=0)
        normal = _sample(dataset, list(marked.reverse()[:RECENT_UPLOADS]))
    return stale_reference(recent, normal, roles)


def _falling_precision(report: Report) -> Notice | None:
    """A backlog that gets no rows drains, and precision falls with it as it should."""
    if not any(pool.arrivals for pool in report.rows.pools[1:][-RECENT_DAYS:]):
        return None
    return precision_drift([day.first_k for day in reversed(report.days)])


def _follow(dataset: Dataset, kind: Drift, notice: Notice | None, upload: Upload | None = None) -> None:
    """A lasting condition is raised when it begins, and its notice goes when it ends."""
    standing = dataset.drift_notices.filter(kind=kind)
    if notice is None:
        standing.delete()
    elif not standing.exists():
        raise_notices(dataset, [notice], upload)


def raise_notices(dataset: Dataset, notices: Sequence[Notice], upload: Upload | None = None) -> None:
    raised = set(upload.drift_notices.values_list("kind", "column")) if upload else set()
    new = [notice for notice in notices if (notice.kind, notice.column) not in raised]
    for notice in new:
        dataset.drift_notices.create(upload=upload, **asdict(notice))
    if new:
        record_event(dataset, EventType.DRIFT_NOTICED, {}, link=reverse("dashboard", args=[dataset.pk]))


def _sample(dataset: Dataset, uploads: Sequence[Upload]) -> pd.DataFrame:
    """Of the rows that these uploads added. A row that one only repeats or updates keeps its earlier key."""
    keys = [np.empty(0, np.int64)]
    for upload in uploads:
        wanted = sample_size(dataset) / len(uploads) * upload.rows / upload.new_rows
        keys.append(upload.pk * KEYS_AN_UPLOAD + _some_of(np.arange(1, upload.rows + 1), round(wanted)))
    return _frame(dataset, np.concatenate(keys))


def _frame(dataset: Dataset, keys: Keys) -> pd.DataFrame:
    stored = read_keys(dataset, keys, dataset.roles.ranked_columns)
    return to_frame(stored.values, dataset.roles, stored.keys)


def sample_size(dataset: Dataset) -> int:
    return min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(dataset.roles.ranked_columns), 1))


def _some_of(keys: Keys, count: int) -> Keys:
    """At random, since every nth row of a file of n series would be a single series."""
    return np.sort(np.random.default_rng(0).choice(keys, min(count, len(keys)), replace=False))
