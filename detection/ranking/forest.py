"""Extremely randomised trees, each grown on its own draw of the lessons."""

from itertools import combinations

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from detection.arrays import Keys, Matrix, Scores
from detection.ranking.lessons import Draw, Lessons

TREES = 96
FEATURES_A_SPLIT = 0.4
"""More finds a lone decisive column sooner; fewer spreads the trees' bets."""
MOST_EXAMPLES = 600
STAND_INS, STAND_IN_WEIGHT = 20, 0.5
"""Fresh for each tree. More would fence the confirmed rows in so closely that their kin fall outside."""
PAIRED_NUMBERS, PAIRS = 12, 4
"""Sums and differences of the weightiest numbers are tried, and the best few become features. Since numbers are on a
nearly logarithmic scale, these stand for products and ratios too."""


class Forest:
    def __init__(self, lessons: Lessons, number_weights: Scores, rng: np.random.Generator) -> None:
        weightiest = np.argsort(-np.abs(number_weights), kind="stable")[:PAIRED_NUMBERS]
        self._pairs = _telling_pairs(lessons.draw(MOST_EXAMPLES, 5 * STAND_INS, 1, rng), weightiest)
        self._trees, state = [], np.random.RandomState(rng.integers(2**32))
        with sklearn.config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                draw = lessons.draw(MOST_EXAMPLES, STAND_INS, STAND_IN_WEIGHT, rng)
                tree = ExtraTreeRegressor(max_features=FEATURES_A_SPLIT, random_state=state)
                self._trees.append(tree.fit(self._rows(draw.rows.T), draw.targets, draw.weights, check_input=False))
        self._odds = draw.odds

    def chances(self, lines: Matrix, trees: int | None = None) -> Scores:
        """By all trees, or the first few."""
        rows, voters = self._rows(lines), self._trees[:trees]
        votes = sum(tree.tree_.predict(rows)[:, 0] for tree in voters) / len(voters)
        return votes * self._odds / (votes * self._odds + 1 - votes)

    def credit(self, lines: Matrix) -> Matrix:
        """How much the splits on each line raised each row's vote. A pair's two numbers share alike."""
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
        for line, (first, second, _) in enumerate(self._pairs, len(lines)):
            credit[[first, second]] += credit[line] / 2
        return credit[: len(lines)] / len(self._trees)

    def _rows(self, lines: Matrix) -> Matrix:
        return np.vstack([lines, *(lines[first] + sign * lines[second] for first, second, sign in self._pairs)]).T


def _telling_pairs(draw: Draw, numbers: Keys) -> list[tuple[int, int, int]]:
    """The pairs on which one cut best parts the confirmed rows from the rest."""
    pairs = [(first, second, sign) for first, second in combinations(numbers.tolist(), 2) for sign in (1, -1)]
    if not pairs or len(draw.rows) < 2:
        return []
    values = np.column_stack([draw.rows[:, first] + sign * draw.rows[:, second] for first, second, sign in pairs])
    below = np.cumsum(draw.targets[np.argsort(values, axis=0, kind="stable")], axis=0)[:-1]
    sizes = np.arange(1, len(values))[:, None]
    purity = (below**2 / sizes + (draw.targets.sum() - below) ** 2 / (len(values) - sizes)).max(axis=0)
    return [pairs[place] for place in np.argsort(-purity, kind="stable")[:PAIRS]]
