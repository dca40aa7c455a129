"""Lets rows and their files go once a dataset's retention period has passed.

What figures count stays, and so does what an open case or the block list needs.
"""

from datetime import datetime, timedelta

import numpy as np
from django.db.models import Max, Q
from django.utils import timezone

from detection.arrays import Keys, among
from detection.reasons import Reason
from triage.domain.core.audit import audit
from triage.domain.core.jobs.lifecycle import enqueue, was_enqueued_today
from triage.domain.core.locks import locked
from triage.domain.outgoing.block_list import keep_blocked
from triage.domain.ranking.scoring.assessments import outdate_scoring, request_reassessment
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.mentioned_values import keep_mentioned_values
from triage.domain.store.privacy.reasons import stored_reason
from triage.domain.store.storage.files import delete_on_commit
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import select, with_keys
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.domain.store.storage.versions import read_versions
from triage.models import Alert, AuditAction, Dataset, Draft, Job, Outcome, Segment, Upload
from triage.models.cases import ACTIVE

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
    sent_before = select(dataset, [], between(ORIGIN, None, first_kept), Log)[KEY].to_numpy()
    in_open_cases = dataset.case_rows.filter(case__status__in=ACTIVE).values_list("key", flat=True)
    sent_before = sent_before[~among(sent_before, list(in_open_cases))]
    sent_since = select(dataset, [], between(ORIGIN, first_kept, None), Log)[KEY].to_numpy()
    keys, files = np.setdiff1d(sent_before, sent_since), dict(old.exclude(source="").values_list("pk", "source"))
    dataset.removed_rows.filter(removed_at__lt=cutoff).delete()
    keep_blocked(dataset, keys)
    if not (len(sent_before) or files):
        return

    _keep_outcomes(dataset, keys)
    keep_mentioned_values(dataset)
    with revising(dataset) as revision:
        staying = read_versions(dataset, with_keys(np.intersect1d(sent_before, sent_since)))
        revision.drop(with_keys(np.unique(sent_before)))
        revision.add(staying.since(first_kept).logs(), dataset.roles)
        with revision.commit():
            _empty_alerts(dataset, keys, cutoff)
            with_files = Upload.objects.filter(id__among=files)
            Draft.objects.filter(source__in=with_files.values("source")).delete()
            with_files.update(source="")
            delete_on_commit(list(files.values()))
            audit(AuditAction.RETENTION, None, f"Deleted {len(keys):,} rows and {len(files):,} files", dataset)
            outdate_scoring(dataset)
            request_reassessment(dataset)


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
