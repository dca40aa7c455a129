"""What is left of a row's claim to a slot once rows about the same event, or much like it, are in the queue."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Mask, Scores, codes_of
from detection.clock import HOUR, whole_seconds
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.grouping.records import hashed, text_identities
from detection.ranking.learning.embedding import Embedding
from detection.signals.signal import RUN
from detection.signals.space import squared_distances, squared_norms
from detection.signals.text.failures import BREAKTHROUGH, FAILURES


class Repeats:
    """For the assessed `rows`. A place is an index into them."""

    def __init__(self, context: RankingContext, embedding: Embedding, rows: Keys, judged: Keys) -> None:
        assessment = context.assessment
        roles, cells = assessment.roles, assessment.rows.iloc[rows]
        self.points = embedding.points(assessment, rows)
        self._norms = squared_norms(self.points)
        ordinary = embedding.points(assessment, context.open[:: max(len(context.open) // 200, 1)])
        self._typical_distance = float(np.sqrt(squared_distances(ordinary, ordinary).mean())) + 1e-3
        self._seconds = whole_seconds(cells[roles.time]) if roles.time else None
        self._entities = np.reshape([codes_of(cells[name]) for name in roles.entities], (-1, len(rows)))
        self._categories = _categories(assessment, rows)
        # A run is one alert already, and a success that follows it is another event.
        self._is_run = _is_in_a_run(assessment, rows)
        self.bursts, verdicts_on_burst = _with_verdicts(_bursts(assessment, np.r_[rows, judged]), len(rows))
        self._texts, verdicts_on_text = _with_verdicts(_texts(assessment, np.r_[rows, judged]), len(rows))

        # One verdict on a burst may have been on its one innocent row, so it takes several to clear the rest.
        self._for_events: Scores = tuning.search.judged_burst_discount**verdicts_on_burst**2
        self._for_events[verdicts_on_text > 0] *= tuning.search.burst_discount
        self._for_likeness = np.ones(len(rows))
        # All guessing looks alike, and each actor's is an attack of its own.
        self._is_attack = _is_attack(assessment, rows)
        self._for_verdicts = self._for_events.copy()

    @property
    def discounts(self) -> Scores:
        return np.where(self._is_attack, self._for_verdicts, self._for_likeness * self._for_events)

    @property
    def is_told(self) -> Mask:
        """Whether a queued or judged row is about the same event."""
        return np.where(self._is_attack, self._for_verdicts, self._for_events) <= 0.5

    def beside(self, place: int) -> Mask:
        """The rows of its burst, if it has one, within an hour of it."""
        is_near = True if self._seconds is None else np.abs(self._seconds - self._seconds[place]) <= HOUR
        return _same_as(self.bursts, place) & is_near

    def add(self, place: int) -> None:
        tuned = tuning.search
        squares = self._norms - 2 * (self.points[:, place] @ self.points) + self._norms[place]
        distances = np.sqrt(squares.clip(min=0)) / self._typical_distance
        self._for_likeness = np.minimum(self._for_likeness, tuned.twin_discount + (1 - tuned.twin_discount) * distances)
        in_same_burst = _same_as(self.bursts, place) | _same_as(self._texts, place)
        if self._seconds is not None:
            apart = np.abs(self._seconds - self._seconds[place])
            is_near_copy = (distances < tuned.copy_distance) & (self._categories == self._categories[place])
            in_same_burst |= is_near_copy & (apart <= HOUR) & ~self._is_run
            shares_an_entity = ((self._entities == self._entities[:, [place]]) & (self._entities > 0)).any(axis=0)
            shares_an_entity &= ~self._is_run
            self._for_events *= tuned.moment_discount ** (shares_an_entity * np.exp(-apart / tuned.moment_seconds))
        self._for_events[in_same_burst] *= tuned.burst_discount


def repeats_a_text(assessment: Assessment, rows: Keys) -> Mask:
    """For each row, whether one before it says the same. A run is an event of its own."""
    texts = _texts(assessment, rows)
    return pd.Index(texts).duplicated() & (texts > 0) & ~_is_in_a_run(assessment, rows)


def _same_as(numbers: Codes, place: int) -> Mask:
    return (numbers == numbers[place]) & (numbers > 0)


def _with_verdicts(numbers: Codes, rows: int) -> tuple[Codes, Codes]:
    """The numbers of the first so many rows, and how often each stands among the judged rows that follow."""
    own, judged = numbers[:rows], np.sort(numbers[rows:])
    return own, (np.searchsorted(judged, own, side="right") - np.searchsorted(judged, own)) * (own > 0)


def _categories(assessment: Assessment, positions: Keys) -> Codes:
    labels = [codes_of(assessment.rows[name].iloc[positions]) for name in assessment.roles.categories]
    return hashed(labels, len(positions))


def _texts(assessment: Assessment, positions: Keys) -> Codes:
    texts = text_identities(assessment.details.iloc[positions])
    return hashed([*texts, _is_in_a_run(assessment, positions).astype(np.int64)], len(positions)) * bool(texts)


def _is_in_a_run(assessment: Assessment, positions: Keys) -> Mask:
    runs = assessment.details.get(RUN.of())
    return np.zeros(len(positions), bool) if runs is None else runs.to_numpy()[positions] > 0


def _is_attack(assessment: Assessment, positions: Keys) -> Mask:
    signals = [signal for signal in assessment.views if signal.kind in (FAILURES, BREAKTHROUGH)]
    return (assessment.views[signals].iloc[positions] > 0).any(axis=1).to_numpy()


def _bursts(assessment: Assessment, positions: Keys) -> Codes:
    """For a row that is oddest together with others of its entity, a number that they share. Otherwise 0."""
    views, columns = assessment.views.iloc[positions].fillna(0), list(assessment.rows)
    highest = views.to_numpy().max(axis=1, initial=0)
    # Where events are all labels, one of another kind is no part of the burst that it came in.
    kinds = [] if assessment.roles.numbers else [_categories(assessment, positions)]
    bursts = np.zeros(len(positions), np.int64)
    for signal in sorted(views):
        if signal.kind.is_collective:
            column = signal.about[0]
            codes = codes_of(assessment.rows[column].iloc[positions])
            numbers = hashed([codes * len(columns) + columns.index(column), *kinds], len(positions))
            bursts = np.where((views[signal] >= highest) & (codes > 0), numbers, bursts)
    return bursts * ~_is_in_a_run(assessment, positions)
