"""Gives a dataset a past. It runs inside the installation that is being timed."""

from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from triage.domain.ranking.queues.slots import alert_for_row
from triage.domain.store.storage.rows import fetch_rows, read_rows
from triage.models import Alert, Dataset, Decision, User, Verdict

VERDICTS_A_DAY = 500


@transaction.atomic
def add_verdicts(dataset_id: int, count: int) -> None:
    """Decided alerts on random rows, over as many past days as that takes. A high first measure is confirmed."""
    dataset, user, rng = Dataset.objects.get(pk=dataset_id), User.objects.earliest("pk"), np.random.default_rng(0)
    today = dataset.alerts.earliest("position")
    unqueued = np.setdiff1d(read_rows(dataset, []).keys, dataset.alerts.values_list("key", flat=True))
    rows = list(fetch_rows(dataset, rng.choice(unqueued, count, replace=False)).items())
    for days_ago, start in enumerate(range(0, count, VERDICTS_A_DAY), 1):
        moment = timezone.now() - timedelta(days=days_ago)
        queue = dataset.queues.create(date=moment.date(), capacity=VERDICTS_A_DAY, pool=today.queue.pool)
        shared = {"slot": "ranked", "source": today.source, "reasons": today.reasons}
        shared |= {"served_at": moment, "decided_at": moment, "decided_by": user, "review_seconds": 9}
        alerts = Alert.objects.bulk_create(
            alert_for_row(
                queue,
                key,
                row,
                position=rank,
                rank=rank,
                place=rank,
                score=rng.random(),
                decision=Decision.CONFIRM if float(row.cells["measure_0"] or 0) > 1.5 else Decision.REJECT,
                **shared,
            )
            for rank, (key, row) in enumerate(rows[start : start + VERDICTS_A_DAY], 1)
        )
        Verdict.objects.bulk_create(
            Verdict(alert=alert, user=user, decision=alert.decision, created_at=moment) for alert in alerts
        )
