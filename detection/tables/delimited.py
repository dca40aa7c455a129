"""CSV and its relatives."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import quoted, quoted_name
from detection.tables.csv_rows import LINE_END, Body, Dialect, Ragged, lines_of, split_body, split_with_numbers
from detection.tables.grid import HEAD_ROWS, Grid, Header, common_width, find_header
from detection.tables.losses import REPORTED_ROWS, report_left_out
from detection.tables.options import SEPARATORS, ReadOptions
from detection.tables.plain_numbers import find_plain_numbers
from detection.tables.table import DecimalMark, Layout

_NO_SEPARATOR = "\x1f"
_SPACED_QUOTES = re.compile(r'^ +"(.*)" *$')


@dataclass(frozen=True)
class Head:
    """What the start of a file shows."""

    separator: str
    rows: list[list[str]]
    lines: list[int]
    """How many come before each of the rows."""
    header: Header
    has_spaced_quotes: bool

    @classmethod
    def of(cls, text: str, options: ReadOptions) -> Self:
        separator = _chosen_separator(options.separator) or _likely_separator(text)
        rows, lines = split_head(text, separator)
        if (widest := max(map(len, rows), default=0)) > limits.MAX_COLUMNS + 1:  # One may follow a closing separator.
            limits.check_shape(0, widest)
        return cls(separator, rows, lines, find_header(rows, options.header_row), f'{separator} "' in text)

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.separator, self.lines[self.header.rows_before_data], len(self.header.names))


def read_plain(path: Path, head: Head, options: ReadOptions) -> Grid | None:
    """With its plain numbers parsed straight, if the options allow that and the whole file is as its start."""
    if options.keeps_spelling or head.separator == _NO_SEPARATOR:
        return None
    numbers = find_plain_numbers(head.header.names, head.rows[head.header.rows_before_data :], options)
    body = split_with_numbers(path, head.dialect, numbers)
    return _grid_of(path, head, body, None) if body else None


def read_delimited(path: Path, head: Head, most_rows: int | None) -> Grid:
    return _grid_of(path, head, split_body(path, head.dialect, most_rows), most_rows)


def _grid_of(path: Path, head: Head, body: Body, most_rows: int | None) -> Grid:
    separator, header, dialect = head.separator, head.header, head.dialect
    if most_rows is None or len(body.table) < most_rows:
        _check_ending(path, dialect, body)
    lost = [row for row in body.ragged if row.text.replace(separator, "").strip("\x1a \t")]
    starts = lines_of([row.place for row in lost[:REPORTED_ROWS]], path, dialect)
    faults = [_describe(row, line, dialect.width) for row, line in zip(lost, starts, strict=False)]
    notices, questions = report_left_out(faults, len(lost), len(body.table), "Check the separator and the header row.")
    return Grid(
        header.names,
        [_unquoted(column) for column in body.table.columns] if head.has_spaced_quotes else body.table.columns,
        Layout(
            separator=None if separator == _NO_SEPARATOR else separator,
            header_row=header.row,
            skipped_lines=dialect.skipped_lines,
            plain_numbers=body.numbers,
        ),
        header.notices + notices,
        np.array([row.rows_before for row in lost], np.int64),
        # Where the comma separates cells, it is not also the decimal mark, unless a column shows that it is.
        DecimalMark.POINT if separator == "," else None,
        questions=questions,
    )


def _chosen_separator(name: str | None) -> str | None:
    separator = {**SEPARATORS, "\\t": "\t", "space": " "}.get(name or "", name)
    if separator and (len(separator) > 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise InputError(
            f"{quoted_name(separator)} cannot be a separator. Use one character, or {', '.join(SEPARATORS)}."
        )
    return separator


def _likely_separator(head: str) -> str:
    """The one that splits the most rows alike."""
    if stated := re.match(r'"?sep=([,;|\t])"?[\r\n]', head):
        return stated[1]
    splits = {separator: split_head(head, separator)[0] for separator in SEPARATORS.values() if separator in head}
    separator = max(splits, key=lambda separator: _alike_share(splits[separator]), default=_NO_SEPARATOR)
    rows = [row for row in splits.get(separator, []) if row]
    width, alike = common_width(rows)
    if not alike:
        return _NO_SEPARATOR
    # Under a header of one cell, the separators are part of the values: 1,5 or "Smith, Ann".
    if len(rows[0]) == 1:
        is_ragged = 2 * alike < len(rows) - 10
        if is_ragged or (width <= 3 and not find_header(rows, None).row):
            return _NO_SEPARATOR
    return separator


def _alike_share(rows: list[list[str]]) -> float:
    return common_width(rows)[1] / max(len(rows), 1)


def split_head(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines come before each of them."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows: list[list[str]] = []
    lines = [0]
    try:
        for row in islice(reader, HEAD_ROWS):
            row = [_SPACED_QUOTES.sub(r"\1", cell) if '"' in cell else cell for cell in row]
            rows.append([] if re.match("sep=|```", row[0] if row else "") else row)
            lines.append(reader.line_num)
    except csv.Error:
        if not rows:
            raise InputError(f"Line 1: {limits.CELL_TOO_LONG}") from None
    return rows, lines


def _check_ending(path: Path, dialect: Dialect, body: Body) -> None:
    """Refuse a file that stops in the middle of a row or of a quoted cell."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 64))
        tail = file.read()
    rows, width = body.table.shape
    if body.ragged and (last := body.ragged[-1]).rows_before == rows:
        text, cells = last.text, last.cells
    elif rows:
        text, cells = str(body.table.columns[-1][-1].as_py() or ""), width
    else:
        return
    place = rows + len(body.ragged) - 1
    is_closed = tail.rstrip().endswith(b'"') or (cells != width and text.count('"') % 2 == 0)
    if re.search(LINE_END, text) and not is_closed:
        (line,) = lines_of([place], path, dialect)
        raise InputError(f"Line {line:,} opens a quote that is never closed. Close it, or export the file again.")
    is_remark = re.match(r"(?i)\W*(total|sum|end\b)|[^,;|\t]*[a-z] [^,;|\t]*$|`|[\s\x1a,;|]*$", text)
    if cells < width and not is_remark and tail[-1:] not in b"\r\n":
        (line,) = lines_of([place], path, dialect)
        raise InputError(
            f"The file is cut off: line {line:,} stops after {cells} of {width} cells. "
            "Export or copy it again, or remove that line."
        )


def _unquoted(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow takes a quote that follows a space as part of the cell."""
    return pc.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1") if cells.type == pa.string() else cells


def _describe(row: Ragged, line: int, width: int) -> str:
    cells = f"{row.cells} cell{'s' * (row.cells != 1)}"
    # A stray quote swallows the lines up to the next one.
    breaks = len(re.findall(LINE_END, row.text))
    span = f" (which a quote runs on to line {line + breaks:,})" if breaks else ""
    return f"Line {line:,}{span} has {cells} where the table has {width}: {quoted(row.text)}."
