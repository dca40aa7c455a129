from dataclasses import dataclass

import numpy as np

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector
from detection.detectors.neighbours import SAMPLE_ROWS, Neighbours


@dataclass(kw_only=True)
class DbscanNoise(Detector):
    """The radius below which DBSCAN calls the row noise, so that nobody has to choose a radius.

    Sees clumps too small to be a cluster, and spares a cluster's rim. Misses a row just outside a tight cluster.
    """

    cluster_rows: int = 10

    sample_rows = SAMPLE_ROWS

    def _fit(self, reference: Matrix) -> None:
        self._neighbours = Neighbours(reference, self.cluster_rows - 1)
        self._core_radius = self._neighbours.of(reference)[0][:, -1]

    def _score(self, rows: Matrix) -> Scores:
        distances, places = self._neighbours.of(rows)
        as_border = np.maximum(distances, self._core_radius[places]).min(axis=1)
        return np.minimum(distances[:, -1], as_border)
