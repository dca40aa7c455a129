"""Linear predictions of a reading, fitted within each series on its reference."""

from itertools import combinations_with_replacement

import numpy as np

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.series.baseline import Baseline
from detection.series.timeline import Timeline

RIDGE = 0.01
"""In squared spreads. It keeps a relation that holds by chance from being trusted."""
LAGS = 3
ROWS_PER_MEASURE = 5
"""A series with fewer reference rows than this for each measure shows no relations."""


def from_last_readings(timeline: Timeline, values: Scores, baseline: Baseline) -> Scores:
    """Each value as a regression on those before it, and on the season now and just before, predicts it."""
    season = baseline.expected - baseline.level
    inputs: list[Scores] = [timeline.lagged(values, lag + 1) - baseline.level for lag in range(LAGS)]
    inputs += [season, timeline.lagged(season, 1)] if season.any() else []
    *inputs, target = (
        column.clip(-tuning.series.fit_limit, tuning.series.fit_limit) for column in (*inputs, values - baseline.level)
    )
    products = np.zeros((len(timeline.lengths), len(inputs), len(inputs)))
    for one, other in combinations_with_replacement(range(len(inputs)), 2):
        products[:, one, other] = products[:, other, one] = timeline.means(inputs[one] * inputs[other])
    moments = np.column_stack([timeline.means(column * target) for column in inputs])
    weights = np.linalg.solve(products + 1e-4 * np.eye(len(inputs)), moments[..., None])[..., 0].astype(np.float32)
    return baseline.level + sum(column * weights[timeline.series, n] for n, column in enumerate(inputs))


def from_other_measures(timeline: Timeline, values: Matrix) -> Matrix:
    """Each measure, one to a row of `values`, as a regression on the others predicts it."""
    implied, count = values.copy(), len(values)
    is_long_enough = timeline.totals(timeline.is_reference) >= ROWS_PER_MEASURE * count
    for series in np.flatnonzero(is_long_enough & (count > 1)):
        own = slice(timeline.starts[series], timeline.starts[series] + timeline.lengths[series])
        reference = (
            values[:, own][:, timeline.is_reference[own]]
            .clip(-tuning.series.fit_limit, tuning.series.fit_limit)
            .astype(np.float64)
        )
        centre = reference.mean(axis=1, keepdims=True)
        reference -= centre
        precision = np.linalg.inv(reference @ reference.T / reference.shape[1] + RIDGE * np.eye(count))
        implied[:, own] -= (precision / precision.diagonal()[:, None]) @ (values[:, own] - centre)
    return implied
