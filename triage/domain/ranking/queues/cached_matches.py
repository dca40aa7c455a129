"""What each rule matches among the assessed rows, kept in memory, so that a ranking tests only rows that changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from detection.arrays import Keys
from detection.tables.conditions import Condition
from detection.tables.matching.rows import MatchContext, columns_needed, longest_window, meets_all
from triage.domain.ranking.queues.matching import context_of, matching_among
from triage.domain.ranking.scoring.recipes import digest_of
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import StoredRows, read_keys
from triage.domain.store.storage.segments import KEY, may_hold
from triage.models import Dataset, Segment

CACHED_BYTES, LEAST_BYTES = 256 * 2**20, 1024


@dataclass
class _Rows:
    """Read at most once, with the columns of all rules."""

    dataset: Dataset
    keys: Keys
    columns: list[str]
    version: str
    """Changes whenever their keys or their cells do."""

    @cached_property
    def stored(self) -> StoredRows:
        return read_keys(self.dataset, self.keys, self.columns)


def matching_in_blocks(
    dataset: Dataset, rules: Sequence[Sequence[Condition]], blocks: Mapping[str, Keys], keys: Keys, recent: Keys
) -> list[Keys]:
    """As `matching_among` for each rule. A block's name stands for its keys, and together they hold the `keys`."""
    segments = list(Segment.objects.filter(dataset=dataset, log=Segment.Log.CURRENT).only("path", "bounds"))
    plain = context_of(dataset, ())
    columns = sorted({name for conditions in rules for name in columns_needed(conditions, plain)})
    formulas = dataset.added.bases(columns)

    def rows_of(files: Sequence[str], keys: Keys, segments: Sequence[Segment]) -> _Rows:
        version = digest_of(files, len(keys), sorted(segment.path for segment in segments), formulas)
        return _Rows(dataset, keys, columns, version)

    whole, parts = rows_of(list(blocks), keys, segments), []
    for path, own in blocks.items():
        span = between(KEY, int(own.min()), int(own.max()) + 1)
        parts.append(rows_of([path], own, [segment for segment in segments if may_hold(segment, span)]))

    found = []
    for conditions in rules:
        context = context_of(dataset, conditions)
        meaning = digest_of(conditions, context)
        # A total over a window can change with any row.
        tested = [whole] if longest_window(conditions) else parts
        matches = [_matching(meaning, rows, conditions, context, recent) for rows in tested]
        found.append(np.unique(np.concatenate(matches)))
    return found


@cached(
    LRUCache(CACHED_BYTES, lambda keys: keys.nbytes + LEAST_BYTES),
    key=lambda meaning, rows, *_: (meaning, rows.version),
    lock=Lock(),
)
def _matching(meaning: str, rows: _Rows, conditions: Sequence[Condition], context: MatchContext, recent: Keys) -> Keys:
    if longest_window(conditions):
        return matching_among(rows.dataset, conditions, rows.keys, recent)
    return rows.stored.keys[meets_all(conditions, rows.stored.values, context)]
