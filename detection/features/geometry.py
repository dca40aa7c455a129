"""Views of where a row lies among the others. Each sees what the rest miss, and all are linear in the rows."""

from collections.abc import Callable
from functools import partial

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


def geometric_views(scene: Scene) -> list[Callable[[], Signals]]:
    """One task for each view, so that they can run side by side."""
    space = Space.of(scene.reference, scene.roles)
    if not space.names:
        return []
    spreads = space.spreads(scene.scored)
    points, sample, numbers = space.points(scene.scored, spreads), scene.sample_among_scored, len(space.numbers)
    ranks, rngs = Ranks(points[:numbers, sample]), np.random.default_rng(scene.seed).spawn(4)
    views: dict[Kind, Callable[[], Scores]] = {}
    if numbers:
        extremes = np.maximum(spreads.max(axis=0), -spreads.min(axis=0))
        views[Kind.EXTREME] = lambda: extremes
    if len(sample) > 2:
        views[Kind.LOCAL] = lambda: LOCAL.scores(points, sample, rngs[0])
        views[Kind.GAP] = lambda: FINE.scores(_evenly_spread(points, ranks, numbers), sample, rngs[1])
        views[Kind.PATTERN] = lambda: FINE.scores(whitening(points[:, sample]) @ points, sample, rngs[2])
        views[Kind.DISTANT] = lambda: COARSE.scores(points, sample, rngs[3])
        if numbers > 1:
            views[Kind.RELATION] = lambda: _worst_residual(ranks.normal_scores(points[:numbers]), sample)
    return [partial(_as_view, scene, kind, scores) for kind, scores in views.items()]


def _as_view(scene: Scene, kind: Kind, scores: Callable[[], Scores]) -> Signals:
    return Signals(views={kind.of(): scene.view(scores())})


def _evenly_spread(points: Matrix, ranks: Ranks, numbers: int) -> Matrix:
    """Each number as its share of the reference, over the range of two flags."""
    even = ranks.shares(points)
    even[:numbers] *= 2 * FLAG
    return even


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
