"""Within a day, a large pool is re-ranked from a shortlist, and ranked whole in the background.

A day's first ranking is whole, and so is one after a change of settings or capacity, or after many new rows.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache

from detection.arrays import Keys, among
from detection.ranking.picks import QueueState, Selection
from detection.ranking.ranker import pick
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.ranking.queues.pool import Pool, is_large
from triage.domain.ranking.scoring.recipes import digest_of
from triage.models import AlertSlot, Dataset, Queue, Scoring

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

MOST_NEW_ROWS = 25_000
"""Each is scored at every re-ranking, until the pool is next ranked whole."""
MUCH_LEARNED = 0.1
"""When the confirmed rows change by this share, the whole pool is ranked at once, and not within the minute."""
CACHED_RANKINGS = 16


@dataclass(frozen=True)
class Shortlist:
    keys: list[int]
    paths: list[str]
    """Of the assessed blocks that it was chosen from."""
    confirmed: int


@dataclass(frozen=True)
class _Ranking:
    learner_inputs: str
    learner: Learner | None
    paths: list[str]
    queue_version: str


_last_rankings = LRUCache[int, _Ranking](CACHED_RANKINGS)
"""By dataset. Another process may have ranked its queue since."""
_lock = Lock()


def with_shortlist(state: QueueState, queue: Queue, pool: Pool) -> QueueState:
    """Unchanged if the pool has to be ranked whole."""
    if not (pool.scoring.shortlist and is_large(pool.scoring)):
        return state
    shortlist = _shortlist_of(pool)
    new = pool.keys_outside(shortlist.paths)
    if len(new) > MOST_NEW_ROWS:
        return state
    last = _last_ranking(queue, pool)
    return replace(state, shortlist=np.r_[shortlist.keys, new].astype(np.int64), learner=last.learner if last else None)


def only_ordinary_rows_came(queue: Queue, pool: Pool, state: QueueState) -> bool:
    """Whether the queue can stand: since its last ranking nothing has changed but for rows that would not enter it."""
    last, roles = _last_ranking(queue, pool), queue.dataset.roles
    if last is None or last.queue_version != _queue_version(queue.ranking_applied, pool):
        return False
    # Texts and outside scores are weighed against a sample of the pool. Among a few contenders they would score low.
    if last.learner and (roles.texts or roles.scores):
        return False
    new = pool.keys_outside(last.paths)
    alerts = list(queue.alerts.in_slots().only("queue", "key", "covers", "slot", "rank"))
    if not len(new) or len(alerts) < queue.size:
        return False
    new = pool.eligible[among(pool.eligible, new)]
    new = new[~among(new, [key for alert in alerts for key in alert.keys])]
    ranked = [alert.key for alert in alerts if alert.slot == AlertSlot.RANKED and not alert.rank]
    return not _would_enter(queue.dataset, pool, state, new, ranked)


def after_whole_ranking(pool: Pool, selection: Selection, *, is_applied: bool) -> None:
    """If another ranking overtook it, the next one serves what it found."""
    shortlist = Shortlist(selection.shortlist.tolist(), list(pool.blocks), int(pool.feedback.confirmed.sum()))
    stored = asdict(shortlist) if is_large(pool.scoring) else None
    Scoring.objects.filter(pk=pool.scoring.pk).update(shortlist=stored, is_shortlist_stale=False)
    if not is_applied:
        enqueue("rerank", pool.scoring.dataset)


def after_short_ranking(queue: Queue, pool: Pool, learner: Learner | None, applied: int) -> None:
    """`applied` is the number of the ranking that the queue now shows."""
    ranking = _Ranking(_learner_inputs(queue, pool), learner, list(pool.blocks), _queue_version(applied, pool))
    with _lock:
        _last_rankings[queue.dataset_id] = ranking
    Scoring.objects.filter(pk=pool.scoring.pk).update(is_shortlist_stale=True)
    before = _shortlist_of(pool).confirmed
    if abs(pool.feedback.confirmed.sum() - before) > MUCH_LEARNED * before:
        enqueue("rank_whole", queue.dataset)


def renew_stale_shortlists() -> None:
    for dataset in Dataset.objects.filter(scoring__is_shortlist_stale=True):
        enqueue("rank_whole", dataset)


def _would_enter(dataset: Dataset, pool: Pool, state: QueueState, new: Keys, ranked: Collection[int]) -> bool:
    """The new rows compete with the waiting alerts alone. One odder than chance would bring may be worth exploring."""
    contenders = np.array([*ranked, *new], np.int64)
    assessment = pool.assessed.take(np.r_[contenders, pool.feedback.keys])
    if (assessment.views.iloc[assessment.positions(new)] > np.log(len(pool.eligible) + 1)).any(axis=None):
        return True
    state = replace(state, audits=0, shortlist=(), now=None, is_final=True)
    chosen = pick(
        assessment, pool.feedback, dataset.ranking, eligible=contenders, slots=len(ranked), state=state, explain=False
    )
    return bool(
        among(new, [*(each.key for each in chosen.picks), *chosen.urgent_scores, *chosen.followed_scores]).any()
    )


def _shortlist_of(pool: Pool) -> Shortlist:
    assert pool.scoring.shortlist
    return Shortlist(**pool.scoring.shortlist)


def _last_ranking(queue: Queue, pool: Pool) -> _Ranking | None:
    with _lock:
        last = _last_rankings.get(queue.dataset_id)
    return last if last and last.learner_inputs == _learner_inputs(queue, pool) else None


def _queue_version(applied: int, pool: Pool) -> str:
    """A correction, or a total over a window, can make a hit of a row that is not new."""
    return digest_of(applied, pool.hits.watched.tobytes(), pool.hits.urgent.tobytes())


def _learner_inputs(queue: Queue, pool: Pool) -> str:
    """All that a learner depends on, but for the rows that came after the shortlist."""
    outcomes = (pool.feedback.keys.tobytes(), pool.feedback.confirmed.tobytes())
    rules = [(rule.pk, rule.version) for rule in pool.hits.by_rule]
    return digest_of(queue.date, queue.dataset.ranking, _shortlist_of(pool).paths, outcomes, rules)
