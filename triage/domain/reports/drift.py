"""What has moved lately in a dataset's feed, scores and verdicts."""

from dataclasses import asdict

import pandas as pd
from django.utils.timezone import now

from detection.evaluation.column_drift import column_drift, stale_reference
from detection.evaluation.drift import Drift, Notice, late_feed, precision_drift, score_drift, volume_drift
from detection.ranking.assessment import HISTORY_ROWS
from triage.domain.jobs.lifecycle import report_progress
from triage.domain.queues.pool_profiles import recent_profiles
from triage.domain.reports.report import Report
from triage.domain.scoring.eligibility import normal_keys
from triage.domain.scoring.stored_history import StoredHistory
from triage.domain.storage.filters import between
from triage.domain.storage.rows import from_upload
from triage.domain.storage.segments import KEYS_AN_UPLOAD, ORIGIN
from triage.domain.threshold.calibrations import current_calibration
from triage.models import Dataset, DriftCheck, Job

RECENT_UPLOADS = 30
SAMPLE_ROWS = 10_000
"""Compared from each side. More would only be slower: the shifts that earn a notice are large."""


def notices_of(dataset: Dataset) -> list[Notice]:
    pools, calibration = recent_profiles(dataset, dataset.today), current_calibration(dataset)
    threshold = calibration.threshold if calibration else None
    arrivals = dataset.uploads.live().order_by("-pk").values_list("created_at", flat=True)[:RECENT_UPLOADS]
    live = [
        late_feed(list(arrivals), now()),
        None if threshold is None else volume_drift(pools, threshold),
        score_drift(pools),
    ]
    checked = DriftCheck.objects.filter(dataset=dataset).values_list("notices", flat=True).first() or []
    return [*filter(None, live), *(Notice(Drift(notice["kind"]), notice["text"]) for notice in checked)]


def check_drift(job: Job) -> None:
    dataset = job.dataset
    falling = precision_drift([day.first_k for day in reversed(Report(dataset).days)])
    notices = [asdict(notice) for notice in (falling, *_moved_columns(dataset)) if notice]
    report_progress(job, 0.9)
    DriftCheck.objects.update_or_create(dataset=dataset, defaults={"notices": notices})


def _moved_columns(dataset: Dataset) -> list[Notice | None]:
    """The newest upload, against those before it and against the known-normal rows."""
    newest = dataset.uploads.live().filter(stored_rows__gt=0).last()
    if newest is None:
        return []
    history = StoredHistory(dataset)
    recent = history.read(from_upload(newest.pk), HISTORY_ROWS)
    earlier = history.read(between(ORIGIN, None, newest.pk * KEYS_AN_UPLOAD), HISTORY_ROWS)
    normal, recent = history.known_normal(normal_keys(dataset)), _sample(recent)
    notices: list[Notice | None] = []
    if len(earlier):
        notices += column_drift(recent, _sample(earlier), dataset.roles)
    if normal is not None:
        notices.append(stale_reference(recent, _sample(normal), dataset.roles))
    return notices


def _sample(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(len(rows), SAMPLE_ROWS), random_state=0)
