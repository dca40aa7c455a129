"""The distance to the nearest of some randomly drawn reference rows: a cheap and steady measure of sparseness."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores
from detection.signals.space import Cloud

CHUNK_CELLS = 262_144
GAUGE_ROWS = 512

Transform = Callable[[Matrix], Matrix]


@dataclass(frozen=True)
class Draws:
    count: int
    size: int
    """Rows in a draw. The nearest of a few sees whole outlying clumps, and the nearest of many sees thin gaps."""


class Nearest:
    """In a large cloud every row gets a `first_look` with a few neighbours, and `refine` gives the oddest more.

    A relative distance is divided by the same distance of the neighbours themselves, as in the local outlier factor.
    """

    def __init__(
        self,
        cloud: Cloud,
        sample: Keys,
        draws: Draws,
        rng: np.random.Generator,
        *,
        transform: Transform = np.asarray,
        is_relative: bool = False,
    ) -> None:
        tuned, size = tuning.geometry, min(draws.size, len(sample))
        self._cloud, self._gauge, self._transform = cloud, np.sort(sample[:GAUGE_ROWS]), transform
        self._all = Draws(draws.count, size)
        self._rough = Draws(int(tuned.rough_share * draws.count), size)
        self._screen = Draws(1, min(tuned.screening_neighbours, size))
        self._refined_rows = min(tuned.refined_rows, tuned.refined_cells // cloud.dimensions)
        if len(cloud) <= self._refined_rows:
            self._first = self._all
        else:
            self._first = self._screen if len(cloud) * cloud.dimensions > tuned.screened_cells else self._rough

        self._neighbours = np.stack([rng.choice(sample, size, replace=False) for _ in range(draws.count)])
        points = transform(cloud.points(self._neighbours.ravel()))
        self._factors = np.vstack([-2 * points, (points**2).sum(axis=0)]).T.reshape(draws.count, size, -1)
        self._units: Matrix | None = None
        if is_relative:
            drawn, firsts, places = np.unique(self._neighbours, return_index=True, return_inverse=True)
            distances = self._distances(points[:, firsts], drawn, self._all)
            self._units = (distances + tuned.softening * distances.mean() + 1e-3)[places]

    def first_look(self, points: Matrix, rows: Keys) -> Scores:
        return self._distances(self._transform(points), rows, self._first)

    def refine(self, scores: Scores) -> None:
        if self._first is self._screen:
            suspects = _highest(scores, max(int(tuning.geometry.suspect_share * len(scores)), self._refined_rows))
            # The nearest of fewer rows is farther, so those that are screened out are brought to the others' scale.
            scores *= self._look_again(self._gauge, self._rough).mean() / max(scores[self._gauge].mean(), 1e-9)
            scores[suspects] = self._look_again(suspects, self._rough)
        if self._first is not self._all:
            oddest = _highest(scores, self._refined_rows)
            scores[oddest] = self._look_again(oddest, self._all)

    def _look_again(self, rows: Keys, draws: Draws) -> Scores:
        pieces = [rows[piece] for piece in self._cloud.pieces(len(rows))]
        return np.concatenate([self._distances(self._transform(self._cloud.points(at)), at, draws) for at in pieces])

    def _distances(self, points: Matrix, rows: Keys, draws: Draws) -> Scores:
        """The rising rows' mean distance to each draw's nearest row, other than themselves."""
        used = np.s_[: draws.count, : draws.size]
        neighbours = self._neighbours[used].ravel()
        factors = self._factors[used].reshape(len(neighbours), -1)
        own = np.searchsorted(rows, neighbours).clip(max=len(rows) - 1)
        own[rows[own] != neighbours] = -1
        scores = np.empty(len(rows), np.float32)
        width = max(CHUNK_CELLS // max(len(neighbours), 64), 256)
        for start in range(0, len(rows), width):
            chunk = points[:, start : start + width]
            padded = np.vstack([chunk, np.ones_like(chunk[0])])
            # Each squared distance, less the row's own square, which has no say in which is nearest.
            # NumPy finds a minimum fastest across rows of memory, and its place fastest along them.
            squares = factors @ padded if self._units is None else (padded.T @ factors.T).T
            selves = np.flatnonzero((own >= start) & (own < start + width))
            squares[selves, own[selves] - start] = np.inf
            if self._units is None:
                least, unit = squares.reshape(draws.count, draws.size, -1).min(axis=1), draws.count
            else:
                within_draw = squares.T.reshape(-1, draws.count, draws.size).argmin(axis=2).T
                nearest = within_draw + draws.size * np.arange(draws.count)[:, None]
                least = squares[nearest, np.arange(chunk.shape[1])]
                unit = self._units[used].ravel()[nearest].sum(axis=0)
            least += np.einsum("ij,ij->j", chunk, chunk)
            scores[start : start + width] = np.sqrt(least.clip(min=0)).sum(axis=0) / unit
        return scores


def _highest(scores: Scores, count: int) -> Keys:
    return np.sort(np.argpartition(scores, -count)[-count:])
