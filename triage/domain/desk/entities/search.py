"""Finding an entity by any part of its value, over all stored rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow.compute as pc

from detection.arrays import Keys, among
from detection.money import Money
from detection.tables.table import as_text
from triage.domain.desk.review.amounts import money_columns, total_of
from triage.domain.desk.review.standing import confirmed_keys
from triage.domain.store.privacy.entities import Entity
from triage.domain.store.storage.rows import recall_entity
from triage.domain.store.storage.value_counts import count_by_value
from triage.models import Dataset, User

MAX_MATCHES = 50


@dataclass(frozen=True)
class Match:
    entity: Entity
    rows: int
    amount: Money | None
    confirmed: int
    """Its rows that a verdict confirms."""


@dataclass(frozen=True)
class _Hit:
    column: str
    value: str
    rows: int


def find_entities(user: User, dataset: Dataset, text: str) -> list[Match]:
    """The value itself comes first, then those with the most rows."""
    hits = [hit for column in dataset.roles.entities for hit in islice(_hits(dataset, column, text), MAX_MATCHES)]
    hits.sort(key=lambda hit: (hit.value.casefold() != text.casefold(), -hit.rows))
    hits = hits[:MAX_MATCHES]
    confirmed = confirmed_keys(user, dataset)
    matches: dict[_Hit, Match] = {}
    for column in {hit.column for hit in hits}:
        matches |= _described(dataset, [hit for hit in hits if hit.column == column], confirmed)
    return [matches[hit] for hit in hits if hit in matches]


def _hits(dataset: Dataset, column: str, text: str) -> Iterator[_Hit]:
    counts = count_by_value(dataset, column, text)
    counts = counts.append_column("is_whole", pc.equal(pc.utf8_length(counts["value"]), len(text)))
    counts = counts.sort_by([("is_whole", "descending"), ("rows", "descending"), ("value", "ascending")])
    for batch in counts.drop_columns("is_whole").to_batches(MAX_MATCHES):
        hits = (_Hit(column, **each) for each in batch.to_pylist())
        yield from (hit for hit in hits if Entity(dataset, column, hit.value).is_found_by(text))


def _described(dataset: Dataset, hits: list[_Hit], confirmed: Keys) -> dict[_Hit, Match]:
    """Of one column."""
    column = hits[0].column
    stored = recall_entity(dataset, column, [hit.value for hit in hits], [column, *money_columns(dataset)])
    values = as_text(stored.values[column])
    confirmed_rows = Counter(values.filter(among(stored.keys, confirmed)).to_pylist())
    places = pc.index_in([hit.value for hit in hits], values).to_pylist()
    return {
        hit: Match(
            Entity(dataset, column, hit.value, int(stored.keys[place])),
            hit.rows,
            total_of(stored.values.filter(pc.equal(values, hit.value)), dataset),
            confirmed_rows[hit.value],
        )
        for hit, place in zip(hits, places, strict=True)
        if place is not None
    }
