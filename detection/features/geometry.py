"""Views of where a row lies among the others. Each sees what the rest miss, and all are linear in the rows."""

import numpy as np

from detection.arrays import Keys, Matrix, Scores
from detection.features.kinds import Kind
from detection.features.nearest import Nearest
from detection.features.ranks import Ranks
from detection.features.scene import Scene
from detection.features.signals import Signals
from detection.features.space import FLAG, Space

COARSE, FINE, LOCAL = Nearest(16, 16), Nearest(128, 8), Nearest(256, 6, is_relative=True)
RIDGE = 0.001
"""Keeps a relation that is exact in the reference from making rounding errors look large."""
WHITENING_RIDGE = 0.02
"""Keeps directions with hardly any variance from ruling the distance."""


def geometric_signals(scene: Scene) -> Signals:
    space = Space.of(scene.reference, scene.roles)
    if not space.names:
        return Signals()
    spreads = space.spreads(scene.scored)
    points, sample, numbers = space.points(scene.scored, spreads), scene.sample_among_scored, len(space.numbers)
    scores = {}
    if numbers:
        scores[Kind.EXTREME] = np.maximum(spreads.max(axis=0), -spreads.min(axis=0))
    del spreads
    if len(sample) > 2:
        rng = np.random.default_rng(scene.seed)
        scores[Kind.DISTANT] = COARSE.scores(points, sample, rng)
        scores[Kind.LOCAL] = LOCAL.scores(points, sample, rng)
        scores[Kind.PATTERN] = FINE.scores(whitening(points[:, sample]) @ points, sample, rng)
        ranks = Ranks(points[:numbers, sample])
        if numbers > 1:
            scores[Kind.RELATION] = _worst_residual(ranks.normal_scores(points[:numbers]), sample)
        points[:numbers] = ranks.shares(points[:numbers]) * 2 * FLAG
        scores[Kind.GAP] = FINE.scores(points, sample, rng)
    return Signals(views={kind.of(): scene.view(values) for kind, values in scores.items()})


def residual_weights(reference: Matrix) -> Matrix:
    """Turns centred points into each dimension's error, in spreads, when it is predicted from the others."""
    covariance = np.cov(reference, dtype=float)
    precision = np.linalg.inv(covariance + RIDGE * np.eye(len(reference)))
    spread = np.sqrt(np.einsum("ij,ij->i", precision @ covariance, precision).clip(min=0))
    return (precision / np.maximum(spread, 0.3 * np.sqrt(np.diag(precision)))[:, None]).astype(np.float32)


def _worst_residual(points: Matrix, sample: Keys) -> Scores:
    points -= points[:, sample].mean(axis=1, keepdims=True)
    residuals = residual_weights(points[:, sample]) @ points
    return np.abs(residuals, out=residuals).max(axis=0)


def whitening(reference: Matrix) -> Matrix:
    """Turns points so that their dimensions are uncorrelated, and equally spread."""
    if min(reference.shape) < 2:
        return np.eye(len(reference), dtype=np.float32)
    variances, axes = np.linalg.eigh(np.cov(reference, dtype=float))
    scale = np.sqrt(variances.clip(min=0) + WHITENING_RIDGE * max(variances.mean(), 1e-3))
    return (axes / scale).T.astype(np.float32)
