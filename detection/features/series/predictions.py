"""Linear predictions of a reading, fitted within each series on its reference."""

import numpy as np

from detection.arrays import Matrix, Scores
from detection.features.series.timeline import Timeline

LAGS = 3
FIT_LIMIT = 6.0
"""Values are pulled in to this many spreads for fitting, so that a spike does not bend the fit toward itself."""
RIDGE = 0.01
"""In squared spreads. More ignores tight relations; less trusts ones that hold by chance."""
ROWS_PER_MEASURE = 5
"""A series with fewer reference rows than this for each measure shows no relations."""


def from_last_readings(timeline: Timeline, values: Scores, level: Scores) -> Scores:
    """Each value as an autoregression on those before it predicts it, drawn back toward `level`."""
    lags = [(timeline.lagged(values, lag + 1) - level).clip(-FIT_LIMIT, FIT_LIMIT) for lag in range(LAGS)]
    values = (values - level).clip(-FIT_LIMIT, FIT_LIMIT)
    products = np.array([[timeline.means(one * other) for one in lags] for other in (*lags, values)]).transpose(2, 0, 1)
    weights = np.linalg.solve(products[:, :LAGS] + 1e-4 * np.eye(LAGS), products[:, LAGS, :, None])[..., 0]
    return level + np.einsum("ij,ji->i", weights.astype(np.float32)[timeline.series], np.array(lags))


def from_other_measures(timeline: Timeline, values: Matrix) -> Matrix:
    """Each measure, one to a row of `values`, as a regression on the others predicts it."""
    implied, count = values.copy(), len(values)
    for series in np.flatnonzero(timeline.totals(timeline.is_reference) >= ROWS_PER_MEASURE * count):
        own = slice(timeline.starts[series], timeline.starts[series] + timeline.lengths[series])
        reference = values[:, own][:, timeline.is_reference[own]].clip(-FIT_LIMIT, FIT_LIMIT).astype(np.float64)
        centre = reference.mean(axis=1, keepdims=True)
        reference -= centre
        precision = np.linalg.inv(reference @ reference.T / reference.shape[1] + RIDGE * np.eye(count))
        implied[:, own] -= (precision / precision.diagonal()[:, None]) @ (values[:, own] - centre)
    return implied
