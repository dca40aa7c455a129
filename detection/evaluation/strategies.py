"""Who can play a replay: the ranker as the app runs it, or a model as a notebook would."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from detection.arrays import Keys, Matrix, Scores
from detection.history.assessor import Assessor, Span
from detection.history.sources import RowsInMemory
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, Pick, QueueState, Slot
from detection.ranking.ranker import pick
from detection.ranking.replay import Recording, ReviewDay
from detection.ranking.settings import RankingSettings
from detection.stacking import stack
from detection.tables.roles import Roles

ONE_HOT_LEVELS = 20
"""A notebook gives a column with up to this many values one column for each, and codes the others by frequency."""


class Ranker:
    """Assesses each day's arrivals as the app does an upload, and picks from what is still of use."""

    def __init__(self, recording: Recording, settings: RankingSettings) -> None:
        self._recording, self._settings = recording, settings
        self._source: RowsInMemory | None = None
        self._spans: dict[Span, list[Assessment]] = {}
        self._blocks: list[Assessment] = []

    def __call__(self, today: ReviewDay) -> list[Pick]:
        feedback = today.feedback
        self._assess(today)
        assessment = Assessment.combine(self._blocks).take(np.r_[today.eligible, feedback.keys, today.unsure])
        self._blocks = [assessment]
        state = QueueState(
            today.day, audits=today.audits, pending=today.unsure, hidden=self._of_confirmed_actors(today)
        )
        selection = pick(
            assessment, feedback, self._settings, eligible=today.eligible, slots=today.slots, state=state, explain=False
        )
        return list(selection.picks)

    def _of_confirmed_actors(self, today: ReviewDay) -> Keys:
        """A replay has no case to close, so a followed actor never gets another slot."""
        if not (self._settings.follow and self._source):
            return today.eligible[:0]
        actors = self._source.rows[self._settings.follow]
        confirmed = actors.iloc[today.feedback.keys[today.feedback.confirmed]].dropna()
        return today.eligible[actors.iloc[today.eligible].isin(confirmed.tolist())]

    def _assess(self, today: ReviewDay) -> None:
        recording, roles, before = self._recording, today.roles, self._source
        if before is None or before.roles != roles:
            before, self._spans, self._blocks = None, {}, []
        arrivals = recording.frame(roles, 0 if before is None else len(before.rows), today.arrived)
        rows = arrivals if before is None else stack([before.rows, arrivals])
        self._source = RowsInMemory(roles, rows, recording.days[: today.arrived])
        assessor = Assessor(self._source, self._settings, today.feedback.keys[today.feedback.confirmed])
        if assessor.is_small or (before is None and recording.days[0] < today.day):
            self._spans = {span: self._spans.get(span) or [*assessor.assess_span(span)] for span in assessor.spans()}
            self._blocks = [block for blocks in self._spans.values() for block in blocks]
        else:
            self._spans, self._blocks = {}, [*self._blocks, *assessor.assess_arrivals(arrivals)]


Model = Callable[[Matrix, Keys, Feedback], Scores]
"""Scores the eligible rows of a matrix that holds every arrived row at its key. Higher is odder."""


class Notebook:
    """Serves the rows that a model scores highest, on plainly encoded columns and with no audits.

    Each value of the column to `follow` gets one slot a day, and none once it is confirmed.
    """

    def __init__(self, recording: Recording, model: Model, follow: str | None = None) -> None:
        self._recording, self._model = recording, model
        self._actors = recording.actors(follow)[recording.positions]
        self._matrix: Matrix = np.empty((0, 0))

    def __call__(self, today: ReviewDay) -> list[Pick]:
        if len(self._matrix) != today.arrived:
            self._matrix = _plain_matrix(self._recording.frame(today.roles, 0, today.arrived), today.roles)
        scores = self._model(self._matrix, today.eligible, today.feedback)
        order = np.argsort(-scores, kind="stable")
        actors = pd.Series(self._actors[today.eligible[order]])
        confirmed = self._actors[today.feedback.keys[today.feedback.confirmed]]
        best = order[~actors.duplicated() & ~actors.isin(confirmed)][: today.slots]
        return [Pick(int(today.eligible[place]), float(scores[place]), Slot.RANKED, "notebook") for place in best]


def isolation_forest(seed: int) -> Model:
    """scikit-learn's, with its defaults, fitted again whenever rows arrive."""
    from sklearn.ensemble import IsolationForest

    scores = np.empty(0)

    def model(matrix: Matrix, eligible: Keys, feedback: Feedback) -> Scores:
        nonlocal scores
        if not matrix.size:  # The rows have nothing but text, which a forest cannot read.
            return np.zeros(len(eligible))
        if len(scores) != len(matrix):
            scores = np.empty(len(matrix))
            scores[eligible] = -IsolationForest(random_state=seed).fit(matrix).score_samples(matrix[eligible])
        return scores[eligible]

    return model


def _plain_matrix(rows: pd.DataFrame, roles: Roles) -> Matrix:
    numbers = rows[[*roles.numbers, *roles.scores]]
    parts = [numbers.fillna(numbers.median())]
    for name in (*roles.entities, *roles.categories):
        labels = rows[name]
        counts = labels.groupby(labels, dropna=False).transform("size")
        parts.append(pd.get_dummies(labels) if labels.nunique() <= ONE_HOT_LEVELS else counts)
    if roles.time:
        parts += [rows[roles.time].dt.hour, rows[roles.time].dt.day_of_week]
    largest = float(np.finfo(np.float32).max) / 4
    return np.ascontiguousarray(pd.concat(parts, axis=1).fillna(0).to_numpy(float).clip(-largest, largest))
