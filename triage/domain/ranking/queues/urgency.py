"""Announcing the rows that cannot wait: hits on an urgent rule, and chances above the lead's level."""

import math
from collections.abc import Mapping
from itertools import compress

import numpy as np
from django.urls import reverse

from detection.arrays import among
from triage.domain.core.locks import locked
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.pool import Pool, candidates_among
from triage.domain.ranking.queues.rules import RuleHits, active_rules, hits_among
from triage.domain.store.storage.rows import from_upload, read_rows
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
    """One event for all the urgent rows that have had none, whether or not the queue has room. Call it under the lock.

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
    record, _ = UrgentRows.objects.get_or_create(dataset=dataset)
    announced = set(record.keys)
    # An episode or group that grows is the same alert, even when another of its rows comes to lead it.
    known_alerts = {alerts[key] for key in announced & alerts.keys()}
    if new := [key for key in urgent if key not in announced and alerts.get(key) not in known_alerts]:
        record.keys = list(compress(record.keys, among(record.keys, pool.eligible)))
        _announce(record, new, pool.hits, scores, alerts)


def announce_arrivals(upload: Upload) -> None:
    """The hits of urgent rules among its new and corrected rows, for when their ranking does not follow at once."""
    dataset = upload.dataset
    rules = [rule for rule in active_rules(dataset) if rule.urgent]
    if upload.known_normal or not rules:
        return
    hits = hits_among(dataset, rules, read_rows(dataset, [], from_upload(upload.pk)).keys)
    if not len(hits.urgent):
        return
    urgent = candidates_among(dataset, hits.urgent)
    with locked(dataset):
        record, _ = UrgentRows.objects.get_or_create(dataset=dataset)
        if new := urgent[~among(urgent, record.keys)].tolist():
            _announce(record, new, hits, {}, {})


def _announce(
    record: UrgentRows, keys: list[int], hits: RuleHits, scores: Mapping[int, float], alerts: Mapping[int, Alert]
) -> None:
    record.keys += keys
    record.save()
    dataset, listed = record.dataset, keys[:MOST_LISTED]
    calibration = dataset.calibrations.in_force()
    rules = {
        key: rule.pk for rule, met in hits.by_rule.items() if rule.urgent for key in met[among(met, listed)].tolist()
    }
    rows = [
        {
            "key": key,
            "alert": alerts[key].pk if key in alerts else None,
            "rule": rules.get(key),
            "chance": calibration.probability(scores.get(key)) if calibration else None,
        }
        for key in listed
    ]
    link = reverse("alerts", args=[dataset.pk])
    record_event(dataset, EventType.ALERT_URGENT, {"count": len(keys), "rows": rows}, link=link)
