"""Extremely randomised trees, each grown on its own draw of the training set."""

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.ranking.learning.training_set import TrainingSet
from detection.signals.covariance import residual_weights


class TreeModel:
    def __init__(self, training: TrainingSet, number_weights: Scores, rng: np.random.Generator) -> None:
        tuned = tuning.trees
        self._projections = _projections(training.unreviewed.T, number_weights)
        self._trees, state = [], np.random.RandomState(rng.integers(2**32))
        # In a small pool, the pseudo-negatives would too often be the very rows that are being scored.
        pseudo_negatives = min(tuned.pseudo_negatives, len(training.unreviewed) // 10 + 1)
        with sklearn.config_context(skip_parameter_validation=True):
            for leaf in _leaf_sizes(int(training.confirmed.sum())):
                sample = training.draw(tuned.most_examples, pseudo_negatives, tuned.pseudo_negative_weight, rng)
                tree = ExtraTreeRegressor(
                    max_features=tuned.features_a_split, min_samples_leaf=leaf, random_state=state
                )
                self._trees.append(
                    tree.fit(self._rows(sample.rows.T), sample.targets, sample.weights, check_input=False)
                )
        self._odds = sample.odds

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
        shares = self._projections.T**2
        credit[: len(shares)] += shares / (shares.sum(axis=0) + 1e-9) @ credit[len(lines) :]
        return credit[: len(lines)] / len(self._trees)

    def _rows(self, lines: Matrix) -> Matrix:
        return np.vstack([lines, self._projections @ lines[: self._projections.shape[1]]]).T


def _leaf_sizes(confirmed: int) -> list[int]:
    """One for each tree, rising. Small leaves follow a single confirmation, and large ones overlook a wrong verdict."""
    tuned = tuning.trees
    largest = min(tuned.leaf_growth * np.sqrt(confirmed), tuned.largest_leaf)
    return [1 + int(largest * tree / tuned.count) for tree in range(tuned.count)]


def _projections(lines: Matrix, weights: Scores) -> Matrix:
    """Weighted sums of the numbers. On their nearly logarithmic scale, these stand for products and ratios too."""
    numbers = lines[: len(weights)]
    if min(numbers.shape) < 2:
        return np.empty((0, len(numbers)), np.float32)
    by_weight = np.argsort(-np.abs(weights), kind="stable")
    related = np.sort(by_weight[: tuning.geometry.related_dimensions])
    axes = np.zeros((min(tuning.trees.principal_axes, len(related)), len(numbers)))
    axes[:, related] = np.linalg.eigh(np.cov(numbers[related]))[1].T[::-1][: len(axes)]
    residuals = residual_weights(numbers)[by_weight[: tuning.trees.residuals]]
    return np.vstack([axes, residuals], dtype=np.float32)
