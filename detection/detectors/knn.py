from dataclasses import dataclass

from detection.arrays import Matrix, Scores
from detection.detectors.base import Detector
from detection.detectors.neighbours import SAMPLE_ROWS, Neighbours


@dataclass(kw_only=True)
class NearestNeighbour(Detector):
    """Distance to the k-th nearest reference row. Fits any shape; misses a row just outside a tight cluster."""

    neighbours: int = 5

    sample_rows = SAMPLE_ROWS

    def _fit(self, reference: Matrix) -> None:
        self._neighbours = Neighbours(reference, self.neighbours)

    def _score(self, rows: Matrix) -> Scores:
        return self._neighbours.of(rows)[0][:, -1]
