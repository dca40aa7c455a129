"""Every figure for one ranking against full labels. A figure that the labels cannot support is None."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from detection.arrays import Scores
from detection.errors import InputError
from detection.evaluation.confusion import Confusion, count_confusion
from detection.evaluation.curves import (
    AtK,
    CurvePoint,
    at_k,
    kth_score,
    precision_recall_points,
    recall_at_false_positive_rate,
)
from detection.evaluation.ranges import POINT_ADJUSTED_WARNING, RangeFigures, range_figures
from detection.wording import counted

Labels = NDArray[np.floating]
"""1 for an incident, 0 for a normal row and NaN where the outcome is unknown."""

DEFAULT_FALSE_POSITIVE_RATE = 0.01
SCORE_LIMIT = 1e300
"""Infinite scores keep their place in the order as this, which JSON and scikit-learn both accept."""


@dataclass(frozen=True)
class RecallAtRate:
    fpr: float
    recall: float | None


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    """Rows that score this or more are flagged."""
    flagged: int
    k: int | None
    """The place whose score is the threshold, unless the threshold was given."""


@dataclass(frozen=True)
class Scorecard:
    base_rate: float
    average_precision: float | None
    at_k: tuple[AtK, ...]
    recall_at_fpr: RecallAtRate
    operating_point: OperatingPoint
    confusion: Confusion
    roc_auc: float | None
    below_chance: bool
    counts: Literal["points", "points and ranges"]
    ranges: RangeFigures | None
    rows: int
    incidents: int
    """Rows labelled as incidents. `ranges` counts a run of them once."""
    blank_labels: int
    blank_scores: int
    """Labelled rows that have no score."""
    notes: tuple[str, ...]
    pr_curve: tuple[CurvePoint, ...]


def score_ranking(
    labels: Labels,
    scores: Scores,
    ks: Sequence[int],
    *,
    threshold: float | None = None,
    false_positive_rate: float = DEFAULT_FALSE_POSITIVE_RATE,
    series: NDArray[np.integer] | None = None,
) -> Scorecard:
    """Judge scores, where higher is odder, on the rows that have both a label and a score.

    The operating point is the threshold, or else the score at the first k. `series` numbers each row's series, and
    adds the range figures; the rows must then come series by series, each in time order.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score  # Slow to load, and pages never score.

    unlabelled = np.isnan(labels)
    usable = ~unlabelled & ~np.isnan(scores)
    if not usable.any():
        raise InputError("No row has both a label and a score. Check that the right columns are named.")
    incident, scores = labels[usable] == 1, np.clip(scores[usable].astype(float), -SCORE_LIMIT, SCORE_LIMIT)
    cut = kth_score(scores, ks[0]) if threshold is None else float(np.clip(threshold, -SCORE_LIMIT, SCORE_LIMIT))
    flagged = scores >= cut
    roc_auc = float(roc_auc_score(incident, scores)) if incident.any() and not incident.all() else None

    ranges = None
    if series is not None:
        # Two incidents with unlabelled rows between them must stay two when those rows are left out.
        stretches = np.cumsum(unlabelled | (np.diff(series, prepend=series[0]) != 0))
        ranges = range_figures(incident, flagged, stretches[usable])

    card = Scorecard(
        base_rate=float(incident.mean()),
        average_precision=float(average_precision_score(incident, scores)) if incident.any() else None,
        at_k=tuple(at_k(incident, scores, k) for k in ks),
        recall_at_fpr=RecallAtRate(
            false_positive_rate, recall_at_false_positive_rate(incident, scores, false_positive_rate)
        ),
        operating_point=OperatingPoint(cut, int(flagged.sum()), ks[0] if threshold is None else None),
        confusion=count_confusion(incident, flagged),
        roc_auc=roc_auc,
        below_chance=roc_auc is not None and round(roc_auc, 12) < 0.5,
        counts="points and ranges" if ranges else "points",
        ranges=ranges,
        rows=len(incident),
        incidents=int(incident.sum()),
        blank_labels=int(unlabelled.sum()),
        blank_scores=int((~usable & ~unlabelled).sum()),
        notes=(),
        pr_curve=precision_recall_points(incident, scores),
    )
    return replace(card, notes=tuple(_notes(card)))


def _notes(card: Scorecard) -> Iterator[str]:
    if card.below_chance:
        yield "These scores rank below chance: ROC AUC is under 0.5. Check that a higher score means an odder row."
    if not card.incidents:
        yield "No row is labelled as an incident, so average precision, recall and ROC AUC are unknown."
    if card.incidents == card.rows:
        yield "Every labelled row is an incident, so the false-positive rate and ROC AUC are unknown."
    for blank, count in {"label": card.blank_labels, "score": card.blank_scores}.items():
        if count:
            yield f"Left out for a blank {blank}: {counted(count, 'row')}."
    for top in card.at_k:
        if top.rows < top.k:
            yield f"k = {top.k:,} is beyond the {counted(top.rows, 'row')} judged, so its figures cover only those."
    point = card.operating_point
    if point.k and point.flagged > point.k:
        yield f"Scores tie at place {point.k:,}, so the confusion matrix flags {counted(point.flagged, 'row')}."
    if card.ranges:
        yield POINT_ADJUSTED_WARNING
