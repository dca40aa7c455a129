"""Announcing the rows that cannot wait: hits on an urgent rule, and chances above the lead's level."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.urls import reverse

from detection.arrays import among
from triage.domain.core.locks import locked
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.pool import Pool, candidates_among
from triage.domain.ranking.queues.rules import RuleHits, urgent_hits
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import read_rows
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD
from triage.models import Alert, Dataset, EventType, Queue, Upload
from triage.models.queues import UrgentRows

MOST_LISTED = 100
"""In one event. Its count includes the rest."""


def urgent_score(dataset: Dataset) -> float:
    """The score from which the chance reaches the lead's level. Infinite without a level, or while none does."""
    if not dataset.urgent_chance:
        return math.inf
    calibration = dataset.calibrations.in_force()
    chances = calibration.probability_map if calibration else None
    if chances is None or chances.probabilities[-1] < dataset.urgent_chance:
        return math.inf
    first = int(np.searchsorted(chances.probabilities, dataset.urgent_chance))
    rise = slice(max(first - 1, 0), first + 1)
    return float(np.interp(dataset.urgent_chance, chances.probabilities[rise], chances.scores[rise]))


def announce_urgent(queue: Queue, pool: Pool, scores: Mapping[int, float]) -> None:
    """One event for all the urgent rows that are news, whether or not the queue has room. Call it under the lock.

    `scores` are those from the urgent score up, by key.
    """
    dataset, hits = queue.dataset, pool.hits.urgent
    by_rule = hits[among(hits, pool.eligible)].tolist()
    urgent = list(dict.fromkeys([*by_rule, *sorted(scores, key=lambda key: -scores[key])]))
    if not urgent:
        return
    todays = queue.alerts.in_slots().first_reviews().only("queue", "key", "covers")
    alerts = {key: alert for alert in todays for key in alert.keys}
    Queue.objects.filter(pk=queue.pk).update(urgent_left_out=sum(key not in alerts for key in urgent))
    if news := _take_news(dataset, urgent, pool, alerts):
        _announce(dataset, news, pool.hits, scores, alerts)


def announce_arrivals(upload: Upload) -> None:
    """The hits of urgent rules among its new rows, for when their ranking does not follow at once."""
    dataset = upload.dataset
    if upload.known_normal or not dataset.rules.filter(urgent=True, removed_at=None).exists():
        return
    first = upload.pk * KEYS_AN_UPLOAD
    hits = urgent_hits(dataset, read_rows(dataset, [], between(KEY, first, first + KEYS_AN_UPLOAD)).keys)
    urgent = candidates_among(dataset, hits.urgent) if len(hits.urgent) else hits.urgent
    if not len(urgent):
        return
    with locked(dataset):
        record, _ = UrgentRows.objects.get_or_create(dataset=dataset)
        if news := urgent[~among(urgent, record.keys)].tolist():
            record.keys += news
            record.save()
            _announce(dataset, news, hits, {}, {})


def _announce(
    dataset: Dataset, keys: list[int], hits: RuleHits, scores: Mapping[int, float], alerts: Mapping[int, Alert]
) -> None:
    data = {"count": len(keys), "rows": _described(dataset, keys[:MOST_LISTED], hits, scores, alerts)}
    record_event(dataset, EventType.ALERT_URGENT, data, link=reverse("alerts", args=[dataset.pk]))


def _take_news(dataset: Dataset, urgent: list[int], pool: Pool, alerts: Mapping[int, Alert]) -> list[int]:
    """Those that have not been announced, which from now on count as announced."""
    record, _ = UrgentRows.objects.get_or_create(dataset=dataset)
    announced = set(record.keys)
    # An episode or group that grows is the same alert, even when another of its rows comes to lead it.
    known_alerts = {alerts[key] for key in announced & alerts.keys()}
    news = [key for key in urgent if key not in announced and alerts.get(key) not in known_alerts]
    if news:
        earlier = np.array(record.keys, np.int64)
        record.keys = [*earlier[among(earlier, pool.eligible)].tolist(), *news]
        record.save()
    return news


def _described(
    dataset: Dataset, keys: list[int], hits: RuleHits, scores: Mapping[int, float], alerts: Mapping[int, Alert]
) -> list[dict[str, Any]]:
    calibration = dataset.calibrations.in_force()
    rules = {
        key: rule.pk for rule, met in hits.by_rule.items() if rule.urgent for key in met[among(met, keys)].tolist()
    }
    return [
        {
            "key": key,
            "alert": alerts[key].pk if key in alerts else None,
            "rule": rules.get(key),
            "chance": calibration.probability(scores.get(key)) if calibration else None,
        }
        for key in keys
    ]
