"""Extremely randomised trees, each grown on its own draw of the training set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor
from sklearn.tree._tree import Tree

from detection import tuning
from detection.arrays import Matrix, Scores
from detection.ranking.learning.training_set import TrainingSet
from detection.signals.covariance import residual_weights

TREES, MOST_EXAMPLES = 128, 600
"""More trees, or more examples of each outcome for each, only slow a ranking."""
PRESUMED_WEIGHT = 0.5
"""Of an unreviewed row, beside a verdict's 1."""
FOLDS = 8
"""Each tree can leave out one fold of the verdicts, so that some trees can score a judged row as if it were new."""
RESIDUALS = 32
"""Trees cut along one feature at a time, so they also get so many sums of the numbers. More dilute the others."""


@dataclass(frozen=True)
class TreeEnsemble:
    states: tuple[dict[str, Any], ...]
    """Each tree's arrays."""
    features: int
    projections: Matrix
    odds: float

    @classmethod
    def fit(cls, training: TrainingSet, number_weights: Scores, rng: np.random.Generator, *, in_folds: bool) -> Self:
        tuned, projections = tuning.learner, _projections(training.unreviewed.T, number_weights)
        # In a small pool, the rows that are presumed ordinary would too often be the very ones that are being scored.
        presumed = min(tuned.tree_presumed_rows, len(training.unreviewed) // 10 + 1)
        states, seeds = [], np.random.RandomState(rng.integers(2**32))
        for number, leaf in enumerate(_leaf_sizes(int(training.confirmed.sum()))):
            is_shown = training.kept % FOLDS != number % FOLDS if in_folds else True
            examples = training.draw(MOST_EXAMPLES, presumed, PRESUMED_WEIGHT, rng, is_shown)
            rows = _with_projections(examples.rows.T, projections)
            tree = ExtraTreeRegressor(max_features=tuned.features_a_split, min_samples_leaf=leaf, random_state=seeds)
            with sklearn.config_context(skip_parameter_validation=True):
                tree.fit(rows, examples.targets, examples.weights, check_input=False)
            states.append(tree.tree_.__getstate__())
        return cls(tuple(states), rows.shape[1], projections, examples.odds)

    def log_odds(self, features: Matrix, trees: slice = slice(None)) -> Scores:
        rows, voters = _with_projections(features, self.projections), self._trees[trees]
        votes = sum((tree.predict(rows)[:, 0] for tree in voters), np.zeros(len(rows))) / len(voters)
        return _log_odds(votes * self.odds / (votes * self.odds + 1 - votes))

    def credit(self, features: Matrix) -> Matrix:
        """About how much the splits on each feature raised each row's log odds. A sum's credit goes to its numbers."""
        rows = _with_projections(features, self.projections)
        credit = np.zeros(rows.shape[::-1])
        for tree in self._trees:
            paths = tree.decision_path(rows)
            owners = np.repeat(np.arange(len(rows)), np.diff(paths.indptr))
            steps = np.flatnonzero(owners[1:] == owners[:-1])
            parents, children = paths.indices[steps], paths.indices[steps + 1]
            rises = (tree.value[children] - tree.value[parents])[:, 0, 0]
            np.add.at(credit, (tree.feature[parents], owners[steps]), rises)
        shares = self.projections.T**2
        credit[: len(shares)] += shares / (shares.sum(axis=0) + 1e-9) @ credit[len(features) :]
        whole_vote = np.ptp(_log_odds(np.array([0, 1])))
        return whole_vote * credit[: len(features)] / len(self._trees)

    @cached_property
    def _trees(self) -> list[Tree]:
        trees = [Tree(self.features, np.ones(1, np.intp), 1) for _ in self.states]
        for tree, state in zip(trees, self.states, strict=True):
            tree.__setstate__(state)
        return trees


def _log_odds(votes: Scores) -> Scores:
    """Finite even where the trees are unanimous."""
    least = tuning.learner.least_vote
    return np.log((votes + least) / (1 - votes + least))


def _leaf_sizes(confirmed: int) -> list[int]:
    """One for each tree, rising. Small leaves follow a single confirmation, and large ones overlook a wrong verdict."""
    largest = min(tuning.learner.leaf_growth * np.sqrt(confirmed), tuning.learner.largest_leaf)
    return [1 + int(largest * tree / TREES) for tree in range(TREES)]


def _with_projections(features: Matrix, projections: Matrix) -> Matrix:
    return np.vstack([features, projections @ features[: projections.shape[1]]]).T


def _projections(features: Matrix, weights: Scores) -> Matrix:
    """Each number less what the others predict. On their nearly logarithmic scale, that stands for ratios too."""
    numbers = features[: len(weights)]
    if min(numbers.shape) < 2:
        return np.empty((0, len(numbers)), np.float32)
    by_weight = np.argsort(-np.abs(weights), kind="stable")
    return residual_weights(numbers)[by_weight[:RESIDUALS]]
