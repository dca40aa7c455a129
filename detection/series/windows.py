"""How far the run of readings around each one is from the most similar run elsewhere in its series."""

import numpy as np

from detection.arrays import Scores
from detection.series.timeline import Places, Timeline

TILE = 64
"""Windows of one series that are compared together. More wastes work on short series."""
BLOCK_PAIRS = 200_000
"""Distances held at a time: so many fit the processor's cache."""
LEAST_CANDIDATES = 48


class WindowSearch:
    """The windows of a timeline, each with those it may be compared with: in the reference, and not overlapping it.

    Past `pairs` comparisons in all, each series is compared with an even sample of its windows.
    """

    def __init__(self, timeline: Timeline, length: int, pairs: int) -> None:
        self._length = length
        place, count = np.arange(len(timeline)), len(timeline.lengths)
        fits = place + length <= timeline.stop
        starts = np.flatnonzero(fits)
        foreign = np.r_[0, np.cumsum(~timeline.is_reference)]
        usable = np.flatnonzero(fits & (foreign.take(place + length, mode="clip") == foreign[:-1]))
        usable = timeline.spread_evenly(usable, max(pairs // max(len(starts), 1), LEAST_CANDIDATES))
        width = max(np.bincount(timeline.series[usable], minlength=count).max(), 1)
        self._candidates, owners = _tiles(usable, timeline.series[usable], width)
        self._tiles, tile_series = _tiles(starts, timeline.series[starts], TILE)
        comparable = np.isin(tile_series, owners)
        self._tiles, self._tile_owner = self._tiles[comparable], np.searchsorted(owners, tile_series[comparable])
        self._window_of = np.minimum(place - length // 2, timeline.stop - length).clip(min=timeline.first)

    def distances(self, values: Scores) -> Scores:
        """The root mean square difference for the window centred on each reading; 0 if it has nothing to match."""
        nearest, offsets = np.zeros(len(values), np.float32), np.arange(self._length)
        batch = max(1, BLOCK_PAIRS // (TILE * self._candidates.shape[1]))
        for low in range(0, len(self._tiles), batch):
            starts, others = self._tiles[low : low + batch], self._candidates[self._tile_owner[low : low + batch]]
            windows, candidates = (values.take(places[..., None] + offsets) for places in (starts, others))
            squares = (-2 * candidates) @ windows.transpose(0, 2, 1)
            squares += _squared_lengths(candidates)[..., None]
            # Few candidates lie within a tile's own stretch, so only those are checked for overlap.
            tile, other = np.nonzero((others > starts[:, :1] - self._length) & (others < starts[:, -1:] + self._length))
            overlaps = np.abs(others[tile, other, None] - starts[tile]) < self._length
            squares[tile, other] = np.where(overlaps, np.inf, squares[tile, other])
            nearest[starts] = squares.min(axis=1) + _squared_lengths(windows)
        return np.sqrt(np.nan_to_num(nearest, posinf=0).clip(min=0) / self._length)[self._window_of]


def _squared_lengths(windows: Scores) -> Scores:
    return np.einsum("ijk,ijk->ij", windows, windows)


def _tiles(places: Places, series: Places, width: int) -> tuple[Places, Places]:
    """Rising places as rows of `width` within one series, a short row repeating its last; and each row's series."""
    counts = np.bincount(series)
    stops = counts.cumsum()
    heads = np.flatnonzero((np.arange(len(places)) - (stops - counts)[series]) % width == 0)
    return places[np.minimum(heads[:, None] + np.arange(width), stops[series[heads], None] - 1)], series[heads]
