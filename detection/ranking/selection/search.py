"""The search for a first incident, or for one of a new kind: odd rows unlike everything that was looked at."""

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Matrix, Scores, best_first
from detection.ranking.learning.embedding import Embedding
from detection.ranking.learning.oddness import Oddness
from detection.ranking.selection.pool import RankingContext
from detection.ranking.selection.redundancy import Redundancy
from detection.signals.space import squared_distances


class Search:
    """Views take turns, and each offers its oddest row for how far that lies from every judged one."""

    def __init__(
        self,
        context: RankingContext,
        oddness: Oddness,
        embedding: Embedding,
        stakes: Scores,
        among: Keys,
        pending: Keys,
    ) -> None:
        tuned, assessment, feedback = tuning.search, context.assessment, context.feedback
        judged = assessment.positions(feedback.keys)[-tuned.remembered_verdicts :]
        pending = pending[-tuned.remembered_pending :]
        self._rows = rows = np.r_[_offers(oddness, among), pending]
        self._surprises = oddness.surprises[:, rows]
        points = embedding.at(rows)
        typical_distance = _typical_distance(embedding.at(among[:: max(len(among) // 200, 1)]))
        self._redundancy = Redundancy(assessment, rows, points, judged, typical_distance)

        self._appeal = stakes[rows]
        self._suspicion = oddness.scores(rows) * self._appeal
        if len(judged):
            novelty = np.sqrt(squared_distances(embedding.at(judged), points).min(axis=0)) + 0.01
            # The rows of a burst are alike, and what verdicts on some say about the others is counted already.
            self._appeal *= np.where(self._redundancy.bursts > 0, np.maximum(novelty, np.median(novelty)), novelty)

        self._names = [kind.name for kind in oddness.kinds]
        self._hits = np.array([(feedback.picked_by[feedback.confirmed] == name).sum() for name in self._names])
        strongest_views = oddness.surprises[:, np.r_[judged, pending]].argmax(axis=0)
        self._uses = np.bincount(strongest_views, minlength=len(oddness.kinds))
        self._noise = 0 if len(judged) else tuned.noise_share * np.log(len(among))
        if len(judged):
            self._is_urgent = is_news(oddness, rows, judged, len(among)) & bool(assessment.roles.time)
        else:
            self._is_urgent = _standouts(self._surprises.max(axis=0), len(among))
        self._is_open: Mask = np.ones(len(rows), bool)
        for place in range(len(rows) - len(pending), len(rows)):
            self._take(place)

    @property
    def is_due(self) -> Mask:
        """The rows that come before any hedging, unless a queued one tells their story."""
        return self._is_open & self._is_urgent & (self._redundancy.repeats > 0.5)

    def next(self) -> tuple[int | None, str]:
        """A row's position and the view that offered it, until the candidates run out."""
        if not self._is_open.any():
            return None, ""
        tuned, discounts = tuning.search, self._redundancy.discounts
        is_due = self.is_due
        claims = (self._surprises + 1e-3) * (discounts * self._appeal)
        bests = np.where(is_due if is_due.any() else self._is_open, claims, -1).argmax(axis=1)

        offers = np.minimum(self._surprises[np.arange(len(bests)), bests], tuned.loudest) * discounts[bests]
        beyond_noise = np.maximum(offers - self._noise, offers * tuned.least_say)
        record = (1 + tuned.reward * self._hits) / (1 + self._uses)
        view = int((beyond_noise * record**tuned.fatigue).argmax())
        self._uses[view] += 1
        place = self._most_suspicious_beside(bests[view])
        self._take(place)
        return int(self._rows[place]), self._names[view]

    def _most_suspicious_beside(self, place: int) -> int:
        """All rows of a burst are about as odd by the view that sees it, so the other views choose among them."""
        is_beside = self._is_open & self._redundancy.beside(place)
        return int(np.where(is_beside, self._suspicion, -1).argmax()) if is_beside.any() else place

    def _take(self, place: int) -> None:
        self._redundancy.add(place)
        self._is_open[place] = False


def is_news(oddness: Oddness, rows: Keys, judged: Keys, pool_size: int) -> Mask:
    """Rows that are clearly odder, in some view, than chance would bring and than any that was judged."""
    bars = np.maximum(oddness.surprises[:, judged].max(axis=1), np.log(pool_size)) + tuning.search.news_lead
    return (oddness.surprises[:, rows] > bars[:, None]).any(axis=0)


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
