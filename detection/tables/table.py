"""A file's rows, typed, with the cells as they were written."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from detection.arrays import Mask, is_one_run
from detection.sentences import figure
from detection.tables.frames import to_frame
from detection.tables.roles import Roles


class ColumnType(StrEnum):
    NUMBER = "number"
    TIME = "time"
    BOOLEAN = "boolean"
    TEXT = "text"


ARROW_TYPES = {
    ColumnType.NUMBER: pa.float64(),  # Or int64, when every number is whole.
    ColumnType.TIME: pa.timestamp("us", "UTC"),
    ColumnType.BOOLEAN: pa.bool_(),
    ColumnType.TEXT: pa.string(),
}


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class Format(StrEnum):
    DELIMITED = "delimited"
    WORKBOOK = "workbook"
    PARQUET = "parquet"
    JSON = "json"
    LOG = "log"

    @property
    def is_sparse(self) -> bool:
        """Whether a record simply leaves out a field that has no value, so that a file may lack a column."""
        return self in (Format.JSON, Format.LOG)


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


@dataclass(frozen=True)
class Column:
    """How a column was read. A convention is None when no value depended on it."""

    name: str
    type: ColumnType
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    unit: str | None = None
    """That of its numbers, where the cells spell one out."""


@dataclass(frozen=True)
class Question:
    """Something that the reader will not decide alone, and the reading option that answers it."""

    text: str
    option: str
    meanings: dict[str, str]
    """What each value of the option would mean here."""
    prompt: str = ""
    """Put to a person who sees the meanings, in place of the text."""

    def __str__(self) -> str:
        *others, last = self.meanings
        answers = f"{', '.join(others)} or {last}" if others else last
        return f'{self.text} Set the reading option "{self.option}" to {answers}.'

    @classmethod
    def about_cell(cls, column: str, cell: str, option: str, meanings: dict[str, str]) -> "Question":
        readings = " or ".join(figure(column, meaning) for meaning in meanings.values())
        text = f'Column "{column}" is ambiguous: {figure(column, cell)} could be {readings}.'
        return cls(text, option, meanings, f"In the column {column}, what does {cell} mean?")


@dataclass(frozen=True)
class Layout:
    """Where the table was found in its file."""

    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    format: Format = Format.DELIMITED
    log: str | None = None
    """The name of a log's layout, such as "syslog"."""
    skipped_lines: int = 0
    is_document: bool = False
    """JSON that is not one record a line, and so may hold more than its records."""
    plain_numbers: tuple[int, ...] = ()
    """The places in a line of the columns that were parsed straight to numbers. Each later line is then one row."""


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    values: pa.Table
    """Numbers (int64 or float64), times (UTC), booleans and text. Blank, unreadable and infinite cells are null."""
    written: pa.Table
    """The same cells as the file had them: text, except for plain numbers and formats with types of their own."""
    rows: NDArray[np.int64]
    """Each row's number among the file's data rows, from 1, ascending. A row that was left out leaves a gap."""
    notices: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    layout: Layout = Layout()
    absent: dict[str, Mask] = field(default_factory=dict)
    """By column, the JSON objects that left it out, as against those that gave it as null."""
    looked_up: tuple[str, ...] = ()
    """The columns that lookups added."""

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def types(self) -> dict[str, ColumnType]:
        return {column.name: column.type for column in self.columns}

    def take(self, positions: ArrayLike) -> "Table":
        """The rows at these positions, counted from 0, or where this mask is true."""
        chosen = np.arange(len(self))[np.asarray(positions)]
        values, written = take_rows(self.values, chosen), take_rows(self.written, chosen)
        absent = {name: rows[chosen] for name, rows in self.absent.items()}
        return replace(self, values=values, written=written, rows=self.rows[chosen], absent=absent)

    def frame(self, roles: Roles) -> pd.DataFrame:
        """What the ranking reads, keyed by row number."""
        return to_frame(self.values, roles, self.rows)

    def cells(self, rows: ArrayLike) -> list[list[str]]:
        """The cells of the rows with these numbers, as written."""
        chosen = take_rows(self.written, np.searchsorted(self.rows, np.asarray(rows, dtype=np.int64)))
        columns = [as_text(column).fill_null("").to_pylist() for column in chosen.columns]
        return [list(row) for row in zip(*columns, strict=True)]


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+(Z|[+-]\d+)?$", r"\1")
    return column.cast(pa.string())


def take_rows(table: pa.Table, positions: NDArray[np.int64]) -> pa.Table:
    """Like Table.take, which would first copy every chunk of a text column into one."""
    if is_one_run(positions):
        return table.slice(int(positions[0]), len(positions))
    order = np.argsort(positions, kind="stable")
    ascending, batches = positions[order], table.to_batches()
    starts = np.cumsum([0, *(len(batch) for batch in batches)])
    parts = np.split(ascending, np.searchsorted(ascending, starts[1:]))
    taken = [batch.take(part - start) for batch, part, start in zip(batches, parts, starts, strict=False) if len(part)]
    return pa.Table.from_batches(taken, table.schema).take(np.argsort(order))
