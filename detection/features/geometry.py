"""Views of where a row lies among the others. Each sees what the rest miss, and all are linear in the rows."""

import numpy as np

from detection.arrays import Keys, Matrix, Scores
from detection.features.kinds import Kind
from detection.features.ranks import Ranks
from detection.features.scene import Scene
from detection.features.signals import Signals
from detection.features.space import FLAG, Space

FEW, MANY = 16, 128
"""Rows in a draw. The nearest of a few sees whole outlying clusters; the nearest of many sees thin gaps."""
DRAWS = {FEW: 16, MANY: 8}
REFINED_ROWS = 32_768
"""In a large batch only the oddest rows meet every draw. The others need no exact place."""
RIDGE = 0.001
"""Keeps a relation that is exact in the reference from making rounding errors look large."""
WHITENING_RIDGE = 0.02
"""Keeps directions with hardly any variance from ruling the local view."""
REACH_FLOOR = 0.3
"""The share of the mean reach that every drawn row has, so that a clump of duplicates does not repel its neighbours."""
CHUNK_ROWS = 2_048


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
        scores[Kind.DISTANT] = _nearest_drawn(points, sample, FEW, rng)
        scores[Kind.LOCAL] = _nearest_drawn(whitening(points[:, sample]) @ points, sample, MANY, rng, relative=True)
        ranks = Ranks(points[:numbers, sample])
        if numbers > 1:
            scores[Kind.RELATION] = _worst_residual(ranks.normal_scores(points[:numbers]), sample)
        points[:numbers] = ranks.shares(points[:numbers]) * 2 * FLAG
        scores[Kind.GAP] = _nearest_drawn(points, sample, MANY, rng)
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


def _nearest_drawn(points: Matrix, sample: Keys, size: int, rng: np.random.Generator, relative: bool = False) -> Scores:
    """The distance to the nearest of some reference rows, averaged over draws, and `relative` to that row's own."""
    draws = np.stack([rng.choice(sample, min(size, len(sample)), replace=False) for _ in range(DRAWS[size])])
    reach = np.ones(draws.shape, np.float32)
    rows = np.arange(points.shape[1])
    if relative:
        drawn, places = np.unique(draws, return_inverse=True)
        own = _mean_nearest(points, drawn, draws, reach)
        reach = (own + REACH_FLOOR * own.mean() + 1e-3)[places]
    if len(rows) <= REFINED_ROWS:
        return _mean_nearest(points, rows, draws, reach)
    scores = _mean_nearest(points, rows, draws[: len(draws) // 8], reach[: len(draws) // 8])
    oddest = np.sort(np.argpartition(scores, -REFINED_ROWS)[-REFINED_ROWS:])
    scores[oddest] = _mean_nearest(points, oddest, draws, reach)
    return scores


def _mean_nearest(points: Matrix, rows: Keys, draws: Keys, reach: Matrix) -> Scores:
    """One product gives every squared distance over its squared reach. No row is its own neighbour."""
    drawn = points[:, draws.ravel()]
    left = np.vstack([-2 * drawn, np.ones_like(drawn[0]), (drawn**2).sum(axis=0)]).T / reach.reshape(-1, 1) ** 2
    own = np.searchsorted(rows, draws.ravel()).clip(max=len(rows) - 1)
    own[rows[own] != draws.ravel()] = -1
    chosen = points if len(rows) == points.shape[1] else points[:, rows]
    scores = np.empty(len(rows), np.float32)
    width = CHUNK_ROWS * MANY // draws.size
    for start in range(0, len(rows), width):
        chunk = chosen[:, start : start + width]
        squares = left @ np.vstack([chunk, np.einsum("ij,ij->j", chunk, chunk), np.ones_like(chunk[0])])
        selves = np.flatnonzero((own >= start) & (own < start + width))
        squares[selves, own[selves] - start] = np.inf
        scores[start : start + width] = np.sqrt(squares.reshape(*draws.shape, -1).min(axis=1).clip(min=0)).mean(axis=0)
    return scores
