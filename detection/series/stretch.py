"""A piece of one series with its expected band, for an alert's chart."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.series.deviations import Context, Deviations
from detection.series.measure import Measure
from detection.series.peaks import Peaks
from detection.series.timeline import Timeline
from detection.series.views import View, ViewKind
from detection.tables.roles import Roles

MARGIN = 150
"""Readings shown on either side of the episode."""
MOST_POINTS = 2_000


@dataclass(frozen=True)
class Stretch:
    column: str
    times: list[datetime]
    values: list[float | None]
    expected: list[float | None]
    low: list[float | None]
    high: list[float | None]


def stretch(
    rows: pd.DataFrame,
    roles: Roles,
    key: int,
    column: str,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Stretch:
    """The series of the row `key`, around its episode. Without a time, the row has none and the stretch is empty."""
    row = rows.loc[[key]]
    if row[roles.time].isna().all():
        return Stretch(column, [], [], [], [], [])
    timeline = Timeline.of(row, rows, roles)
    measure = Measure.of(timeline, timeline.frame[column].to_numpy())
    deviations = Deviations(Context(timeline), measure)
    deviation = deviations.under(View(ViewKind.SEASON))
    assert deviation
    margins = Peaks(timeline).usual(deviation.sizes, deviation.floor) * deviations.baseline.noise * measure.spreads[0]
    expected = measure.in_units(deviations.baseline.expected, timeline.series)
    own = int(timeline.locate(row)[0][0])
    first, last = (
        own if time is None else np.searchsorted(timeline.seconds, time.timestamp()) for time in (start, end)
    )
    shown = slice(max(first - MARGIN, own - MOST_POINTS // 2, 0), min(last + MARGIN, own + MOST_POINTS // 2) + 1)
    band = (np.maximum(expected + offsets, measure.least()) for offsets in (0, -margins, margins))
    lines = (timeline.frame[column].to_numpy(), *band)
    times = list(timeline.frame[roles.time].iloc[shown].dt.to_pydatetime())
    return Stretch(column, times, *(_listed(line[shown]) for line in lines))


def _listed(values: Scores) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
