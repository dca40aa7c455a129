"""The second step of ranking: fill a queue's slots from assessed rows and the verdicts so far."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from detection.arrays import Keys, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.audit import draw_audits
from detection.ranking.encoding import Places
from detection.ranking.order import best_first
from detection.ranking.picks import Feedback, Pick, Proxies, Selection, Slot
from detection.ranking.pool import Pool, Situation
from detection.ranking.records import SAMPLE_ROWS, RecordPool
from detection.ranking.series import SeriesPool
from detection.ranking.settings import RankingSettings


def pick(
    assessment: Assessment,
    feedback: Feedback,
    settings: RankingSettings,
    *,
    eligible: Keys,
    slots: int,
    taken: Keys | Sequence[int] = (),
    first: Keys | Sequence[int] = (),
    audits: int = 0,
    day: int = 1,
    served: int = 0,
    floor: float | None = None,
    proxies: Proxies | None = None,
    explain: bool = True,
) -> Selection:
    """Choose up to `slots` of the eligible rows. Between equal scores, the row with the lower key comes first.

    `taken` rows were served and have no outcome yet. `first` rows are on a watchlist and lead the queue. `audits` of
    the slots go to a random sample of the rest, at random places. `day` counts queues from 1 and salts the seed.
    `served` slots of this queue are already used, and the turns go on from there. No ranked pick scores below `floor`.
    `proxies` are among the eligible rows of a thinned pool.
    """
    # On matrices this small, more threads only take cores from those who wait for a page.
    with threadpool_limits(1):
        pool = _pool(assessment, feedback, settings, eligible, np.asarray(taken, np.int64), day, served, proxies)
        watched = pool.places_of(np.asarray(first, np.int64))
        picks = _fill(pool, watched, slots, audits, floor, np.random.default_rng([settings.seed, day, served]))
        return Selection(tuple(pool.explained(picks) if explain else picks), pool.keys, pool.scores, pool.weights)


def _fill(
    pool: Pool, watched: Keys, slots: int, audits: int, floor: float | None, rng: np.random.Generator
) -> list[Pick]:
    watched = watched[np.argsort(-pool.scores[watched], kind="stable")][:slots]
    picks = [replace(pool.pick_at(place), slot=Slot.WATCHLIST) for place in watched]
    chosen = pool.choose(max(slots - len(picks) - audits, 0), floor, watched)
    picks += [choice for _, choice in chosen]
    rest = np.delete(np.arange(len(pool.keys)), [*watched, *(place for place, _ in chosen)])
    weights = None if pool.weights is None else pool.weights[rest]
    draw = draw_audits(pool.scores[rest], min(audits, slots - len(picks)), rng, weights)
    for place, probability in zip(rest[draw.positions], draw.probabilities, strict=True):
        audit = replace(pool.pick_at(place), slot=Slot.AUDIT, audit_probability=float(probability))
        picks.insert(int(rng.integers(len(watched), len(picks) + 1)), audit)
    return picks


def row_scores(assessment: Assessment, feedback: Feedback, settings: RankingSettings, keys: Keys) -> Scores:
    """Each of these rows' own score, whatever its group or episode, and NaN for one that the feedback settles."""
    pool = _pool(assessment, feedback, replace(settings, group_by=None), keys, keys[:0], day=1, served=0)
    return np.where(among(keys, feedback.keys), np.nan, pool.row_scores().reindex(keys))


def _pool(
    assessment: Assessment,
    feedback: Feedback,
    settings: RankingSettings,
    eligible: Keys,
    taken: Keys,
    day: int,
    served: int,
    proxies: Proxies | None = None,
) -> Pool:
    keys = assessment.keys
    known = np.flatnonzero(among(feedback.keys, keys))
    known = known[np.argsort(feedback.keys[known])]
    feedback = Feedback(feedback.keys[known], feedback.confirmed[known])
    decided, waiting = among(keys, feedback.keys), among(keys, taken)
    situation = Situation(
        assessment,
        feedback if settings.learn else Feedback.none(),
        settings,
        open=np.flatnonzero(among(keys, eligible) & ~decided & ~waiting),
        taken=np.flatnonzero(waiting & ~decided if settings.learn else waiting | decided),
        day=day,
        served=served,
        proxies=proxies,
    )
    return SeriesPool(situation) if assessment.roles.series else RecordPool(situation)


def similar(assessment: Assessment, key: int, others: Keys, count: int) -> Keys:
    """The rows of `others` that are most like the row `key`, nearest first."""
    rows = assessment.positions(others[others != key])
    own = assessment.positions([key])
    if not (len(rows) and len(own)):
        return np.empty(0, np.int64)
    places = Places(assessment, np.arange(0, len(assessment.keys), max(len(assessment.keys) // SAMPLE_ROWS, 1)))
    distances = ((places.at(rows) - places.at(own)) ** 2).sum(axis=0)
    for entity in assessment.roles.entities:
        codes = assessment.rows[entity].array.codes
        distances += (codes[rows] != codes[own]) | (codes[own] < 0)
    return assessment.keys[rows[best_first(-distances, count)]]
