"""Figures for series, where an incident is a run of rows. Rows come series by series, each in time order."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from detection.arrays import Mask
from detection.evaluation.confusion import count_confusion

POINT_ADJUSTED_WARNING = (
    "Point-adjusted F1 counts a whole incident as found when one of its rows is flagged. "
    "That inflates it, so that even random scores can look good."
)


@dataclass(frozen=True)
class RangeFigures:
    incidents: int
    incidents_caught: int
    """Those with at least one flagged row."""
    flagged_ranges: int
    precision: float | None
    recall: float | None
    point_adjusted_f1: float | None


def number_runs(marked: Mask, series: NDArray[np.integer]) -> NDArray[np.int64]:
    """Each marked row's run, counted from 0, and -1 for the other rows. A run ends with its series."""
    continues = np.zeros_like(marked)
    continues[1:] = marked[:-1] & (series[1:] == series[:-1])
    return np.where(marked, np.cumsum(marked & ~continues) - 1, -1)


def range_figures(incident: Mask, flagged: Mask, series: NDArray[np.integer]) -> RangeFigures:
    """Range-based precision and recall (Tatbul et al., 2018) with flat bias, no existence reward and cardinality 1."""
    incident_runs = number_runs(incident, series)
    flagged_share = _share_of_each_run(incident_runs, flagged)
    real_share = _share_of_each_run(number_runs(flagged, series), incident)
    caught = np.flatnonzero(flagged_share)
    return RangeFigures(
        incidents=len(flagged_share),
        incidents_caught=len(caught),
        flagged_ranges=len(real_share),
        precision=float(real_share.mean()) if len(real_share) else None,
        recall=float(flagged_share.mean()) if len(flagged_share) else None,
        point_adjusted_f1=count_confusion(incident, flagged | np.isin(incident_runs, caught)).f1,
    )


def _share_of_each_run(runs: NDArray[np.int64], marked: Mask) -> NDArray[np.float64]:
    inside = runs >= 0
    return np.bincount(runs[inside], weights=marked[inside]) / np.bincount(runs[inside])
