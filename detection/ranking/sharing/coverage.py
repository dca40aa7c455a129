"""The search for incidents that are not outliers: go where no review has been."""

from collections.abc import Iterator

import numpy as np

from detection.arrays import Keys, Mask
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.learning.embedding import SAMPLE_ROWS, Embedding
from detection.ranking.learning.quantiles import EVEN_SCORES, QuantileScale
from detection.ranking.sharing.search import REMEMBERED
from detection.signals.space import squared_distances

COVERAGE = "unlike any reviewed"


def least_reviewed(candidates: Candidates, is_free: Mask, queued: Keys, count: int) -> Iterator[Choice]:
    """Farthest-first in a random sample. That, and spreading each number evenly, keep it away from lone outliers."""
    context, places = candidates.context, candidates.sample(is_free, SAMPLE_ROWS)
    if not len(places):
        return
    assessment, rows = context.assessment, candidates.rows[places]
    embedding = Embedding.fit(assessment, rows)
    points = embedding.points(assessment, rows)
    evenly = QuantileScale.fit(points[: len(embedding.space.numbers)], EVEN_SCORES)
    points = evenly.apply(points)
    visited = np.r_[context.served[-REMEMBERED:], candidates.rows[queued]]
    distances = squared_distances(evenly.apply(embedding.points(assessment, visited)), points).min(
        axis=0, initial=np.inf
    )
    worth = candidates.stakes[places] + 1e-9
    for _ in places:
        farthest = int((distances * worth).argmax())
        yield Choice(int(places[farthest]), COVERAGE)
        distances = np.minimum(distances, squared_distances(points[:, [farthest]], points)[0])
        distances[farthest] = -np.inf
