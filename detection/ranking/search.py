"""The search for a first incident, or for one of a new kind: odd rows unlike everything that was looked at."""

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Matrix, Scores
from detection.features.clock import HOUR, seconds_of
from detection.features.kinds import Kind, parse
from detection.features.scene import Codes, codes_of
from detection.features.space import squared_distances
from detection.ranking.assessment import Assessment
from detection.ranking.encoding import Places
from detection.ranking.oddness import Oddness
from detection.ranking.order import best_first

CANDIDATES_A_VIEW, DEPTH = 800, 16
"""Each view offers its best rows, and as many from a stretch so much deeper, in case one storm fills its top."""
FATIGUE = 0.5
"""How fast a view loses its turn as it is used. At 0 the loudest view takes every slot; far above 1 all take turns."""
NEAR_COPY = 0.5
"""What is left of a row's claim once a copy of it is in the queue. Less hedges more, but hides a clump of outliers."""
STORM = 0.1
"""The same, for a copy from the same hour, or a row of the same burst."""
STORM_APART = 0.3
"""Rows within this share of the typical distance are copies."""
CLEAR_BY = 2.0
"""Rows that lead all others by this much surprise come before any hedging, until there are verdicts."""
LOUDEST = 13.0
"""More surprise than this earns a view no more turns: it shows a long tail, and not a likelier incident."""
BY_CHANCE, LEAST_SAY = 0.7, 0.2
"""Until there are verdicts, a view's offer counts for what it has beyond this share of the log of the rows, which
noise reaches too, and for at least this share of itself."""
REMEMBERED, REMEMBERED_PENDING = 1_000, 200
"""Only the newest so many judged and pending rows push others away."""
_COLLECTIVE = (Kind.BURST, Kind.SHARED)


class Search:
    """Views take turns, and each offers its oddest row for how far that lies from every judged one."""

    def __init__(
        self, assessment: Assessment, oddness: Oddness, places: Places, among: Keys, judged: Keys, pending: Keys
    ) -> None:
        judged, pending = judged[-REMEMBERED:], pending[-REMEMBERED_PENDING:]
        self._rows = rows = np.r_[_candidates(oddness, among), pending]
        self._surprises, self._points = oddness.surprises[:, rows], places.at(rows)
        self._typical = _typical_distance(places.at(among[:: max(len(among) // 200, 1)]))
        storms = _storms(assessment, np.r_[rows, judged])
        self._storms, time = storms[: len(rows)], assessment.roles.time
        self._seconds = seconds_of(assessment.rows[time].iloc[rows]) if time else None
        self._uses = np.bincount(
            oddness.surprises[:, np.r_[judged, pending]].argmax(axis=0), minlength=len(oddness.kinds)
        )
        self._calm = np.where(np.isin(self._storms, storms[len(rows) :]) & (self._storms > 0), STORM, 1.0)
        self._room = np.ones(len(rows))
        self._by_chance = 0 if len(judged) else BY_CHANCE * np.log(len(among))
        self._stands_out = _standouts(self._surprises.max(axis=0), len(among)) & (not len(judged))
        self._novelty = np.ones(len(rows))
        if len(judged):
            self._novelty = np.sqrt(squared_distances(places.at(judged), self._points).min(axis=0)) + 0.01
        self._is_open: Mask = np.ones(len(rows), bool)
        for place in range(len(rows) - len(pending), len(rows)):
            self._take(place)

    def next(self) -> tuple[int, int] | None:
        """A row's position and the view that offered it, until the candidates run out."""
        if not self._is_open.any():
            return None
        left = self._room * self._calm
        due = self._is_open & self._stands_out & (self._calm > 0.5)
        bests = np.where(
            due if due.any() else self._is_open, (self._surprises + 1e-3) * (left * self._novelty), -1
        ).argmax(axis=1)
        offers = np.minimum(self._surprises[np.arange(len(bests)), bests], LOUDEST) * left[bests]
        view = int((np.maximum(offers - self._by_chance, offers * LEAST_SAY) / (1 + self._uses) ** FATIGUE).argmax())
        self._uses[view] += 1
        self._take(bests[view])
        return int(self._rows[bests[view]]), view

    def _take(self, place: int) -> None:
        apart = np.sqrt(squared_distances(self._points[:, [place]], self._points)[0]) / self._typical
        self._room = np.minimum(self._room, NEAR_COPY + (1 - NEAR_COPY) * apart)
        is_storm = (self._storms == self._storms[place]) & (self._storms > 0)
        if self._seconds is not None:
            is_storm |= (np.abs(self._seconds - self._seconds[place]) <= HOUR) & (apart < STORM_APART)
        self._calm[is_storm] *= STORM
        self._is_open[place] = False


def _candidates(oddness: Oddness, among: Keys) -> Keys:
    offers = [best_first(line[among], CANDIDATES_A_VIEW * DEPTH) for line in oddness.surprises]
    return among[np.unique(np.concatenate([np.r_[best[:CANDIDATES_A_VIEW], best[::DEPTH]] for best in offers]))]


def _standouts(surprises: Scores, rows: int) -> Mask:
    """Those above the lowest clear gap. A long tail has no gap, and chance alone reaches the log of the rows."""
    rising = np.sort(surprises)
    cliffs = rising[1:][(np.diff(rising) >= CLEAR_BY) & (rising[1:] > np.log(rows) + CLEAR_BY)]
    return surprises >= cliffs.min(initial=np.inf)


def _typical_distance(points: Matrix) -> float:
    return float(np.sqrt(squared_distances(points, points).mean())) + 1e-3


def _storms(assessment: Assessment, positions: Keys) -> Codes:
    """For a row that is oddest as part of a burst or of a shared entity, a number for that entity. Otherwise 0."""
    storms, entities = np.zeros(len(positions), np.int64), assessment.roles.entities
    views: pd.DataFrame = assessment.views.iloc[positions].fillna(0)
    highest = views.to_numpy().max(axis=1, initial=0)
    for name in sorted(views):
        kind, about = parse(name)
        if kind in _COLLECTIVE:
            numbers = codes_of(assessment.rows[about[0]].iloc[positions]) * len(entities) + entities.index(about[0])
            storms = np.where(views[name] >= highest, numbers, storms)
    return storms
