"""The distance to the nearest of some randomly drawn reference rows: a cheap and steady measure of sparseness."""

from dataclasses import dataclass

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores

REFINED_CELLS = 1_000_000
"""In a wide batch, fewer rows meet every draw."""
CHUNK_CELLS = 262_144


@dataclass(frozen=True)
class Nearest:
    size: int
    """Rows in a draw. The nearest of a few sees whole outlying clumps, and the nearest of many sees thin gaps."""
    draws: int
    is_relative: bool = False
    """Divide by the same distance of the neighbours themselves, as the local outlier factor does."""

    def scores(self, points: Matrix, sample: Keys, rng: np.random.Generator) -> Scores:
        draws = np.stack([rng.choice(sample, min(self.size, len(sample)), replace=False) for _ in range(self.draws)])
        units = None
        if self.is_relative:
            drawn, places = np.unique(draws, return_inverse=True)
            distances = _distances(points, drawn, draws)
            units = (distances + tuning.geometry.softening * distances.mean() + 1e-3)[places]
        rows, refined = np.arange(points.shape[1]), min(tuning.geometry.refined_rows, REFINED_CELLS // len(points))
        if len(rows) <= refined:
            return _distances(points, rows, draws, units)
        scores = _distances(points, rows, draws[: int(tuning.geometry.rough_share * self.draws)], units)
        oddest = np.sort(np.argpartition(scores, -refined)[-refined:])
        scores[oddest] = _distances(points, oddest, draws, units)
        return scores


def _distances(points: Matrix, rows: Keys, draws: Keys, units: Matrix | None = None) -> Scores:
    """The rows' mean distance to each draw's nearest row, over those rows' mean unit. No row is its own neighbour."""
    drawn = points[:, draws.ravel()]
    left = np.vstack([-2 * drawn, (drawn**2).sum(axis=0)]).T
    own = np.searchsorted(rows, draws.ravel()).clip(max=len(rows) - 1)
    own[rows[own] != draws.ravel()] = -1
    chosen = points if len(rows) == points.shape[1] else points[:, rows]
    scores, width = np.empty(len(rows), np.float32), max(CHUNK_CELLS // max(draws.size, 64), 256)
    for start in range(0, len(rows), width):
        chunk = chosen[:, start : start + width]
        right = np.vstack([chunk, np.ones_like(chunk[0])])
        # Each squared distance, less the row's own square, which has no say in which is nearest.
        # NumPy finds a minimum fastest across rows of memory, and its place fastest along them.
        squares = left @ right if units is None else (right.T @ left.T).T
        selves = np.flatnonzero((own >= start) & (own < start + width))
        squares[selves, own[selves] - start] = np.inf
        if units is None:
            least, unit = squares.reshape(*draws.shape, -1).min(axis=1), len(draws)
        else:
            nearest = (
                squares.T.reshape(-1, *draws.shape).argmin(axis=2).T + np.arange(draws.size)[:: draws.shape[1], None]
            )
            least, unit = squares[nearest, np.arange(chunk.shape[1])], units.ravel()[nearest].sum(axis=0)
        least += np.einsum("ij,ij->j", chunk, chunk)
        scores[start : start + width] = np.sqrt(least.clip(min=0)).sum(axis=0) / unit
    return scores
