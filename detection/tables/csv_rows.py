"""Splitting the body of a delimited file into cells, with an account of the rows that don't fit."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import are_finite, text_bytes, trimmed

SMALL_BYTES = 2**22
"""In a smaller file, parsing numbers straight would save nothing."""
LARGE_BYTES = 2**28
"""A larger file of text cells is read block by block, so that it can be refused as soon as it passes a limit."""
LINE_END = r"\r\n|\r|\n"


@dataclass(frozen=True)
class Dialect:
    separator: str
    skipped_lines: int
    width: int


@dataclass(frozen=True)
class Ragged:
    place: int
    """Among all the rows below the header, from 0."""
    rows_before: int
    """Those of them that fit."""
    cells: int
    text: str


@dataclass(frozen=True)
class Body:
    table: pa.Table
    ragged: list[Ragged]
    numbers: tuple[int, ...] = ()
    """The places of the columns that are not text."""


def lines_of(places: list[int], path: Path, dialect: Dialect) -> list[int]:
    """The lines on which the rows at these ascending places start. Arrow counts rows, and skips empty lines."""
    lines: list[int] = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        starts = _row_starts(islice(file, dialect.skipped_lines, None), dialect)
        for done, place in pairwise([-1, *places]):
            lines.append(next(islice(starts, place - done - 1, None)))
    return lines


def _row_starts(lines: Iterator[str], dialect: Dialect) -> Iterator[int]:
    reader, start = csv.reader(lines, delimiter=dialect.separator), dialect.skipped_lines + 1
    try:
        for row in reader:
            if row:
                yield start
            start = dialect.skipped_lines + reader.line_num + 1
    except csv.Error:
        yield start
    raise InputError(f"Line {start:,}: {limits.CELL_TOO_LONG}")


def split_with_numbers(path: Path, dialect: Dialect, numbers: tuple[int, ...]) -> Body | None:
    """None for a small file, and unless each line is a row and these columns hold nothing but numbers and blanks."""
    if not numbers or path.stat().st_size < SMALL_BYTES:
        return None
    reading, parsing, converting = _arrow_options(dialect, numbers)
    parsing.newlines_in_values = False
    try:
        table = arrow_csv.read_csv(pa.OSFile(str(path)), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None
    limits.check_shape(len(table), dialect.width - 1)
    texts = [chunk for column in table.columns if column.type == pa.string() for chunk in column.chunks]
    may_span_lines = any(text_bytes(chunk)[0].min(initial=255) <= ord("\r") for chunk in texts)
    has_blanks = all(table[place].null_count for place in numbers)
    may_have_empty_rows = has_blanks and all(trimmed(cells).null_count for cells in table if cells.type == pa.string())
    may_have_strays = not all(are_finite(table[place]) for place in numbers)
    return None if may_span_lines or may_have_empty_rows or may_have_strays else Body(table, [], numbers)


def split_body(path: Path, dialect: Dialect, most_rows: int | None) -> Body:
    """Most files fit in memory and have no faulty row, and all cores can split those."""
    if not _has_rows(path, dialect):  # Arrow takes that for an error.
        return Body(pa.table({str(position): pa.array([], pa.string()) for position in range(dialect.width)}), [])
    if most_rows is None and path.stat().st_size <= LARGE_BYTES:
        with suppress(pa.ArrowInvalid), pa.OSFile(str(path)) as file:
            table = arrow_csv.read_csv(file, *_arrow_options(dialect))
            limits.check_shape(len(table), dialect.width - 1)
            return Body(table, [])
    return _split_in_order(path, dialect, most_rows)


def _has_rows(path: Path, dialect: Dialect) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        return any(line != "\n" for line in islice(file, dialect.skipped_lines, None))


def _is_hopeless(ragged: list[Ragged]) -> bool:
    return len(ragged) > 10_000 and len(ragged) > ragged[-1].place / 5


def _split_in_order(path: Path, dialect: Dialect, most_rows: int | None) -> Body:
    """Block by block, to stop early at a limit, and on one thread, the only way that Arrow numbers a ragged row."""
    ragged: list[Ragged] = []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        place = row.number - dialect.skipped_lines - 1
        ragged.append(Ragged(place, place - len(ragged), row.actual_columns, row.text))
        return "error" if _is_hopeless(ragged) else "skip"

    reading, parsing, converting = _arrow_options(dialect)
    reading.use_threads, parsing.invalid_row_handler = False, set_aside
    batches, rows = [], 0
    try:
        with pa.OSFile(str(path)) as file, arrow_csv.open_csv(file, reading, parsing, converting) as reader:
            for batch in reader:
                batches.append(batch)
                rows += len(batch)
                limits.check_shape(rows, dialect.width - 1)
                if most_rows and rows >= most_rows:
                    break
    except pa.ArrowInvalid:
        if _is_hopeless(ragged):
            advice = "Check the separator and the header."
            raise InputError(f"Many lines don't have {dialect.width} cells. {advice}") from None
        # Every cell is text and ragged rows are set aside, so what is left is a row that outgrew a block.
        raise InputError(f"Row {rows + 1:,} or soon after: {limits.CELL_TOO_LONG}") from None
    schema = pa.schema([(name, pa.string()) for name in reading.column_names])
    return Body(pa.Table.from_batches(batches, schema), ragged)


def _arrow_options(
    dialect: Dialect, numbers: tuple[int, ...] = ()
) -> tuple[arrow_csv.ReadOptions, arrow_csv.ParseOptions, arrow_csv.ConvertOptions]:
    types = {str(position): pa.string() for position in range(dialect.width)}
    types |= {str(position): pa.float64() for position in numbers}
    # A wide file gets larger blocks, so that each still holds many rows.
    block_size = max(limits.MAX_LINE_BYTES, dialect.width * 2**13)
    return (
        arrow_csv.ReadOptions(block_size=block_size, skip_rows=dialect.skipped_lines, column_names=list(types)),
        arrow_csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=True),
        arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False),
    )
