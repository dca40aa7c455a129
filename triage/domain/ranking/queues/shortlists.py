"""Within a day, a large pool is re-ranked from a shortlist, and ranked whole in the background.

A day's first ranking is whole, and so is one after a change of settings or capacity, or after many new rows.
"""

from dataclasses import asdict, dataclass

import numpy as np

from detection.arrays import Keys
from detection.ranking.picks import Selection
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.ranking.queues.pool import Pool
from triage.models import Dataset, Scoring

MOST_NEW_ROWS = 25_000
"""Each is scored at every re-ranking, until the pool is next ranked whole."""
MUCH_LEARNED = 0.1
"""When the confirmed rows change by this share, the whole pool is ranked at once, and not within the minute."""


@dataclass(frozen=True)
class Shortlist:
    keys: list[int]
    paths: list[str]
    """Of the assessed blocks that it was chosen from."""
    confirmed: int

    @classmethod
    def of(cls, pool: Pool, selection: Selection) -> "Shortlist":
        return cls(selection.shortlist.tolist(), list(pool.blocks), int(pool.feedback.confirmed.sum()))


def shortlisted_keys(pool: Pool) -> Keys:
    """With the rows that were assessed since. None at all if the pool must be ranked whole."""
    if not pool.scoring.shortlist or not pool.is_large:
        return np.empty(0, np.int64)
    shortlist = Shortlist(**pool.scoring.shortlist)
    new = [keys for path, keys in pool.blocks.items() if path not in shortlist.paths]
    return np.concatenate([shortlist.keys, *new]) if sum(map(len, new)) <= MOST_NEW_ROWS else np.empty(0, np.int64)


def keep_shortlist(pool: Pool, selection: Selection, *, is_applied: bool) -> None:
    """After a ranking of the whole pool. If another overtook it, the next one serves what it found."""
    shortlist = asdict(Shortlist.of(pool, selection)) if pool.is_large else None
    Scoring.objects.filter(pk=pool.scoring.pk).update(shortlist=shortlist, is_shortlist_stale=False)
    if not is_applied:
        enqueue("rerank", pool.scoring.dataset)


def outdate_shortlist(pool: Pool) -> None:
    """After a ranking from the shortlist."""
    Scoring.objects.filter(pk=pool.scoring.pk).update(is_shortlist_stale=True)
    before = Shortlist(**pool.scoring.shortlist).confirmed
    if abs(pool.feedback.confirmed.sum() - before) > MUCH_LEARNED * before:
        enqueue("rank_whole", pool.scoring.dataset)


def renew_stale_shortlists() -> None:
    for dataset in Dataset.objects.filter(scoring__is_shortlist_stale=True):
        enqueue("rank_whole", dataset)
