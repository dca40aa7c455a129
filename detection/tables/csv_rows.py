"""Splitting the body of a delimited file into cells, with an account of the rows that don't fit."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from detection.errors import InputError
from detection.tables import limits
from detection.tables.text import not_text

AT_ONCE_BYTES = 2**29
"""A file up to this size is split on all cores. A larger one goes block by block, to stop early at a limit."""
LINE_END = r"\r\n|\r|\n"


@dataclass(frozen=True)
class Dialect:
    encoding: str
    separator: str
    skipped_lines: int
    width: int


@dataclass(frozen=True)
class Ragged:
    rows_before: int
    ragged_before: int
    cells: int
    text: str


@dataclass(frozen=True)
class Body:
    table: pa.Table
    skipped_lines: int
    ragged: list[Ragged] = field(default_factory=list)

    def line_of(self, rows_before: int, ragged_before: int) -> int:
        """The line on which a row starts, allowing for the line breaks inside earlier cells."""
        earlier = pa.array([row.text for row in self.ragged[:ragged_before]], pa.string())
        columns = [*self.table.slice(0, rows_before).columns, earlier]
        breaks = sum(pc.sum(pc.count_substring_regex(column, LINE_END)).as_py() or 0 for column in columns)
        return self.skipped_lines + rows_before + ragged_before + breaks + 1


def split_body(path: Path, dialect: Dialect, most_rows: int | None) -> Body:
    if most_rows is None and path.stat().st_size <= AT_ONCE_BYTES:
        # Arrow can say where a fault is only when it reads on one thread, so any fault is left to that.
        with suppress(pa.ArrowInvalid), pa.OSFile(str(path)) as file:
            table = csv.read_csv(file, *_arrow_options(dialect))
            limits.check_shape(len(table), dialect.width - 1)
            return Body(table, dialect.skipped_lines)
    return _split_in_blocks(path, dialect, most_rows)


def _split_in_blocks(path: Path, dialect: Dialect, most_rows: int | None) -> Body:
    ragged: list[Ragged] = []

    def set_aside(row: csv.InvalidRow) -> str:
        rows_before = row.number - dialect.skipped_lines - 1 - len(ragged)
        ragged.append(Ragged(rows_before, len(ragged), row.actual_columns, row.text))
        is_hopeless = len(ragged) > max(10_000, rows_before)
        return "error" if is_hopeless else "skip"

    reading, parsing, converting = _arrow_options(dialect)
    reading.use_threads, parsing.invalid_row_handler = False, set_aside
    batches, rows = [], 0
    try:
        with pa.OSFile(str(path)) as file, csv.open_csv(file, reading, parsing, converting) as reader:
            for batch in reader:
                batches.append(batch)
                rows += len(batch)
                limits.check_shape(rows, dialect.width - 1)
                if most_rows and rows >= most_rows:
                    break
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise not_text(dialect.encoding) from None
        if "straddl" in str(error):
            raise InputError(f"After row {rows:,}: {limits.CELL_TOO_LONG}") from None
        if len(ragged) > 10_000:
            raise InputError(
                f"Most lines don't have {dialect.width} cells. Check the separator and the header."
            ) from None
        if not re.search("Empty CSV|Could not skip", str(error)):
            raise InputError(f"The file cannot be split into cells after row {rows:,}. Check its quotes.") from None
    schema = pa.schema([(name, pa.string()) for name in reading.column_names])
    return Body(pa.Table.from_batches(batches, schema), dialect.skipped_lines, ragged)


def _arrow_options(dialect: Dialect) -> tuple[csv.ReadOptions, csv.ParseOptions, csv.ConvertOptions]:
    types = {str(position): pa.string() for position in range(dialect.width)}
    # A wide file gets larger blocks, so that each still holds many rows.
    block_size = max(limits.MAX_LINE_BYTES, dialect.width * 2**13)
    return (
        csv.ReadOptions(
            block_size=block_size, skip_rows=dialect.skipped_lines, column_names=list(types), encoding=dialect.encoding
        ),
        csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
