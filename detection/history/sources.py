"""Where rows come from: a dataset's store in the app, and a table in the commands and the studies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.history.periods import periods_of, reach
from detection.tables.roles import Roles


class History(Protocol):
    """A row's period is its date. Where rows have no time, it is the number of the delivery that brought it."""

    @property
    def roles(self) -> Roles: ...

    @property
    def count(self) -> int:
        """Of all rows. Unlike `periods`, it reads none."""

    @property
    def periods(self) -> pd.DataFrame:
        """By rising period: how many `rows` it has, and a `digest` that changes whenever they do."""

    def frame(self, first: int, last: int, newest: int | None = None) -> pd.DataFrame:
        """The rows of these periods by rising key, or at least the newest so many of them."""

    def periods_at(self, keys: Keys) -> pd.Series:
        """By key, the period of those of these rows that exist."""


@dataclass(frozen=True)
class RowsInMemory:
    """Rows that are only ever added to."""

    roles: Roles
    rows: pd.DataFrame
    deliveries: Keys | None = None

    @property
    def count(self) -> int:
        return len(self.rows)

    @cached_property
    def periods(self) -> pd.DataFrame:
        counts = self._periods.value_counts().sort_index()
        return pd.DataFrame({"rows": counts, "digest": counts})

    def frame(self, first: int, last: int, newest: int | None = None) -> pd.DataFrame:
        first = max(first, reach(self.periods["rows"], last, newest)) if newest else first
        return self.rows[self._periods.between(first, last).to_numpy()]

    def periods_at(self, keys: Keys) -> pd.Series:
        return self._periods[self._periods.index.isin(keys)]

    @cached_property
    def _periods(self) -> pd.Series:
        if self.roles.time:
            return pd.Series(periods_of(self.rows[self.roles.time]), self.rows.index)
        return pd.Series(
            np.zeros(len(self.rows), np.int64) if self.deliveries is None else self.deliveries, self.rows.index
        )
