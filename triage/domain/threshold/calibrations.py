"""The threshold in force, and the verdicts that it is judged by."""

from dataclasses import dataclass
from datetime import date
from statistics import median_high

import numpy as np
from django.db.models import QuerySet

from detection.evaluation.calibration import MIN_DECIDED, Evidence, ReliabilityBin, reliability
from detection.evaluation.planner import WORKING_WEEK
from triage.models import Alert, AlertSlot, Calibration, Dataset, Decision, ThresholdPolicy

EVIDENCE_LIMIT = 5000
"""The newest verdicts that are read. Older ones would weigh next to nothing."""


@dataclass(frozen=True)
class Reliability:
    bins: list[ReliabilityBin]
    forecast: bool
    """Each chance was stated before its verdict. Otherwise the map is judged on the verdicts that it was fitted to."""


def current_calibration(dataset: Dataset) -> Calibration | None:
    return dataset.calibrations.filter(state=Calibration.State.APPLIED).first()


def proposed_calibration(dataset: Dataset) -> Calibration | None:
    return dataset.calibrations.filter(state=Calibration.State.PROPOSED).first()


def policy_of(dataset: Dataset) -> ThresholdPolicy:
    """The lead's choice, or the unsaved default."""
    return ThresholdPolicy.objects.filter(dataset=dataset).first() or ThresholdPolicy(dataset_id=dataset.pk)


def usual_capacity(dataset: Dataset, until: date | None = None) -> int:
    """That of the middle one of the last working days, whichever way the lead set it."""
    queues = dataset.queues.filter(capacity__gt=0, date__lte=until or dataset.today).order_by("-date")
    return median_high(list(queues.values_list("capacity", flat=True)[:WORKING_WEEK]) or [dataset.capacity])


def evidence_of(dataset: Dataset) -> Evidence:
    verdicts = list(_scored_verdicts(dataset).values_list("score", "decision", "slot", "queue__date"))
    return Evidence(
        scores=np.array([score for score, *_ in verdicts], float),
        confirmed=np.array([decision == Decision.CONFIRM for _, decision, *_ in verdicts], bool),
        audit=np.array([slot == AlertSlot.AUDIT for *_, slot, _ in verdicts], bool),
        days=np.array([day.toordinal() for *_, day in verdicts], np.int64),
    )


def reliability_of(dataset: Dataset) -> Reliability:
    """The chance that was in force when each alert was served, beside its verdict."""
    verdicts = list(_scored_verdicts(dataset).values_list("score", "decision", "served_at"))
    scores = np.array([score for score, *_ in verdicts], float)
    confirmed = np.array([decision == Decision.CONFIRM for _, decision, _ in verdicts], bool)
    served = np.array([moment for *_, moment in verdicts], object)

    stated = np.full(len(verdicts), np.nan)
    for calibration in dataset.calibrations.filter(applied_at__isnull=False).iterator(chunk_size=50):
        if not (np.isnan(stated).any() and calibration.applied_at and (chances := calibration.probability_map)):
            break
        under_it = np.isnan(stated) & (served >= calibration.applied_at)
        stated[under_it] = chances.at(scores[under_it])
    if (known := ~np.isnan(stated)).sum() >= MIN_DECIDED:
        return Reliability(reliability(stated[known], confirmed[known]), forecast=True)
    current = current_calibration(dataset)
    chances = current.probability_map if current else None
    return Reliability(reliability(chances.at(scores), confirmed) if chances else [], forecast=False)


def _scored_verdicts(dataset: Dataset) -> QuerySet[Alert]:
    # A rule chose the watchlist's rows, so their verdicts say nothing about what a score means.
    alerts = dataset.alerts.measured().decided().exclude(slot=AlertSlot.WATCHLIST)
    return alerts.order_by("-pk")[:EVIDENCE_LIMIT]
