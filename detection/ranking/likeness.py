"""Which rows are alike, and which verdicts differ from those on the rows most like theirs."""

from dataclasses import dataclass

import numpy as np

from detection.arrays import Keys, Matrix, best_first, codes_of
from detection.ranking.assessment import Assessment
from detection.ranking.grouping.records import text_identities
from detection.ranking.learning.embedding import SAMPLE_ROWS, Embedding
from detection.ranking.picks import Feedback
from detection.signals.space import squared_distances

NEIGHBOURS, LEAST_OPPOSED = 7, 6
"""A verdict dissents when at least so many of its nearest went the other way. Fewer would list more sound ones."""


@dataclass(frozen=True)
class Dissent:
    key: int
    opposed: int
    """Of the `NEIGHBOURS` judged rows most like it, so many have the other outcome."""


def similar(assessment: Assessment, key: int, others: Keys, count: int) -> Keys:
    """The rows of `others` that are most like the row `key`, nearest first."""
    rows = assessment.positions(others[others != key])
    own = assessment.positions([key])
    if not (len(rows) and len(own)):
        return np.empty(0, np.int64)
    [distances] = _distances(assessment, own, rows)
    return assessment.keys[rows[best_first(-distances, count)]]


def dissents(assessment: Assessment, feedback: Feedback) -> list[Dissent]:
    """The least expected first. The cost grows with the square of the feedback."""
    feedback = feedback.of_rows(assessment.keys)
    rows, confirmed = assessment.positions(feedback.keys), feedback.confirmed
    # An outcome that was too seldom given to fill a neighbourhood has nothing to agree with.
    if np.bincount(confirmed, minlength=2).min() <= NEIGHBOURS // 2 or len(rows) <= NEIGHBOURS:
        return []
    distances = _distances(assessment, rows, rows)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, NEIGHBOURS - 1, axis=1)[:, :NEIGHBOURS]
    opposed = (confirmed[nearest] != confirmed[:, None]).sum(axis=1)

    # Where few alerts are confirmed, rejected neighbours say little, and confirmed ones much.
    share_of_opposite = np.where(confirmed, 1 - confirmed.mean(), confirmed.mean())
    surprise = -opposed * np.log(share_of_opposite)
    reach = np.take_along_axis(distances, nearest, axis=1).mean(axis=1)
    order = np.lexsort((reach, -surprise))
    return [Dissent(int(feedback.keys[each]), int(opposed[each])) for each in order if opposed[each] >= LEAST_OPPOSED]


def _distances(assessment: Assessment, some: Keys, others: Keys) -> Matrix:
    """Squared, by each of `some` positions. Another entity or another kind of text adds 1."""
    stride = max(len(assessment.keys) // SAMPLE_ROWS, 1)
    embedding = Embedding.fit(assessment, np.arange(0, len(assessment.keys), stride))
    distances = squared_distances(embedding.points(assessment, some), embedding.points(assessment, others))
    entities = [codes_of(assessment.rows[entity]) for entity in assessment.roles.entities]
    for codes in (*entities, *text_identities(assessment.details)):
        distances += (codes[some, None] != codes[others]) | (codes[some, None] == 0)
    return distances
