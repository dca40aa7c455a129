"""What a team could run in a notebook instead, each with its library's defaults."""

from typing import Any

import numpy as np

from detection.arrays import Keys, Matrix, Scores
from detection.evaluation.strategies import Model, isolation_forest
from detection.ranking.picks import Feedback

ADENGINE_HISTORY = 5_000
"""It scores only the rows that it is fitted on, and slowly, so it gets the eligible ones and so many others."""


def peer_models(seed: int) -> dict[str, Model]:
    from coniferest.aadforest import AADForest
    from coniferest.pineforest import PineForest

    return {
        "Isolation Forest": isolation_forest(seed),
        "Largest z": largest_z,
        "ADEngine": ADEngine(),
        "PineForest": ActiveForest(PineForest, seed),
        "AADForest": ActiveForest(AADForest, seed),
        "Retrained forest": retrained_forest(seed),
    }


def largest_z(matrix: Matrix, eligible: Keys, feedback: Feedback) -> Scores:
    spreads = matrix.std(axis=0)
    return np.abs((matrix[eligible] - matrix.mean(axis=0)) / np.where(spreads > 0, spreads, 1)).max(axis=1)


class ADEngine:
    def __init__(self) -> None:
        self._scores = np.empty(0)

    def __call__(self, matrix: Matrix, eligible: Keys, feedback: Feedback) -> Scores:
        from pyod.utils import ad_engine

        if len(self._scores) != len(matrix):
            rows = np.r_[eligible, np.delete(np.arange(len(matrix)), eligible)[-ADENGINE_HISTORY:]]
            self._scores = np.zeros(len(matrix))
            self._scores[rows] = ad_engine.ADEngine().investigate(matrix[rows]).consensus["scores"]
        return self._scores[eligible]


class ActiveForest:
    """One of coniferest's forests: grown when rows arrive, and told the verdicts every day."""

    def __init__(self, kind: Any, seed: int) -> None:
        self._kind, self._seed, self._rows = kind, seed, 0

    def __call__(self, matrix: Matrix, eligible: Keys, feedback: Feedback) -> Scores:
        from coniferest.label import Label

        if self._rows != len(matrix):
            self._rows, self._forest = len(matrix), self._kind(random_seed=self._seed, n_jobs=1).fit(matrix)
        if len(feedback.keys):
            labels = np.where(feedback.confirmed, Label.ANOMALY, Label.REGULAR)
            self._forest.fit_known(matrix, matrix[feedback.keys], labels)
        return -self._forest.score_samples(matrix[eligible])


def retrained_forest(seed: int) -> Model:
    """A random forest on the reviewed rows. Isolation Forest breaks its ties, and ranks until both verdicts exist."""
    from sklearn.ensemble import RandomForestClassifier

    unsupervised = isolation_forest(seed)

    def model(matrix: Matrix, eligible: Keys, feedback: Feedback) -> Scores:
        oddness = unsupervised(matrix, eligible, feedback)
        if feedback.confirmed.all() or not feedback.confirmed.any():
            return oddness
        forest = RandomForestClassifier(class_weight="balanced", random_state=seed)
        return (
            forest.fit(matrix[feedback.keys], feedback.confirmed).predict_proba(matrix[eligible])[:, 1] + oddness / 1e6
        )

    return model
