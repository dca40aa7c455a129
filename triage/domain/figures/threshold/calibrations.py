"""The threshold in force, and the verdicts that it is judged by."""

from dataclasses import dataclass
from datetime import date
from statistics import median_high

import numpy as np
import pandas as pd

from detection.evaluation.calibration import MIN_DECIDED, ReliabilityBin, reliability
from triage.domain.figures.threshold.evidence import scored_verdicts
from triage.models import Dataset, ThresholdPolicy

WORKING_WEEK = 5
CHARTED_VERDICTS = 1000


@dataclass(frozen=True)
class Reliability:
    bins: list[ReliabilityBin]
    forecast: bool
    """Each chance was stated before its verdict. Otherwise the map is judged on the verdicts that it was fitted to."""


def policy_of(dataset: Dataset) -> ThresholdPolicy:
    """The lead's choice, or the unsaved default."""
    return ThresholdPolicy.objects.filter(dataset=dataset).first() or ThresholdPolicy(dataset_id=dataset.pk)


def usual_capacity(dataset: Dataset, until: date | None = None) -> int:
    """That of the middle one of the last working days, whichever way the lead set it."""
    queues = dataset.queues.filter(capacity__gt=0, date__lte=until or dataset.today).order_by("-date")
    return median_high(list(queues.values_list("capacity", flat=True)[:WORKING_WEEK]) or [dataset.capacity])


def planned_capacity(dataset: Dataset) -> int:
    """As it is set now, where that is one number. The usual capacity follows a change only after some days."""
    return usual_capacity(dataset) if dataset.capacity_per_analyst or dataset.weekday_capacity else dataset.capacity


def reliability_of(dataset: Dataset, outcomes: pd.Series) -> Reliability:
    """The chance that was in force when each alert was served, beside what the alert turned out to be."""
    verdicts = scored_verdicts(dataset, outcomes, "served_at", most=CHARTED_VERDICTS)
    scores, real, served = verdicts["score"].to_numpy(), verdicts["real"].to_numpy(), verdicts["served_at"]

    stated = np.full(len(verdicts), np.nan)
    for calibration in dataset.calibrations.filter(applied_at__isnull=False).iterator(chunk_size=50):
        if not (np.isnan(stated).any() and calibration.applied_at and (chances := calibration.probability_map)):
            break
        under_it = np.isnan(stated) & (served >= calibration.applied_at).to_numpy()
        stated[under_it] = chances.at(scores[under_it])
    if (known := ~np.isnan(stated)).sum() >= MIN_DECIDED:
        return Reliability(reliability(stated[known], real[known]), forecast=True)
    current = dataset.calibrations.in_force()
    chances = current.probability_map if current else None
    return Reliability(reliability(chances.at(scores), real) if chances else [], forecast=False)
