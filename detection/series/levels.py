"""The level that a series has held lately."""

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from detection.arrays import Scores
from detection.clock import DAY
from detection.series.timeline import Places, Timeline

LEVEL_POINTS = 48
"""A level is the median of about this many evenly spaced local means. More is slower."""


def trailing_level(timeline: Timeline, values: Scores, readings: int, share: float) -> Scores:
    """The median of the last `readings`, or of `share` of a short series. Its first rows borrow from what follows."""
    widths, strides, periods = _fit_to_season(timeline, np.clip(timeline.lengths * share, 3, readings).astype(np.intp))
    starts, point = timeline.cut(strides)
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(timeline))
    first, stop = point[timeline.first[starts]], point[timeline.stop[starts] - 1] + 1
    own, series = np.arange(len(starts)), timeline.series[starts]
    most, least = (widths // strides)[series], (-(-widths // (2 * periods)) * periods // strides)[series]
    spans = _Spans(low=np.maximum(own - most, first), high=np.maximum(own, first + least).clip(max=stop))
    return pd.Series(means).rolling(spans, min_periods=1).median().to_numpy(np.float32)[point]


def _fit_to_season(timeline: Timeline, widths: Places) -> tuple[Places, Places, Places]:
    """Widths of whole days, weeks or years, and strides that divide those, so that seasons move the level less."""
    periods, strides = np.ones_like(widths), np.ones_like(widths)
    for seconds in (DAY, 7 * DAY, 365.25 * DAY):
        period = (seconds / timeline.steps).round()
        periods = np.where((period > 1) & (period <= widths), period, periods).astype(np.intp)
    widths = widths - widths % periods
    for stride in range(2, -(-widths.max() // LEVEL_POINTS) + 1):
        strides[(stride <= np.ceil(widths / LEVEL_POINTS)) & ((periods == 1) | (periods % stride == 0))] = stride
    return widths, strides, periods


class _Spans(BaseIndexer):
    low: Places
    high: Places

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[Places, Places]:
        return self.low, self.high
