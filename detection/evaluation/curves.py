"""Figures that follow a ranking from its top down, when every row's outcome is known."""

from dataclasses import dataclass

import numpy as np

from detection.arrays import Mask, Scores

CURVE_POINTS = 200
"""Enough for a smooth chart, few enough to store and send."""


@dataclass(frozen=True)
class AtK:
    k: int
    rows: int
    """Fewer than k when the ranking is shorter. The figures then cover these rows, and are not padded with misses."""
    found: float
    precision: float
    recall: float | None


@dataclass(frozen=True)
class CurvePoint:
    threshold: float
    recall: float
    precision: float


def kth_score(scores: Scores, k: int) -> float:
    """The k-th highest score, or the lowest when there are fewer."""
    place = max(len(scores) - k, 0)
    return float(np.partition(scores, place)[place])


def at_k(incident: Mask, scores: Scores, k: int) -> AtK:
    """Precision and recall of the top k rows, expected over every order of the rows that tie at the cut."""
    rows = min(k, len(scores))
    cut = kth_score(scores, k)
    above, tied = scores > cut, scores == cut
    found = float(incident[above].sum() + (rows - above.sum()) * incident[tied].mean())
    return AtK(k, rows, found, found / rows, found / int(incident.sum()) if incident.any() else None)


def precision_recall_points(incident: Mask, scores: Scores) -> tuple[CurvePoint, ...]:
    """The thresholds at which recall rises, from the top down, thinned evenly when there are many."""
    from sklearn.metrics import precision_recall_curve  # Slow to load, and pages need only this module's dataclasses.

    if not incident.any():
        return ()
    precision, recall, thresholds = precision_recall_curve(incident, scores)
    rises = np.flatnonzero(np.diff(recall))[::-1]
    kept = rises[np.linspace(0, len(rises) - 1, min(len(rises), CURVE_POINTS)).round().astype(int)]
    return tuple(CurvePoint(float(thresholds[i]), float(recall[i]), float(precision[i])) for i in kept)


def recall_at_false_positive_rate(incident: Mask, scores: Scores, limit: float) -> float | None:
    """The best recall of any threshold that flags at most this share of the normal rows."""
    from sklearn.metrics import roc_curve

    if incident.all() or not incident.any():
        return None
    false_positive_rates, recalls, _ = roc_curve(incident, scores, drop_intermediate=False)
    return float(recalls[false_positive_rates <= limit].max())
