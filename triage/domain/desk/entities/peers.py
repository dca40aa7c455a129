"""How an entity compares with the other values of its column."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.money import Money
from triage.domain.desk.entities.profile import Profile
from triage.domain.desk.review.amounts import Amounts
from triage.domain.desk.review.snapshots import Snapshot
from triage.domain.store.storage.rows import read_newest
from triage.domain.store.storage.value_counts import count_by_value, sum_by_value
from triage.models import Dataset

ROWS_SAMPLED = 50_000
CROWDING = 1.4
"""A column whose values have this many times the rows of the finest column's names places, not people."""
MOST_CODES = 20
"""A column of so few different numbers holds kinds of thing, like wheel type 3."""


@dataclass(frozen=True)
class Comparison:
    measure: str
    own: float
    median: float
    share_below: float
    """Of its peers, those with less."""
    peers: int
    currency: str


def compare_with_peers(profile: Profile) -> list[Comparison]:
    """Amounts are compared within each of its currencies. Empty if it is its column's only value."""
    snapshot, column = Snapshot.of(profile.dataset), profile.entity.column
    figures = [("rows", float(profile.rows), _row_counts(snapshot, column), "")]
    for currency, total in (profile.amount or Money()).by_currency.items():
        totals, averages = _totals(snapshot, column, currency)
        average = total / profile.in_currency(currency).sum()
        figures += [("total", total, totals, currency), ("average", average, averages, currency)]
    return [_compared(*figure) for figure in figures if np.isfinite(figure[1]) and len(figure[2]) > 1]


def personal_columns(dataset: Dataset) -> tuple[str, ...]:
    """The entity columns that tie rows together, as a card or a device does and a merchant does not."""
    return _personal_columns(Snapshot.of(dataset))


def naming_columns(dataset: Dataset) -> tuple[str, ...]:
    """The entity columns that can be an alert's title: neither the same in every row, nor codes."""
    try:
        return _naming_columns(Snapshot.of(dataset))
    except OSError:  # An alert has its own cells, and can be reviewed while its file is lost.
        return dataset.roles.entities


def _compared(measure: str, own: float, ordered: Amounts, currency: str) -> Comparison:
    # Sums differ in their last digits with the order of adding, and the entity must not be found below itself.
    below = min(int(ordered.searchsorted(own - abs(own) * 1e-9)), len(ordered) - 1)
    peers = len(ordered) - 1
    middle = [place + (place >= below) for place in ((peers - 1) // 2, peers // 2)]
    return Comparison(measure, own, float((ordered[middle] / 2).sum()), below / peers, peers, currency)


@lru_cache(maxsize=8)
def _row_counts(snapshot: Snapshot, column: str) -> Amounts:
    return np.sort(count_by_value(snapshot.dataset, column, "")["rows"].to_numpy().astype(float))


@lru_cache(maxsize=16)
def _totals(snapshot: Snapshot, column: str, currency: str) -> list[Amounts]:
    """Every value's total, and its average."""
    sums = sum_by_value(snapshot.dataset, column, currency)
    totals = sums["amount"].fill_null(0).to_numpy()
    return [np.sort(each[np.isfinite(each)]) for each in (totals, totals / sums["rows"].to_numpy())]


@lru_cache(maxsize=32)
def _personal_columns(snapshot: Snapshot) -> tuple[str, ...]:
    sample = read_newest(snapshot.dataset, ROWS_SAMPLED, snapshot.roles.entities).values
    rows_a_value = {
        name: filled / pc.count_distinct(sample[name]).as_py()
        for name in snapshot.roles.entities
        if (filled := pc.count(sample[name]).as_py())
    }
    return tuple(name for name, rows in rows_a_value.items() if rows <= CROWDING * min(rows_a_value.values()))


@lru_cache(maxsize=32)
def _naming_columns(snapshot: Snapshot) -> tuple[str, ...]:
    sample = read_newest(snapshot.dataset, ROWS_SAMPLED, snapshot.roles.entities).values
    return tuple(name for name in snapshot.roles.entities if not (len(sample) and _is_constant_or_code(sample[name])))


def _is_constant_or_code(column: pa.ChunkedArray) -> bool:
    values = pc.unique(column.drop_null())
    if len(values) > MOST_CODES:
        return False
    return len(values) == 1 or all(str(value).isdecimal() for value in values.to_pylist())
