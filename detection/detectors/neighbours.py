"""What the detectors that compare a row with its neighbours share."""

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from detection.arrays import Matrix

SAMPLE_ROWS = 2_048
"""Every scored row is compared with this many. More resolves finer structure, in proportionally more time."""


class DistinctRows:
    """The reference without its repeats, for exact look-up."""

    def __init__(self, reference: Matrix) -> None:
        self._bytes, first, self._copies = np.unique(_as_bytes(reference), return_index=True, return_counts=True)
        self.rows = reference[first]

    def find(self, rows: Matrix) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each row's place in `rows`, and how often the reference holds it. With no copies, the place means nothing."""
        wanted = _as_bytes(rows)
        place = np.searchsorted(self._bytes, wanted).clip(max=len(self._bytes) - 1)
        return place, np.where(self._bytes[place] == wanted, self._copies[place], 0)


class Neighbours:
    """A row's nearest reference rows, leaving out the row itself, so that being sampled is no advantage."""

    def __init__(self, reference: Matrix, count: int) -> None:
        # Reaching past half of the rows would make the majority as far away as the outliers.
        count = min(count, max(1, (len(reference) - 1) // 2))
        self._distinct = DistinctRows(reference)
        self._search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(reference)

    def of(self, rows: Matrix) -> tuple[Matrix, NDArray[np.intp]]:
        """Distances and places in the reference, nearest first."""
        distances, places = self._search.kneighbors(rows)
        is_member = self._distinct.find(rows)[1][:, None] > 0
        return (
            np.where(is_member, distances[:, 1:], distances[:, :-1]),
            np.where(is_member, places[:, 1:], places[:, :-1]),
        )


def _as_bytes(rows: Matrix) -> NDArray[np.void]:
    return np.ascontiguousarray(rows).view(f"V{rows.itemsize * rows.shape[1]}").ravel()
