"""The rows that a reason counts and compares with. They are read when it is written, so its figures are as of now."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Mask, codes_of, grouped_order
from detection.stacking import stack
from detection.tables.roles import Roles

MOST_ROWS = 50_000
"""The rows of a value that has more than about so many are not read. More would slow each ranking."""
SPARE_CATEGORIES = 4
"""So many categories are read before a reason asks for them, which costs less than finding the rows again."""


@dataclass(frozen=True)
class RowSource:
    """All of a dataset's rows, wherever they are kept."""

    count: int
    having: Callable[[str, list[str], Roles], pd.DataFrame]
    """The rows that have one of these values in this column, as a frame of the columns that the roles name."""

    @classmethod
    def of_frames(cls, frames: Sequence[pd.DataFrame]) -> Self:
        def having(column: str, values: list[str], roles: Roles) -> pd.DataFrame:
            names = list(roles.ranked_columns)
            rows = stack([frame.loc[is_among(frame[column].array, values), names] for frame in frames])
            return rows[~rows.index.duplicated(keep="last")]

        return cls(sum(map(len, frames)), having)


def is_among(labels: pd.Categorical, values: list[str]) -> Mask:
    """Several times faster than their own `isin`, which hashes every row."""
    return np.append(labels.categories.isin(values), False).take(labels.codes)


class KnownRows:
    """The rows that share a label with any of the `alerts`. A column is read once for all of them."""

    def __init__(self, source: RowSource, roles: Roles, alerts: pd.DataFrame, reference: pd.DataFrame) -> None:
        self.count = source.count
        self._source, self._roles, self._alerts, self._reference = source, roles, alerts, reference
        self._read: dict[str, tuple[pd.DataFrame, dict[str, slice]]] = {}

    def sharing(self, column: str, value: object, also: Sequence[str] = ()) -> pd.DataFrame | None:
        """In order of time, with the time, the amount, the columns in `also` and, for an entity, the other entities.

        None for a blank, and for a value so common that its rows are not read.
        """
        roles = self._roles
        held = set(self._read[column][0]) if column in self._read else set()
        if not held.issuperset([column, *also]):
            usual = [*roles.entities, *roles.categories[:SPARE_CATEGORIES]] if column in roles.entities else []
            usual += filter(None, (roles.time, roles.amount, roles.currency))
            self._read[column] = self._read_groups(column, roles.only({column, *also, *usual, *held}))
        rows, groups = self._read[column]
        return rows.iloc[groups[value]] if isinstance(value, str) and value in groups else None

    def _read_groups(self, column: str, roles: Roles) -> tuple[pd.DataFrame, dict[str, slice]]:
        labels = self._reference[column]
        sampled = np.bincount(labels.array.codes + 1)[1:]
        # A value that the sample holds once or twice may be there by chance, however large the dataset.
        is_common = sampled > max(MOST_ROWS * len(labels) / max(self.count, 1), 2)
        common = set(labels.array.categories[np.flatnonzero(is_common)])
        values = sorted(set(self._alerts[column].dropna().tolist()) - common)
        rows = self._source.having(column, values, roles).sort_index()
        if roles.time:
            rows = rows.sort_values(roles.time, kind="stable", na_position="first")
        rows = rows.iloc[grouped_order(codes_of(rows[column]))]
        starts = np.flatnonzero(np.diff(codes_of(rows[column]), prepend=0))
        return rows, dict(zip(rows[column].iloc[starts], map(slice, starts, [*starts[1:], None]), strict=True))
