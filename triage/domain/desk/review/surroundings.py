"""The rows that an alert is compared with, kept in memory column by column so that the next alert reads no file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detection.tables.frames import to_frame
from detection.tables.roles import Roles
from triage.domain.desk.review.snapshots import Snapshot
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import StoredRows, read_keys, recall_newest
from triage.domain.store.storage.segments import KEY
from triage.models import Alert

# More rows show a longer history, and slow the first alert after each upload.
RECENT_ROWS = 2_000_000
# More spare a read on wide data, and each costs the web process up to 16 bytes a row.
COLUMNS_KEPT = 20

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class _Source(Snapshot):
    until: datetime | int | None = None
    """Read the newest rows before this time or key, in place of the newest of all."""


@dataclass(frozen=True)
class Surroundings:
    source: _Source
    position: int
    """Where the alert's own row is."""

    def column(self, name: str) -> pd.Series:
        return _column(self.source, name)

    def sharing(self, names: Sequence[str]) -> Positions:
        """Rows with the alert's own values in all of these columns, itself included. A blank is shared with none."""
        is_same = np.ones(len(self.keys), bool)
        for name in names:
            codes = self.column(name).array.codes
            is_same &= (codes == codes[self.position]) & (codes >= 0)
        is_same[self.position] = True
        return np.flatnonzero(is_same)

    def nearest(self, positions: Positions, count: int) -> Positions:
        """Of these rows, the closest to the alert's in time, or else in the file. They come in that order."""
        if self.source.roles.time:
            moments = self.times.array.asi8
            places, own = moments[positions].astype(float), float(moments[self.position])
        else:
            places, own = positions.astype(float), float(self.position)
        distances = np.where(positions == self.position, -1, np.abs(places - own))
        chosen = np.argpartition(distances, count)[:count] if len(positions) > count else np.arange(len(positions))
        return positions[chosen[np.lexsort((chosen, places[chosen]))]]

    @property
    def times(self) -> pd.Series:
        return self.column(str(self.source.roles.time))

    @property
    def keys(self) -> NDArray[np.int64]:
        return _keys(self.source)


def surroundings_of(alert: Alert) -> Surroundings | None:
    """The newest rows, or for an older alert those up to its own. None if its row is no longer stored."""
    dataset, time = alert.dataset, alert.dataset.roles.time
    dataset.refresh_from_db(fields=["rows_version"])
    recent = _Source.of(dataset)
    if found := _locate(recent, alert.key):
        return found
    if not time:
        return _locate(replace(recent, until=alert.key + 1), alert.key)
    moments = read_keys(dataset, [alert.key], [time]).values[time].drop_null().to_pylist()
    return _locate(replace(recent, until=moments[0] + timedelta(days=1)), alert.key) if moments else None


def _locate(source: _Source, key: int) -> Surroundings | None:
    keys = _keys(source)
    position = int(keys.searchsorted(key))
    return Surroundings(source, position) if position < len(keys) and keys[position] == key else None


@lru_cache(maxsize=4)
def _keys(source: _Source) -> NDArray[np.int64]:
    return _read(source, []).keys


@lru_cache(maxsize=COLUMNS_KEPT)
def _column(source: _Source, name: str) -> pd.Series:
    roles = source.roles
    if name == roles.time:
        alone = Roles(time=name, timezone=roles.timezone)
    else:
        alone = Roles(categories=(name,)) if name in roles.entities + roles.categories else Roles(measures=(name,))
    stored, keys = _read(source, [name]), _keys(source)
    column = to_frame(stored.values, alone, stored.keys)[name]
    # An upload may have come since the keys were read.
    return column if np.array_equal(stored.keys, keys) else column.reindex(keys)


def _read(source: _Source, columns: list[str]) -> StoredRows:
    where = between(source.roles.time or KEY, None, source.until) if source.until else None
    return recall_newest(source.dataset, RECENT_ROWS, columns, where)
