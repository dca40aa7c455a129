"""The distance to the nearest of some randomly drawn reference rows: a cheap and steady measure of sparseness."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from detection.arrays import Keys, Matrix, Scores
from detection.signals.space import Cloud, squared_norms

SOFTENING = 0.1
"""This share of the usual distance is added to a neighbour's, so that duplicates do not make all near them odd."""
REFINED_ROWS, REFINED_CELLS, FIRST_LOOK_ONE_IN = 8_192, 1_000_000, 6
"""In a large batch only so many of the oddest rows meet every draw, and the others one draw in so many."""
SCREENED_ROWS, SCREENED_CELLS, SCREENING_NEIGHBOURS, CLEARED_QUANTILE = 100_000, 8_000_000, 32, 0.98
"""In a larger one a row first meets part of a draw, and is cleared if it is no odder than this share of the rest."""
CHUNK_CELLS = 2**19
GAUGE_ROWS = 1_024
"""Reference rows on which a screen is set."""

Transform = Callable[[Matrix], Matrix]


@dataclass(frozen=True)
class Draws:
    count: int
    size: int
    """Rows in a draw. The nearest of a few sees whole outlying clumps, and the nearest of many sees thin gaps."""


@dataclass(frozen=True)
class Screen:
    """The nearest of part of a draw is no nearer than that of all of it, so a row that is close already is ordinary."""

    draws: Draws
    bar: float
    shrink: float
    """Brings the distances of the ordinary rows to the scale of the others."""


def is_large(cloud: Cloud) -> bool:
    return len(cloud) > min(SCREENED_ROWS, SCREENED_CELLS // cloud.dimensions)


class Nearest:
    """In a large cloud every row gets a `first_look` with a few draws, and `refine` gives the oddest all of them.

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
        size = min(draws.size, len(sample))
        self._cloud, self._transform = cloud, transform
        self._all = Draws(draws.count, size)
        self._refined_rows = min(REFINED_ROWS, REFINED_CELLS // cloud.dimensions)
        is_small = len(cloud) <= self._refined_rows
        self._first = self._all if is_small else Draws(draws.count // FIRST_LOOK_ONE_IN, size)

        self._neighbours = np.stack([rng.choice(sample, size, replace=False) for _ in range(draws.count)])
        points = self._points(self._neighbours.ravel())
        self._factors = -2 * points.T.reshape(draws.count, size, -1)
        self._norms = squared_norms(points).reshape(draws.count, size)
        self._units: Matrix | None = None
        if is_relative:
            drawn, firsts, places = np.unique(self._neighbours, return_index=True, return_inverse=True)
            distances = self._distances(points[:, firsts], drawn, self._all)
            self._units = (distances + SOFTENING * distances.mean() + 1e-3)[places]
        is_screened = is_large(cloud) and size > SCREENING_NEIGHBOURS
        self._screen = self._fit_screen(np.sort(sample[:GAUGE_ROWS])) if is_screened else None
        self._is_sampled = np.zeros(len(cloud), bool)
        self._is_sampled[sample] = True

    def first_look(self, points: Matrix, rows: Keys) -> Scores:
        points = self._transform(points)
        if not self._screen:
            return self._distances(points, rows, self._first)
        scores = self._distances(points, rows, self._screen.draws)
        # The sampled rows set the scale of the view, so none of them is cleared.
        suspects = np.flatnonzero((scores > self._screen.bar) | self._is_sampled[rows])
        scores *= self._screen.shrink
        if len(suspects):
            scores[suspects] = self._distances(points.take(suspects, axis=1), rows[suspects], self._first)
        return scores

    def refine(self, scores: Scores) -> None:
        if self._first is not self._all:
            oddest = np.sort(np.argpartition(scores, -self._refined_rows)[-self._refined_rows :])
            scores[oddest] = self._distances(self._points(oddest), oddest, self._all)

    def _points(self, rows: Keys) -> Matrix:
        return self._transform(self._cloud.points(rows))

    def _fit_screen(self, gauge: Keys) -> Screen:
        points, draws = self._points(gauge), Draws(self._first.count, SCREENING_NEIGHBOURS)
        quick, proper = (self._distances(points, gauge, each) for each in (draws, self._first))
        bar = float(np.quantile(proper, CLEARED_QUANTILE))
        is_cleared = quick <= bar
        return Screen(draws, bar, float(proper[is_cleared].sum() / max(quick[is_cleared].sum(), 1e-9)))

    def _distances(self, points: Matrix, rows: Keys, draws: Draws) -> Scores:
        """The rising rows' mean distance to each draw's nearest row, other than themselves."""
        used = np.s_[: draws.count, : draws.size]
        neighbours = self._neighbours[used].ravel()
        factors, norms = self._factors[used].reshape(len(neighbours), -1), self._norms[used].reshape(-1, 1)
        own = np.searchsorted(rows, neighbours).clip(max=len(rows) - 1)
        own[rows[own] != neighbours] = -1
        scores = np.empty(len(rows), np.float32)
        width = max(CHUNK_CELLS // max(len(neighbours), 64), 256)
        for start in range(0, len(rows), width):
            chunk = points[:, start : start + width]
            # Each squared distance, less the row's own square, which has no say in which is nearest.
            # NumPy finds a minimum fastest across rows of memory, and its place fastest along them.
            squares = factors @ chunk if self._units is None else (chunk.T @ factors.T).T
            squares += norms
            selves = np.flatnonzero((own >= start) & (own < start + width))
            squares[selves, own[selves] - start] = np.inf
            if self._units is None:
                least, unit = squares.reshape(draws.count, draws.size, -1).min(axis=1), draws.count
            else:
                within_draw = squares.T.reshape(-1, draws.count, draws.size).argmin(axis=2).T
                nearest = within_draw + draws.size * np.arange(draws.count)[:, None]
                least = squares[nearest, np.arange(chunk.shape[1])]
                unit = self._units[used].ravel()[nearest].sum(axis=0)
            least += squared_norms(chunk)
            scores[start : start + width] = np.sqrt(least.clip(min=0)).sum(axis=0) / unit
        return scores
