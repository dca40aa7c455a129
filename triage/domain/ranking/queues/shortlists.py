"""Within a day, a large pool is re-ranked from a shortlist, and ranked whole in the background.

A day's first ranking is whole, and so is one after a change of settings or capacity, or after many new rows.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache

from detection.arrays import Keys
from detection.ranking.picks import Selection
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.ranking.queues.pool import Pool
from triage.domain.ranking.scoring.recipes import digest_of
from triage.models import Dataset, Queue, Scoring

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

MOST_NEW_ROWS = 25_000
"""Each is scored at every re-ranking, until the pool is next ranked whole."""
MUCH_LEARNED = 0.1
"""When the confirmed rows change by this share, the whole pool is ranked at once, and not within the minute."""
KEPT_LEARNERS = 16

_learners: LRUCache[str, Learner | None] = LRUCache(KEPT_LEARNERS)
_learners_lock = Lock()


@dataclass(frozen=True)
class Shortlist:
    keys: list[int]
    paths: list[str]
    """Of the assessed blocks that it was chosen from."""
    confirmed: int


@dataclass(frozen=True)
class CarriedOver:
    """What a re-ranking takes over from those before it. By default nothing, so that the pool is ranked whole."""

    keys: Keys | Sequence[int] = ()
    """The shortlist, and the rows that were assessed since."""
    reasons: Mapping[int, Any] = field(default_factory=dict)
    """Of the waiting alerts, by key."""
    learner: Learner | None = None


def carried_over(queue: Queue, pool: Pool) -> CarriedOver:
    if not (pool.scoring.shortlist and pool.is_large):
        return CarriedOver()
    shortlist = _shortlist_of(pool)
    new = [keys for path, keys in pool.blocks.items() if path not in shortlist.paths]
    if sum(map(len, new)) > MOST_NEW_ROWS:
        return CarriedOver()
    with _learners_lock:
        learner = _learners.get(_lessons(queue, pool))
    reasons = dict(queue.alerts.waiting().values_list("key", "reasons"))
    return CarriedOver(np.concatenate([np.array(shortlist.keys, np.int64), *new]), reasons, learner)


def after_whole_ranking(pool: Pool, selection: Selection, *, is_applied: bool) -> None:
    """If another ranking overtook it, the next one serves what it found."""
    shortlist = Shortlist(selection.shortlist.tolist(), list(pool.blocks), int(pool.feedback.confirmed.sum()))
    stored = asdict(shortlist) if pool.is_large else None
    Scoring.objects.filter(pk=pool.scoring.pk).update(shortlist=stored, is_shortlist_stale=False)
    if not is_applied:
        enqueue("rerank", pool.scoring.dataset)


def after_short_ranking(queue: Queue, pool: Pool, selection: Selection) -> None:
    with _learners_lock:
        _learners[_lessons(queue, pool)] = selection.learner
    Scoring.objects.filter(pk=pool.scoring.pk).update(is_shortlist_stale=True)
    before = _shortlist_of(pool).confirmed
    if abs(pool.feedback.confirmed.sum() - before) > MUCH_LEARNED * before:
        enqueue("rank_whole", queue.dataset)


def renew_stale_shortlists() -> None:
    for dataset in Dataset.objects.filter(scoring__is_shortlist_stale=True):
        enqueue("rank_whole", dataset)


def _shortlist_of(pool: Pool) -> Shortlist:
    assert pool.scoring.shortlist
    return Shortlist(**pool.scoring.shortlist)


def _lessons(queue: Queue, pool: Pool) -> str:
    """All that a learner depends on, but for the rows that came after the shortlist."""
    outcomes = (pool.feedback.keys.tobytes(), pool.feedback.confirmed.tobytes())
    rules = [(rule.pk, rule.version) for rule in pool.hits.by_rule]
    return digest_of(queue.date, queue.dataset.ranking, _shortlist_of(pool).paths, outcomes, rules)
