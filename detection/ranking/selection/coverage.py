"""The search for incidents that are not outliers: go where no review has been."""

import numpy as np

from detection import tuning
from detection.arrays import Keys
from detection.ranking.learning.embedding import Embedding
from detection.signals.space import squared_distances


class Coverage:
    """Farthest-first among a random sample. The sample and the even scale keep it away from lone outliers."""

    def __init__(self, embedding: Embedding, among: Keys, visited: Keys, rng: np.random.Generator) -> None:
        self._rows = np.sort(rng.choice(among, min(len(among), tuning.search.coverage_rows), replace=False))
        self._points = embedding.evenly_at(self._rows)
        self._distances = squared_distances(embedding.evenly_at(visited), self._points).min(axis=0, initial=np.inf)

    def next(self) -> int | None:
        """A row's position, until the sample runs out."""
        place = int(self._distances.argmax())
        if self._distances[place] < 0:
            return None
        self._distances = np.minimum(self._distances, squared_distances(self._points[:, [place]], self._points)[0])
        self._distances[place] = -1
        return int(self._rows[place])
