"""How each entrant scores the later rows. Each gives one score for every row of the trial, NaN if unscored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Mask, Matrix, Scores
from detection.detectors.base import NotApplicable
from detection.detectors.info import DetectorInfo
from detection.evaluation.comparison.imbalance import BoostedTrees, Remedy
from detection.evaluation.comparison.trial import Trial
from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.ranking.assessment import Assessment
from detection.ranking.learning.encoding import Encoding
from detection.ranking.picks import Feedback
from detection.ranking.ranker import row_scores
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles

TUNING_FACTORS = (1, 0.5, 2)
"""A detector is tried at its default parameters, then with all of them halved and doubled. The first wins a tie."""
LEAST_INCIDENTS_TO_LEARN = 3
MAX_NORMAL_ROWS_TO_LEARN = 20_000
"""Supervised entrants see every incident, and this many normal rows. More would add time and little skill."""


def parameter_choices(detector: DetectorInfo) -> list[dict[str, float]]:
    choices: list[dict[str, float]] = []
    for factor in TUNING_FACTORS:
        values = {
            each.name: type(each.default)(min(max(each.default * factor, each.low), each.high))
            for each in detector.parameters
        }
        if values not in choices:
            choices.append(values)
    return choices


def detector_scores(trial: Trial, name: str, **parameters: float) -> Scores:
    """One detector, as the ranking runs it when a lead chooses it, fitted on the normal training rows."""
    settings = RankingSettings(seed=trial.plan.seed, detectors={name: parameters})
    assessment = _assess_against_normal(trial, trial.data.roles, settings)
    if name in assessment.notes:
        raise NotApplicable(assessment.notes[name])
    return assessment.detector_view(name).reindex(trial.data.keys).to_numpy(float)


def ranking_scores(trial: Trial, roles: Roles, settings: RankingSettings) -> Scores:
    """The ranking before any verdict, fitted on the normal training rows."""
    assessment = _assess_against_normal(trial, roles, settings)
    scores = pd.Series(row_scores(assessment, Feedback.none(), settings, assessment.keys), assessment.keys)
    return scores.reindex(trial.data.keys).to_numpy()


def _assess_against_normal(trial: Trial, roles: Roles, settings: RankingSettings) -> Assessment:
    rows, split = trial.data.rows[list(roles.ranked_columns)], trial.split
    return Assessment.combine(_assess(rows[~split.first], rows, roles, settings, normal=rows[split.training]))


def _assess(
    arrivals: pd.DataFrame,
    known: pd.DataFrame,
    roles: Roles,
    settings: RankingSettings,
    normal: pd.DataFrame | None = None,
) -> list[Assessment]:
    """As an upload that brings a dataset up to the `known` rows, before any verdict."""
    assessor = Assessor(RowsInMemory(roles, known), settings, confirmed=Feedback.none().keys, normal=normal)
    return list(assessor.assess_arrivals(arrivals))


@dataclass(frozen=True)
class Supervision:
    """What supervised entrants may learn from. All of them get the same features and the same folds."""

    trial: Trial
    settings: RankingSettings
    assessment: Assessment
    folds: tuple[Mask, ...]

    @classmethod
    def prepare(cls, trial: Trial, roles: Roles, settings: RankingSettings) -> "Supervision":
        folds = _training_folds(trial)
        rows, first = trial.data.rows[list(roles.ranked_columns)], trial.split.first
        # No label may shape the features: a learner would read from them which rows had been the normal reference.
        if trial.plan.by_time:
            blocks = _assess(rows[first], rows[first], roles, settings) + _assess(rows[~first], rows, roles, settings)
        else:
            blocks = _assess(rows, rows, roles, settings)
        return cls(trial, settings, Assessment.combine(blocks), folds)

    def learner_scores(self) -> Scores:
        """The learner that ranks the queue."""
        data = self.trial.data

        def learn(fold: Mask) -> Scores:
            feedback = Feedback(data.keys[fold], data.incident[fold])
            return row_scores(self.assessment, feedback, self.settings, data.keys)

        return self._out_of_fold(learn)

    def remedy_scores(self, remedy: Remedy) -> Scores:
        incident, seed = self.trial.data.incident, self.trial.plan.seed

        def learn(fold: Mask) -> Scores:
            matrix = self._as_the_learner_reads(fold)
            return BoostedTrees(remedy, seed).fit(matrix[fold], incident[fold]).score(matrix)

        return self._out_of_fold(learn)

    def _as_the_learner_reads(self, fold: Mask) -> Matrix:
        assessment, rows = self.assessment, self.assessment.locate(self.trial.data.keys)
        judged = rows[fold]
        incident = self.trial.data.incident[fold]
        encoding = Encoding.fit(assessment, judged, judged, incident, {})
        features = encoding.of(assessment, rows, {})
        features[:, fold] = encoding.of_judged(assessment, judged, incident, np.arange(len(judged)), {})
        return features.T

    def _out_of_fold(self, learn: Callable[[Mask], Scores]) -> Scores:
        """Each row's mean score from the models that never saw its label."""
        scores = [np.where(fold, np.nan, learn(fold)) for fold in self.folds]
        return pd.DataFrame(np.column_stack(scores)).mean(axis=1).to_numpy()


def _training_folds(trial: Trial) -> tuple[Mask, ...]:
    """With time, the first part and its incidents. Without, it has none: each half of validation joins it in turn."""
    data, split = trial.data, trial.split
    rng = np.random.default_rng(trial.plan.seed)
    normal = rng.permutation(np.flatnonzero(split.training))[:MAX_NORMAL_ROWS_TO_LEARN]
    first = (split.first & data.incident) | np.isin(np.arange(len(data)), normal)
    folds = [first]
    if not trial.plan.by_time:
        shuffled = rng.permutation(np.flatnonzero(split.validation & data.known))
        by_class = shuffled[np.argsort(data.labels[shuffled], kind="stable")]
        folds = [first | np.isin(np.arange(len(data)), by_class[half::2]) for half in (0, 1)]
    fewest = min(int(data.incident[fold].sum()) for fold in folds)
    if fewest < LEAST_INCIDENTS_TO_LEARN:
        raise NotApplicable(f"It needs {LEAST_INCIDENTS_TO_LEARN} incidents to learn from, and would have {fewest}.")
    return tuple(folds)
