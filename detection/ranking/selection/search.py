"""The search for a first incident, or for one of a new kind: odd rows unlike everything that was looked at."""

import numpy as np

from detection import tuning
from detection.arrays import Codes, Keys, Mask, Matrix, Scores, best_first, codes_of
from detection.clock import HOUR, seconds_of
from detection.ranking.assessment import Assessment
from detection.ranking.learning.embedding import Embedding
from detection.ranking.learning.oddness import Oddness
from detection.signals.space import squared_distances


class Search:
    """Views take turns, and each offers its oddest row for how far that lies from every judged one."""

    def __init__(
        self, assessment: Assessment, oddness: Oddness, embedding: Embedding, among: Keys, judged: Keys, pending: Keys
    ) -> None:
        tuned = tuning.search
        judged, pending = judged[-tuned.remembered_verdicts :], pending[-tuned.remembered_pending :]
        self._rows = rows = np.r_[_offers(oddness, among), pending]
        self._surprises = oddness.surprises[:, rows]
        self._points = embedding.at(rows)
        self._typical_distance = _typical_distance(embedding.at(among[:: max(len(among) // 200, 1)]))
        time = assessment.roles.time
        self._seconds = seconds_of(assessment.rows[time].iloc[rows]) if time else None

        self._bursts, judged_bursts = np.split(_bursts(assessment, np.r_[rows, judged]), [len(rows)])
        repeats_judged_burst = (self._bursts > 0) & np.isin(self._bursts, judged_bursts)
        self._burst_discounts = np.where(repeats_judged_burst, tuned.burst_discount, 1.0)
        self._diversity = np.ones(len(rows))
        self._novelty = np.ones(len(rows))
        if len(judged):
            self._novelty = np.sqrt(squared_distances(embedding.at(judged), self._points).min(axis=0)) + 0.01

        strongest_views = oddness.surprises[:, np.r_[judged, pending]].argmax(axis=0)
        self._uses = np.bincount(strongest_views, minlength=len(oddness.kinds))
        self._noise = 0 if len(judged) else tuned.noise_share * np.log(len(among))
        self._stands_out = _standouts(self._surprises.max(axis=0), len(among)) & (not len(judged))
        self._is_open: Mask = np.ones(len(rows), bool)
        for place in range(len(rows) - len(pending), len(rows)):
            self._take(place)

    def next(self) -> tuple[int, int] | None:
        """A row's position and the view that offered it, until the candidates run out."""
        if not self._is_open.any():
            return None
        tuned = tuning.search
        discounts = self._diversity * self._burst_discounts
        is_due = self._is_open & self._stands_out & (self._burst_discounts > 0.5)
        claims = (self._surprises + 1e-3) * (discounts * self._novelty)
        bests = np.where(is_due if is_due.any() else self._is_open, claims, -1).argmax(axis=1)

        offers = np.minimum(self._surprises[np.arange(len(bests)), bests], tuned.loudest) * discounts[bests]
        beyond_noise = np.maximum(offers - self._noise, offers * tuned.least_say)
        view = int((beyond_noise / (1 + self._uses) ** tuned.fatigue).argmax())
        self._uses[view] += 1
        self._take(bests[view])
        return int(self._rows[bests[view]]), view

    def _take(self, place: int) -> None:
        tuned = tuning.search
        distances = np.sqrt(squared_distances(self._points[:, [place]], self._points)[0]) / self._typical_distance
        self._diversity = np.minimum(self._diversity, tuned.twin_discount + (1 - tuned.twin_discount) * distances)
        in_same_burst = (self._bursts == self._bursts[place]) & (self._bursts > 0)
        if self._seconds is not None:
            in_same_hour = np.abs(self._seconds - self._seconds[place]) <= HOUR
            in_same_burst |= in_same_hour & (distances < tuned.copy_distance)
        self._burst_discounts[in_same_burst] *= tuned.burst_discount
        self._is_open[place] = False


def _offers(oddness: Oddness, among: Keys) -> Keys:
    count, depth = tuning.search.rows_a_view, tuning.search.depth
    by_view = [best_first(surprises[among], count * depth) for surprises in oddness.surprises]
    return among[np.unique(np.concatenate([np.r_[best[:count], best[::depth]] for best in by_view]))]


def _standouts(surprises: Scores, rows: int) -> Mask:
    """Those above the lowest clear gap. A long tail has no gap, and chance alone reaches the log of the rows."""
    rising, lead = np.sort(surprises), tuning.search.clear_lead
    above_gaps = rising[1:][(np.diff(rising) >= lead) & (rising[1:] > np.log(rows) + lead)]
    return surprises >= above_gaps.min(initial=np.inf)


def _typical_distance(points: Matrix) -> float:
    return float(np.sqrt(squared_distances(points, points).mean())) + 1e-3


def _bursts(assessment: Assessment, positions: Keys) -> Codes:
    """For a row that is oddest together with others of its entity, a number for that entity. Otherwise 0."""
    views, columns = assessment.views.iloc[positions].fillna(0), list(assessment.rows)
    highest = views.to_numpy().max(axis=1, initial=0)
    bursts = np.zeros(len(positions), np.int64)
    for signal in sorted(views):
        if signal.kind.is_collective:
            column = signal.about[0]
            numbers = codes_of(assessment.rows[column].iloc[positions]) * len(columns) + columns.index(column)
            bursts = np.where(views[signal] >= highest, numbers, bursts)
    return bursts
