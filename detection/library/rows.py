"""A caller's frame as a typed table, and the way back to the caller's index."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from detection.errors import InputError
from detection.library.roles import GivenRoles
from detection.tables.data_frames import read_arrow, to_arrow
from detection.tables.lookups import Kept, read_with_lookups
from detection.tables.names import listed
from detection.tables.options import ReadOptions
from detection.tables.roles import Roles
from detection.tables.table import Column, Table


@dataclass(frozen=True)
class CallersRows:
    table: Table
    given: GivenRoles
    index: pd.Index
    """Row number n of the table has the nth entry."""

    @classmethod
    def read(
        cls,
        frame: Any,
        labels: Any = None,
        score: Any = None,
        lookups: Mapping[Any, Any] | None = None,
        repeated_keys: Kept | None = None,
        **roles: Any,
    ) -> Self:
        """A file's `Table` is taken as it was read, and its index is its row numbers."""
        if "label" in roles:
            raise InputError('Give known outcomes as "labels".')
        if isinstance(score, list | tuple) and all(isinstance(name, str) for name in score):
            score, roles["other_scores"] = next(iter(score), None), score[1:] or roles.get("other_scores")
        if isinstance(frame, Table):
            if lookups:
                raise InputError("Lookups are joined to a frame. Give the rows as one.")
            index = pd.RangeIndex(1, int(frame.rows[-1]) + 1, name="row")
            return cls(frame, GivenRoles.from_keywords(label=labels, score=score, **roles), index)

        columns, index = columns_and_index(frame)
        for role, values in (("label", labels), ("score", score)):
            roles[role] = values
            if not _names_columns(values):
                roles[role] = _free_name(getattr(values, "name", None) or role, columns)
                columns = columns.append_column(roles[role], _cells(values, index, f"{role}s"))
        given = GivenRoles.from_keywords(**roles)
        options = given.read_options(ReadOptions())
        return cls(read_with_lookups(read_arrow, columns, _by_key(lookups), options, repeated_keys), given, index)

    @classmethod
    def read_more(cls, frame: Any, score: Any, known: tuple[Column, ...], roles: Roles, lookups: Any = None) -> Self:
        """Further rows, read with the types of the earlier ones."""
        columns, index = columns_and_index(frame)
        if score is not None:
            if not roles.score:
                raise InputError("The earlier rows had no score, so these cannot have one.")
            columns = columns.append_column(roles.score, _cells(score, index, "scores"))
        options = ReadOptions(timezone=roles.timezone, known=known)
        table = read_with_lookups(read_arrow, columns, _by_key(lookups), options)
        if missing := [name for name in roles.ranked_columns if name not in table.names]:
            raise InputError(f"These rows lack {listed(missing)}, which the earlier ones were ranked by.")
        return cls(table, GivenRoles(roles), index)

    def index_at(self, row_numbers: ArrayLike) -> pd.Index:
        return self.index[np.asarray(row_numbers, np.int64) - 1]


def columns_and_index(frame: Any) -> tuple[pa.Table, pd.Index]:
    """An index of times is data too, so it is also given as a column."""
    columns = to_arrow(frame)
    index = frame.index if isinstance(frame, pd.DataFrame) else pd.RangeIndex(columns.num_rows)
    if not index.is_unique:
        repeated = index[index.duplicated()].tolist()[0]
        raise InputError(f"The frame's index repeats {repeated!r}, so it cannot name a row. Call reset_index() first.")
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    if any(isinstance(level, pd.DatetimeIndex) for level in levels):
        for level in levels:
            name = str(level.name or ("time" if isinstance(level, pd.DatetimeIndex) else "series"))
            if name not in columns.column_names:
                columns = columns.append_column(name, to_arrow(level.to_frame())[0])
    return columns, index


def _by_key(lookups: Mapping[Any, Any] | None) -> dict[Any, pa.Table]:
    """A frame may have its keys as its index."""
    if not isinstance(lookups, Mapping | None):
        raise InputError('Give lookups by the column that each is joined on, such as {"customer": customers}.')
    return {
        column: to_arrow(frame.reset_index() if _is_indexed_by(frame, column) else frame)
        for column, frame in (lookups or {}).items()
    }


def _is_indexed_by(frame: Any, column: Any) -> bool:
    return isinstance(frame, pd.DataFrame) and column in frame.index.names and column not in frame


def _cells(values: Any, index: pd.Index, what: str) -> pa.ChunkedArray:
    """A Series or a mapping may cover part of the index. An array has one value for each row."""
    if isinstance(values, pd.Series | Mapping):
        values = pd.Series(values)
        positions_in(index, values.index, what)
        values = values.reindex(index)
    elif np.shape(values) != (len(index),):
        raise InputError(f"The {what} have the shape {np.shape(values)}. Give one for each of the {len(index):,} rows.")
    return to_arrow(pd.Series(values).to_frame())[0]


def positions_in(index: pd.Index, wanted: pd.Index, what: str) -> np.ndarray:
    if not wanted.is_unique:
        raise InputError(f"The {what} name row {wanted[wanted.duplicated()].tolist()[0]!r} twice. Give each row one.")
    positions = index.get_indexer(wanted)
    if len(absent := wanted[positions < 0]):
        raise InputError(
            f"{len(absent):,} of the {what} are for rows that the frame's index lacks, such as {absent.tolist()[0]!r}."
        )
    return positions


def _names_columns(values: Any) -> bool:
    return values is None or isinstance(values, str | int)


def _free_name(wanted: object, columns: pa.Table) -> str:
    """A Series that was taken from a column must not be confused with it."""
    name = str(wanted)
    while name in columns.column_names:
        name = f"given {name}"
    return name
