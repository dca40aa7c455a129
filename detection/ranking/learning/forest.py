"""Extremely randomised trees, each grown on its own draw of the lessons."""

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from detection.arrays import Matrix, Scores
from detection.features.geometry import residual_weights
from detection.ranking.learning.lessons import Lessons

TREES = 128
"""Fewer leave the order of the best rows to chance; more only slow each re-ranking."""
FEATURES_A_SPLIT = 0.4
"""More finds a lone decisive column sooner; fewer spreads the trees' bets."""
MOST_EXAMPLES = 600
STAND_INS, STAND_IN_WEIGHT = 40, 0.5
"""Fresh for each tree. More would fence the confirmed rows in so closely that their kin fall outside."""
AXES, RELATED_NUMBERS = 8, 32
"""Trees cut along one feature at a time, so they also get the numbers' main axes and their errors given each other."""


class Forest:
    def __init__(self, lessons: Lessons, number_weights: Scores, rng: np.random.Generator) -> None:
        self._slants = _slants(lessons.unreviewed.T, number_weights)
        self._trees, state = [], np.random.RandomState(rng.integers(2**32))
        # In a small pool, the stand-ins would too often be the very rows that are being scored.
        stand_ins = min(STAND_INS, len(lessons.unreviewed) // 10 + 1)
        with sklearn.config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                draw = lessons.draw(MOST_EXAMPLES, stand_ins, STAND_IN_WEIGHT, rng)
                tree = ExtraTreeRegressor(max_features=FEATURES_A_SPLIT, random_state=state)
                self._trees.append(tree.fit(self._rows(draw.rows.T), draw.targets, draw.weights, check_input=False))
        self._odds = draw.odds

    def chances(self, lines: Matrix, trees: int | None = None) -> Scores:
        """By all trees, or the first few."""
        rows, voters = self._rows(lines), self._trees[:trees]
        votes = sum((tree.tree_.predict(rows)[:, 0] for tree in voters), np.zeros(len(rows))) / len(voters)
        return votes * self._odds / (votes * self._odds + 1 - votes)

    def credit(self, lines: Matrix) -> Matrix:
        """How much the splits on each line raised each row's vote. A sum's credit goes to its numbers."""
        rows = self._rows(lines)
        credit = np.zeros(rows.shape[::-1])
        for tree in self._trees:
            paths, nodes = tree.decision_path(rows, check_input=False), tree.tree_
            owners = np.repeat(np.arange(len(rows)), np.diff(paths.indptr))
            steps = np.flatnonzero(owners[1:] == owners[:-1])
            parents, children = paths.indices[steps], paths.indices[steps + 1]
            np.add.at(
                credit, (nodes.feature[parents], owners[steps]), (nodes.value[children] - nodes.value[parents])[:, 0, 0]
            )
        shares = self._slants.T**2
        credit[: len(shares)] += shares / (shares.sum(axis=0) + 1e-9) @ credit[len(lines) :]
        return credit[: len(lines)] / len(self._trees)

    def _rows(self, lines: Matrix) -> Matrix:
        return np.vstack([lines, self._slants @ lines[: self._slants.shape[1]]]).T


def _slants(lines: Matrix, weights: Scores) -> Matrix:
    """Weighted sums of the numbers. On their nearly logarithmic scale, these stand for products and ratios too."""
    numbers = lines[: len(weights)]
    if min(numbers.shape) < 2:
        return np.empty((0, len(numbers)), np.float32)
    axes = np.linalg.eigh(np.cov(numbers))[1].T[::-1][:AXES]
    weightiest = np.argsort(-np.abs(weights), kind="stable")[:RELATED_NUMBERS]
    return np.vstack([axes, residual_weights(numbers)[weightiest]], dtype=np.float32)
