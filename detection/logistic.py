"""Logistic regression that starts from a belief, which scikit-learn's cannot."""

from collections.abc import Sequence

import numpy as np

from detection.arrays import Matrix, Scores, chance


def fit_logistic(
    design: Matrix,
    positives: Scores,
    negatives: Scores,
    *,
    penalty: Scores,
    prior: Scores | None = None,
    offsets: Scores | float = 0,
    bounds: Sequence[tuple[float | None, float | None]] | None = None,
) -> Scores:
    """The weights of the design's columns, given each row's weight as a positive and as a negative.

    `penalty` holds each to its prior, and `offsets` are log odds that are not learned. The design may be sparse.
    """
    from scipy.optimize import minimize  # Slow to import, and every process that loads the models comes this way.

    start = np.zeros(design.shape[1]) if prior is None else prior

    def loss_and_gradient(weights: Scores) -> tuple[float, Scores]:
        log_odds, change = offsets + design @ weights, weights - start
        pull = penalty * change
        loss = positives @ np.logaddexp(0, -log_odds) + negatives @ np.logaddexp(0, log_odds)
        errors = (positives + negatives) * chance(log_odds) - positives
        return float(loss + pull @ change / 2), errors @ design + pull

    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
