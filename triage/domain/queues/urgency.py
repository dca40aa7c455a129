"""Announcing the rows that cannot wait: hits on an urgent rule, and chances above the lead's level."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.urls import reverse

from detection.arrays import Keys, among
from triage.domain.outgoing.events import record_event
from triage.domain.queues.rules import RuleHits
from triage.models import Dataset, EventType
from triage.models.queues import UrgentRows

MOST_LISTED = 100
"""In one event. Its count includes the rest."""


def urgent_score(dataset: Dataset) -> float:
    """The score from which the chance reaches the lead's level. Infinite without a level, or while none does."""
    calibration = dataset.calibrations.in_force() if dataset.urgent_chance else None
    if not (dataset.urgent_chance and calibration and (chances := calibration.probability_map)):
        return math.inf
    first = int(np.searchsorted(chances.probabilities, dataset.urgent_chance))
    if first == len(chances.scores):
        return math.inf
    rise = slice(max(first - 1, 0), first + 1)
    return float(np.interp(dataset.urgent_chance, chances.probabilities[rise], chances.scores[rise]))


def announce_urgent(dataset: Dataset, waiting: Keys, hits: RuleHits, scores: Mapping[int, float]) -> None:
    """One event for all the urgent rows that are news, whether or not the queue has room. Call it under the lock.

    `waiting` are the eligible rows that nobody has been served, and `scores` those from the urgent score up, by key.
    """
    by_rule = hits.urgent[among(hits.urgent, waiting)].tolist()
    urgent = dict.fromkeys([*by_rule, *sorted(scores, key=lambda key: -scores[key])])
    if not urgent:
        return
    record, _ = UrgentRows.objects.get_or_create(dataset=dataset)
    announced = np.array(record.keys, np.int64)
    news = np.array(list(urgent))[~among(list(urgent), announced)].tolist()
    if not news:
        return
    record.keys = [*announced[among(announced, waiting)].tolist(), *news]
    record.save()
    data = {"count": len(news), "rows": _described(dataset, news[:MOST_LISTED], hits, scores)}
    record_event(dataset, EventType.ALERT_URGENT, data, link=reverse("alerts", args=[dataset.pk]))


def _described(dataset: Dataset, keys: list[int], hits: RuleHits, scores: Mapping[int, float]) -> list[dict[str, Any]]:
    calibration = dataset.calibrations.in_force()
    alerts = dict(dataset.alerts.filter(queue__date=dataset.today, key__in=keys).values_list("key", "pk"))
    rules = {
        key: rule.pk for rule, met in hits.by_rule.items() if rule.urgent for key in met[among(met, keys)].tolist()
    }
    return [
        {
            "key": key,
            "alert": alerts.get(key),
            "rule": rules.get(key),
            "chance": calibration.probability(scores.get(key)) if calibration else None,
        }
        for key in keys
    ]
