"""What each day's queue was chosen from, kept for the reports and the threshold."""

from dataclasses import asdict, dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from detection.arrays import Keys, Scores, among, best_first
from detection.evaluation.pool import ScoreProfile
from detection.ranking.picks import Selection
from triage.models import Dataset, Queue
from triage.models.calibrations import RankedRows

RANKED_ROWS = 2000
"""The places that are kept of each day's ranking. More tell of deeper misses, and take about 15 bytes a row."""
RECENT_POOLS = 7


@dataclass(frozen=True)
class PoolSize:
    arrivals: int
    """Rows that no earlier pool held."""
    oldest_key: int


def record_pool(queue: Queue, selection: Selection) -> None:
    """Summarise the day's whole pool: what this ranking chose from, and the alerts that had their slots already."""
    slotted = dict(queue.alerts.in_slots().first_reviews().values_list("key", "score"))
    keys, scores, weights = _with_slotted(slotted, selection)
    earlier = _with_pools(queue.dataset).filter(date__lt=queue.date)
    seen_up_to = earlier.values_list("pool__newest_key", flat=True).last()
    seen_up_to = -1 if seen_up_to is None else seen_up_to
    is_new, previous = keys > seen_up_to, queue.pool or {}
    pool = {
        "size": round(weights.sum()),
        "arrivals": round(weights[is_new].sum()),
        "newest_key": int(keys.max(initial=seen_up_to)),
        "oldest_key": int(keys.min()) if len(keys) else seen_up_to + 1,
        "profile": asdict(ScoreProfile.of(scores, weights)),
        # A dataset's first rows are a backlog, and say nothing of what a day brings.
        "arrived": None if seen_up_to < 0 else asdict(ScoreProfile.of(scores[is_new], weights[is_new])),
    }
    has_new_rows = pool["newest_key"] > previous.get("newest_key", -1)
    imports = queue.dataset.outcome_imports.filter(created_at__gte=queue.dataset.start_of(queue.date))
    # Rows that an outcome closes during the day were still part of what its queue was chosen from.
    stands = previous and not has_new_rows and imports.exists()
    queue.pool = (previous if stands else pool) | {"left": round(weights.sum()) - len(slotted)}
    Queue.objects.filter(pk=queue.pk).update(pool=queue.pool)
    if has_new_rows:
        _record_places(queue, keys, scores, weights)


def pool_sizes(dataset: Dataset, since: date, until: date) -> list[PoolSize]:
    queues = _with_pools(dataset).filter(date__range=(since, until))
    return [PoolSize(*record) for record in queues.values_list("pool__arrivals", "pool__oldest_key")]


def count_waiting(dataset: Dataset) -> int:
    """Rows of the latest pool that have neither a verdict nor an outcome."""
    queue, left = _with_pools(dataset).values_list("pk", "pool__left").last() or (None, 0)
    return left + dataset.alerts.in_slots().open().filter(queue=queue).count()


def recent_profiles(dataset: Dataset, until: date, count: int) -> dict[date, ScoreProfile]:
    """Of the latest pools, newest first."""
    queues = _with_pools(dataset).filter(date__lte=until).reverse()[:count]
    return {day: ScoreProfile(**profile) for day, profile in queues.values_list("date", "pool__profile")}


def arriving_above(dataset: Dataset, until: date, threshold: float) -> float:
    """New rows at or above this score, on an average recent day."""
    queues = _with_pools(dataset).filter(date__lte=until).reverse()[:RECENT_POOLS]
    profiles = [ScoreProfile(**profile) for profile in queues.values_list("pool__arrived", flat=True) if profile]
    return float(np.mean([profile.above(threshold) for profile in profiles])) if profiles else 0


def ranked_places(dataset: Dataset, since: date, until: date, keys: Keys) -> pd.DataFrame:
    """The `key`, `date` and `place` of each time that one of these rows stood in a day's best places."""
    days = RankedRows.objects.filter(queue__dataset=dataset, queue__date__range=(since, until))
    parts = [pd.DataFrame({"key": np.empty(0, np.int64), "place": np.empty(0, np.int64), "date": since})]
    for day, ranked, places in days.values_list("queue__date", "keys", "places") if len(keys) else ():
        whole = pd.DataFrame({"key": np.array(ranked, np.int64), "place": np.array(places, np.int64), "date": day})
        parts.append(whole[among(whole["key"].to_numpy(), keys)])
    return pd.concat(parts, ignore_index=True)


def _with_pools(dataset: Dataset) -> QuerySet[Queue]:
    return dataset.queues.filter(pool__isnull=False).order_by("date")


def _with_slotted(slotted: dict[int, Any], selection: Selection) -> tuple[Keys, Scores, Scores]:
    """Keys, scores, and how many rows each stands for."""
    slotted_keys = np.array(list(slotted), np.int64)
    weights = np.ones(len(selection.pool_keys)) if selection.pool_weights is None else selection.pool_weights
    weights = weights - among(selection.pool_keys, slotted_keys)
    rest = weights > 0
    return (
        np.append(selection.pool_keys[rest], slotted_keys),
        np.append(selection.pool_scores[rest], list(slotted.values())),
        np.append(weights[rest], np.ones(len(slotted))),
    )


def _record_places(queue: Queue, keys: Keys, scores: Scores, weights: Scores) -> None:
    """Of the day's first ranking and of each that brings new rows. A row keeps the first place that it was given."""
    by_key = np.argsort(keys, kind="stable")
    order = by_key[best_first(scores[by_key], RANKED_ROWS)]
    places = dict(zip(keys[order].tolist(), np.cumsum(weights[order]).round().astype(int).tolist(), strict=True))
    if earlier := RankedRows.objects.filter(queue=queue).first():
        places |= dict(zip(earlier.keys, earlier.places, strict=True))
    RankedRows.objects.update_or_create(queue=queue, defaults={"keys": list(places), "places": list(places.values())})
