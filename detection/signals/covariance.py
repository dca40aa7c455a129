"""Linear maps from the covariance of points, at a cost that grows linearly with their dimensions."""

from collections.abc import Callable
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix

RIDGE = 0.001
"""Keeps a relation that is exact in the reference from making rounding errors look large."""
RELATED_DIMENSIONS = 512
"""Columns are related within groups of at most so many. The cost for each column grows with it."""


class BlockDiagonal:
    """A square matrix that relates dimensions only within groups of neighbours."""

    def __init__(self, blocks: list[Matrix]) -> None:
        self._blocks = blocks
        self._starts = np.cumsum([0, *map(len, blocks)])

    @classmethod
    def fit(cls, reference: Matrix, block_of: Callable[[Matrix], Matrix]) -> Self:
        groups = max(-(-len(reference) // RELATED_DIMENSIONS), 1)
        return cls([block_of(group).astype(np.float32) for group in np.array_split(reference, groups)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __matmul__(self, points: Matrix) -> Matrix:
        result = np.empty(points.shape, np.result_type(points, np.float32))
        for block, start in zip(self._blocks, self._starts, strict=False):
            group = slice(start, start + len(block))
            np.matmul(block, points[group], out=result[group])
        return result

    def __getitem__(self, dimensions: Keys) -> Matrix:
        result = np.zeros((len(dimensions), len(self)), np.float32)
        for place, dimension in enumerate(dimensions):
            group = np.searchsorted(self._starts, dimension, side="right") - 1
            start, stop = self._starts[group : group + 2]
            result[place, start:stop] = self._blocks[group][dimension - start]
        return result


def residual_weights(reference: Matrix) -> BlockDiagonal:
    """Turns centred points into each dimension's error, in spreads, when it is predicted from the others."""
    return BlockDiagonal.fit(reference, _residual_weights)


def whitening(reference: Matrix) -> BlockDiagonal:
    """Turns points so that their dimensions are uncorrelated, and equally spread."""
    return BlockDiagonal.fit(reference, _whitening)


def _residual_weights(reference: Matrix) -> Matrix:
    covariance = np.cov(reference, dtype=np.float32).astype(float)  # Its errors are far below the ridge.
    precision = np.linalg.inv(covariance + RIDGE * np.eye(len(reference)))
    spread = np.sqrt(np.einsum("ij,ij->i", precision @ covariance, precision).clip(min=0))
    return precision / np.maximum(spread, 0.3 * np.sqrt(np.diag(precision)))[:, None]


def _whitening(reference: Matrix) -> Matrix:
    if min(reference.shape) < 2:
        return np.eye(len(reference))
    covariance = np.cov(reference, dtype=float)
    ridge = tuning.geometry.whitening_ridge * max(covariance.diagonal().mean(), 1e-3)
    return np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(len(reference))))
