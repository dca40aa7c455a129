"""Lets rows and their files go once a dataset's retention period has passed. What figures count stays."""

from datetime import datetime, timedelta

import numpy as np
from django.db.models import Max, Q
from django.utils import timezone

from detection.arrays import Keys, among
from detection.reasons import Reason
from triage.domain.core.audit import audit
from triage.domain.core.jobs.lifecycle import enqueue, was_enqueued_today
from triage.domain.core.locks import locked
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.reasons import stored_reason
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import select
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.domain.upkeep.erasure.erased_files import replace_file
from triage.models import Alert, AuditAction, Dataset, Job, Outcome, Segment, Upload

Log = Segment.Log


def start_due_expiries() -> None:
    for dataset in Dataset.objects.filter(retention_days__isnull=False):
        if not was_enqueued_today("expire", dataset):
            enqueue("expire", dataset)


def expire(job: Job) -> None:
    """A row's period runs from the last upload that held it, since that upload's file holds it too."""
    dataset = job.dataset
    if not dataset.retention_days:
        return
    cutoff = timezone.now() - timedelta(days=dataset.retention_days)
    old = dataset.uploads.filter(created_at__lt=cutoff, status__in=[Upload.Status.DONE, Upload.Status.FAILED])
    first_kept = (old.aggregate(last=Max("pk", default=0))["last"] + 1) * KEYS_AN_UPLOAD
    sent_before = select(dataset, [], between(ORIGIN, None, first_kept))[KEY].to_numpy()
    sent_since = select(dataset, [], between(ORIGIN, first_kept, None), [Log.REPEATED])[KEY].to_numpy()
    keys, with_files = np.setdiff1d(sent_before, sent_since), list(old.exclude(source=""))
    if not (len(keys) or with_files):
        return

    _drop_rows(dataset, keys, first_kept, cutoff)
    for upload in with_files:
        replace_file(upload, "")
    audit(AuditAction.RETENTION, None, f"Deleted {len(keys):,} rows and {len(with_files):,} files", dataset)
    if dataset.columns:
        assess_and_rank(dataset, settle=True)


def _drop_rows(dataset: Dataset, keys: Keys, first_kept: int, cutoff: datetime) -> None:
    is_old = between(ORIGIN, None, first_kept)
    _keep_outcomes(dataset, keys)
    with revising(dataset) as revision:
        revision.rewrite(lambda rows: rows.filter(~among(rows[KEY].to_numpy(), keys)), is_old, [Log.CURRENT])
        revision.rewrite(lambda rows: rows.filter(~is_old.expression), is_old, [Log.REPLACED, Log.REPEATED])
        with revision.commit():
            _empty_alerts(dataset, keys, cutoff)


def _keep_outcomes(dataset: Dataset, keys: Keys) -> None:
    """Figures count the incidents among the labels, and the labels of reviewed rows."""
    known = known_outcomes(dataset, keys)
    reviewed = list(dataset.alerts.served().filter(key__among=keys).values_list("key", flat=True))
    counts = known.confirmed | among(known.keys, reviewed)
    outcomes = zip(known.keys[counts].tolist(), known.confirmed[counts].tolist(), strict=True)
    with locked(dataset):
        records = (Outcome(dataset=dataset, key=key, incident=incident) for key, incident in outcomes)
        Outcome.objects.bulk_create(records, batch_size=1000, ignore_conflicts=True)


def _empty_alerts(dataset: Dataset, keys: Keys, cutoff: datetime) -> None:
    dataset.alerts.waiting().filter(key__among=keys).delete()
    of_rows_gone = Q(key__among=keys) | Q(withdrawn=True, queue__date__lt=cutoff.date())
    reasons = [stored_reason(Reason("Its row has passed the retention period"))]
    Alert.with_withdrawn.filter(of_rows_gone, dataset=dataset).update(cells={}, reasons=reasons)
