"""How the share of real incidents falls with depth in a ranking."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from detection.arrays import Matrix, Scores, chance

STIFFNESS = 8.0
"""Resistance to bending. More ignores the noise in few verdicts; less follows a sharp drop sooner."""
USUAL_FALL = 0.5
"""Log-odds lost each time the rank doubles, assumed where verdicts say nothing. Less promises more finds."""
DOUBT = 0.3
"""The pull towards even odds and the usual fall, which keeps the fit finite when all verdicts agree."""


@dataclass(frozen=True)
class RateCurve:
    """Log-odds that start at `top` and lose one of `falls` each time the rank doubles."""

    top: float
    falls: Scores

    def at(self, ranks: ArrayLike) -> Scores:
        return chance(self.top - _doublings(ranks, len(self.falls)) @ self.falls)


def fit_rate_curve(ranks: Scores, confirmed: Scores, rejected: Scores, *, deepest: float) -> RateCurve:
    """Fit a smooth curve that never rises to weighted counts of verdicts by rank, reaching down to `deepest`."""
    from scipy.optimize import minimize  # Slow to import, and every process that loads the models comes this way.

    segments = int(np.log2(max(deepest, 1))) + 1
    design = np.column_stack([np.ones(len(ranks)), -_doublings(ranks, segments)])
    bends = np.diff(np.eye(segments + 1)[1:], axis=0)
    usual = np.array([0, *[USUAL_FALL] * segments])
    penalty = STIFFNESS * bends.T @ bends + DOUBT * np.diag([0.1, *[1] * segments])

    def loss_and_gradient(parameters: Scores) -> tuple[float, Scores]:
        log_odds = design @ parameters
        pull = penalty @ (parameters - usual)
        loss = confirmed @ np.logaddexp(0, -log_odds) + rejected @ np.logaddexp(0, log_odds)
        gradient = design.T @ ((confirmed + rejected) * chance(log_odds) - confirmed)
        return loss + pull @ (parameters - usual) / 2, gradient + pull

    fitted = minimize(loss_and_gradient, usual, jac=True, bounds=[(None, None), *[(0, None)] * segments]).x
    return RateCurve(fitted[0], fitted[1:])


def _doublings(ranks: ArrayLike, segments: int) -> Matrix:
    return (np.log2(np.maximum(np.asarray(ranks), 1))[..., None] - np.arange(segments)).clip(0, 1)
