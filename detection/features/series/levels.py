"""The level that a series has held lately."""

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from detection.arrays import Scores
from detection.features.series.timeline import Places, Timeline

POINTS = 48
"""A level is the median of up to this many evenly spaced local means. More is smoother and slower."""


def trailing_level(timeline: Timeline, values: Scores, readings: int, share: float) -> Scores:
    """The median of the last `readings`, or of `share` of a short series. Its first rows borrow from what follows."""
    widths = np.clip(timeline.lengths * share, 3, readings).astype(np.intp)
    strides = -(-widths // POINTS)
    starts, point = timeline.cut(strides)
    means = np.add.reduceat(values, starts) / np.diff(starts, append=len(timeline))
    first, stop = point[timeline.first[starts]], point[timeline.stop[starts] - 1] + 1
    count, own = (widths // strides)[timeline.series[starts]], np.arange(len(starts))
    spans = _Spans(low=np.maximum(own - count, first), high=np.maximum(own, first + (count + 1) // 2).clip(max=stop))
    return pd.Series(means).rolling(spans, min_periods=1).median().to_numpy(np.float32)[point]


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
