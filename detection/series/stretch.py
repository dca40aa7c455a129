"""A piece of one series for an alert's chart. Its band and its level are the very figures of the alert's reason."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.reasons import Picture, Reason
from detection.series.excerpt import Excerpt

MARGIN = 150
"""Readings shown on either side of the episode, or as many as it has."""
MOST_POINTS = 2_000
BAND_HOLDS = 0.6
"""A usual range that holds less of the chart than this is that of one time of day, and is drawn only there."""
BAND_MARGIN = 3


@dataclass(frozen=True)
class Stretch:
    times: list[datetime]
    values: list[float | None]
    band: tuple[datetime, datetime]
    """Where the reason's usual range applies."""
    told: list[tuple[datetime, float]]
    """The reading that the reason gives, or the two ends of its average."""


def stretch(rows: pd.DataFrame, time: str, reason: Reason, start: datetime, end: datetime) -> Stretch:
    """From the timed rows of one series, which has a reading from `start` to `end`."""
    rows = rows.sort_values(time, kind="stable")
    gaps = rows[time].diff().dt.total_seconds()
    excerpt = Excerpt(rows, time, float(gaps[gaps > 0].median()))
    values = excerpt.values(reason.columns[0], is_counter=reason.picture == Picture.RATE)
    first, stop = int(rows[time].searchsorted(start)), int(rows[time].searchsorted(end, side="right"))
    margin = max(MARGIN, min(stop - first, MOST_POINTS))
    shown = range(max(first - margin, 0), min(stop + margin, len(rows)))

    def time_at(place: int) -> datetime:
        return excerpt.times.iloc[int(np.clip(place, shown[0], shown[-1]))].to_pydatetime(warn=False)

    told: list[tuple[datetime, float]] = []
    width, drawn = 1, _thinned(values, shown)
    if reason.actual is not None:
        peaks = first + np.flatnonzero(np.isclose(values[first:stop], reason.actual, rtol=1e-6, atol=0))
        places = peaks[:1].tolist() if len(peaks) == 1 else [first, stop - 1]
        told, width = [(time_at(place), reason.actual) for place in places], places[-1] - places[0] + 1
        drawn = np.union1d(drawn, places)
    before = pd.Series(values[shown.start : first]).rolling(max(width // 4, 1)).mean().dropna()
    holds = reason.low is not None and before.between(reason.low, reason.high).mean() >= BAND_HOLDS
    band = shown if holds else range(first - BAND_MARGIN, stop + BAND_MARGIN)
    return Stretch(
        times=list(excerpt.times.iloc[drawn].dt.to_pydatetime()),
        values=[float(value) if np.isfinite(value) else None for value in values[drawn]],
        band=(time_at(band[0]), time_at(band[-1])),
        told=told,
    )


def _thinned(values: Scores, shown: range) -> np.ndarray:
    """Of a long stretch, the highest and lowest reading of each piece."""
    if len(shown) <= MOST_POINTS:
        return np.array(shown)
    readings = pd.Series(values[shown], shown).dropna()
    pieces = readings.groupby(readings.index * (MOST_POINTS // 2) // len(shown))
    return np.union1d(pieces.idxmin(), pieces.idxmax()).astype(np.intp)
