"""What each day's queue was chosen from, kept for the reports and the threshold."""

from dataclasses import asdict
from datetime import date

import numpy as np

from detection.arrays import among
from detection.evaluation.pool import ScoreProfile
from detection.ranking.picks import Selection
from triage.models import Dataset, Queue

RECENT_POOLS = 15
"""Two weeks and a day: enough to have seen each weekday twice."""


def record_pool(queue: Queue, selection: Selection) -> None:
    """Summarise the day's whole pool: what this ranking chose from, and the alerts that had their slots already."""
    slotted = list(queue.alerts.in_slots().first_reviews().values_list("key", "score"))
    slotted_keys = np.array([key for key, _ in slotted], np.int64)
    weights = np.ones(len(selection.pool_keys)) if selection.pool_weights is None else selection.pool_weights
    weights = weights - among(selection.pool_keys, slotted_keys)
    rest = weights > 0
    keys = np.append(selection.pool_keys[rest], slotted_keys)
    scores = np.append(selection.pool_scores[rest], [score for _, score in slotted])
    weights = np.append(weights[rest], np.ones(len(slotted)))

    earlier = Queue.objects.filter(dataset=queue.dataset_id, date__lt=queue.date, pool__isnull=False)
    seen_up_to = earlier.order_by("-date").values_list("pool__newest_key", flat=True).first()
    seen_up_to = -1 if seen_up_to is None else seen_up_to
    queue.pool = {
        "size": round(weights.sum()),
        "arrivals": round(weights[keys > seen_up_to].sum()),
        "newest_key": int(keys.max(initial=seen_up_to)),
        "profile": asdict(ScoreProfile.of(scores, weights)),
    }
    Queue.objects.filter(pk=queue.pk).update(pool=queue.pool)


def recent_profiles(dataset: Dataset, until: date) -> list[ScoreProfile]:
    """Of the latest pools that held anything, newest first."""
    queues = dataset.queues.filter(date__lte=until, pool__size__gt=0).order_by("-date")[:RECENT_POOLS]
    return [ScoreProfile(**profile) for profile in queues.values_list("pool__profile", flat=True)]
