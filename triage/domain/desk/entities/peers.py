"""How an entity compares with the other values of its column."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from triage.domain.desk.entities.amounts import Amounts
from triage.domain.desk.entities.profile import Profile
from triage.domain.desk.entities.snapshots import Snapshot
from triage.domain.store.storage.rows import count_by_value, read_newest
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


def compare_with_peers(profile: Profile) -> list[Comparison]:
    """Empty if it is its column's only value."""
    own = {"rows": float(profile.rows)}
    if profile.amount is not None:
        own |= {"total": profile.amount, "average": profile.amount / profile.rows}
    everyone = _totals(Snapshot.of(profile.dataset), profile.entity.column)
    return [_compared(name, value, everyone[name]) for name, value in own.items() if len(everyone[name]) > 1]


def personal_columns(dataset: Dataset) -> tuple[str, ...]:
    """The entity columns that tie rows together, as a card or a device does and a merchant does not."""
    return _personal_columns(Snapshot.of(dataset))


def naming_columns(dataset: Dataset) -> tuple[str, ...]:
    """The entity columns that can be an alert's title: neither the same in every row, nor codes."""
    try:
        return _naming_columns(Snapshot.of(dataset))
    except OSError:  # An alert has its own cells, and can be reviewed while its file is lost.
        return dataset.roles.entities


def _compared(measure: str, own: float, ordered: Amounts) -> Comparison:
    # Sums differ in their last digits with the order of adding, and the entity must not be found below itself.
    below = min(int(ordered.searchsorted(own - abs(own) * 1e-9)), len(ordered) - 1)
    peers = len(ordered) - 1
    middle = [place + (place >= below) for place in ((peers - 1) // 2, peers // 2)]
    return Comparison(measure, own, float((ordered[middle] / 2).sum()), below / peers, peers)


@lru_cache(maxsize=8)
def _totals(snapshot: Snapshot, column: str) -> dict[str, Amounts]:
    counts = count_by_value(snapshot.dataset, column)
    rows, amounts = counts["rows"].to_numpy().astype(float), counts["amount"].fill_null(0).to_numpy()
    measures = {"rows": rows, "total": amounts, "average": amounts / rows}
    return {name: np.sort(values[np.isfinite(values)]) for name, values in measures.items()}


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
