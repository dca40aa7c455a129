"""CSV and its relatives."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import quoted
from detection.tables.grid import HEAD_ROWS, Grid, common_width, find_header
from detection.tables.options import SEPARATORS, ReadOptions
from detection.tables.table import DecimalMark, Layout
from detection.tables.text import not_text

HEAD_CHARACTERS = 2**21
BLOCK_BYTES = 2**22
"""Also the longest row. Wide files get more, so that a block still holds many rows."""
RAGGED_ROWS, RAGGED_SHARE = 5, 0.1
"""Ragged rows are left out and reported. Past both of these the layout is wrong, and the file is refused."""
REPORTED_ROWS = 10
_NO_SEPARATOR = "\x1f"
_LINE_END = r"\r\n|\r|\n"


@dataclass(frozen=True, eq=False)
class _Ragged:
    rows_before: int
    cells: int
    text: str


def read_delimited(path: Path, encoding: str, options: ReadOptions, most_rows: int | None) -> Grid:
    with path.open(encoding=encoding, newline="") as file:
        head = file.read(HEAD_CHARACTERS).removeprefix("\ufeff")
    if "\0" in head[:1000]:
        raise not_text(encoding)
    separator = _chosen_separator(options.separator) or _likely_separator(head)
    rows, lines = _split(head, separator)
    limits.check_shape(0, common_width(rows)[0] - 1)  # One more may be the blank after a closing separator.
    header = find_header(rows, options.header_row)
    skipped = lines[header.rows_before_data]
    table, ragged = _read_body(path, encoding, separator, skipped, len(header.names), most_rows)
    if most_rows is None or len(table) < most_rows:
        _check_ending(path, table, ragged, skipped)
    lost = [row for row in ragged if row.text.replace(separator, "").strip()]
    return Grid(
        header.names,
        table.columns,
        Layout(encoding, None if separator == _NO_SEPARATOR else separator, header.row),
        header.notices + _report(lost, ragged, table, skipped),
        np.array([row.rows_before for row in lost], np.int64),
        # Where the comma separates cells, it is not also the decimal mark, unless a column shows that it is.
        DecimalMark.POINT if separator == "," else None,
    )


def _chosen_separator(name: str | None) -> str | None:
    separator = {**SEPARATORS, "\\t": "\t", "space": " "}.get(name or "", name)
    if separator and (len(separator) > 1 or not separator.isascii() or separator in '"\r\n\0'):
        raise InputError(f"{quoted(separator)} cannot be a separator. Use one character, or {', '.join(SEPARATORS)}.")
    return separator


def _likely_separator(head: str) -> str:
    """The one that splits the most rows alike."""
    if stated := re.match(r'"?sep=([,;|\t])"?[\r\n]', head):
        return stated[1]
    splits = {separator: _split(head, separator)[0] for separator in SEPARATORS.values() if separator in head}
    separator = max(splits, key=lambda separator: common_width(splits[separator])[1], default=_NO_SEPARATOR)
    rows = [row for row in splits.get(separator, []) if row]
    width, alike = common_width(rows)
    if not alike:
        return _NO_SEPARATOR
    # Under a header of one cell, the separators are part of the values: 1,5 or "Smith, Ann".
    lone = len(rows[0]) == 1 and (2 * alike < len(rows) - 10 or (width <= 3 and not find_header(rows, None).row))
    return _NO_SEPARATOR if lone else separator


def _split(head: str, separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines come before each of them."""
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows, lines = [], [0]
    try:
        for row in islice(reader, HEAD_ROWS):
            rows.append([] if re.match("sep=|```", row[0] if row else "") else row)
            lines.append(reader.line_num)
    except csv.Error:
        if not rows:
            raise InputError(f"Line 1: {limits.CELL_TOO_LONG}") from None
    return rows, lines


def _read_body(
    path: Path, encoding: str, separator: str, skipped: int, width: int, most_rows: int | None
) -> tuple[pa.Table, list[_Ragged]]:
    ragged: list[_Ragged] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(_Ragged(row.number - skipped - 1 - len(ragged), row.actual_columns, row.text))
        hopeless = len(ragged) > max(10_000, ragged[-1].rows_before)
        return "error" if hopeless else "skip"

    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    batches, rows = [], 0
    try:
        # Arrow numbers the rows that it cannot split only when it reads on one thread.
        with pyarrow.csv.open_csv(
            pa.OSFile(str(path)),
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=max(BLOCK_BYTES, width * 2**14),
                skip_rows=skipped,
                column_names=schema.names,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
        ) as reader:
            for batch in reader:
                batches.append(batch)
                rows += len(batch)
                limits.check_shape(rows, width - 1)
                if most_rows and rows >= most_rows:
                    break
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise not_text(encoding) from None
        if "straddl" in str(error):
            raise InputError(f"After row {rows:,}: {limits.CELL_TOO_LONG}") from None
        # What remains is a file with nothing below its header, or with too many ragged rows. Callers report both.
        if not ragged and not re.search("Empty CSV|Could not skip", str(error)):
            raise
    return pa.Table.from_batches(batches, schema), ragged


def _check_ending(path: Path, table: pa.Table, ragged: list[_Ragged], skipped: int) -> None:
    """Refuse a file that stops in the middle of a row or of a quoted cell."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 64))
        tail = file.read().replace(b"\0", b"")
    last = ragged[-1] if ragged and ragged[-1].rows_before == len(table) else None
    text = last.text if last else (table.columns[-1][-1].as_py() or "") if len(table) else ""
    if re.search(_LINE_END, text) and not tail.rstrip().endswith(b'"'):
        line = _line(table, ragged[:-1] if last else ragged, len(table) - (not last), skipped)
        raise InputError(f"Line {line:,} opens a quote that is never closed. Close it, or export the file again.")
    is_remark = re.match(r"(?i)\W*(total|sum|end\b)|[^,;|\t]*[a-z] [^,;|\t]*$|`", text)
    if last and last.cells < table.num_columns and text.strip() and not is_remark and tail[-1:] not in b"\r\n":
        raise InputError(
            f"The file is cut off: line {_line(table, ragged[:-1], len(table), skipped):,} stops after {last.cells} "
            f"of {table.num_columns} cells. Export or copy it again, or remove that line."
        )


def _report(lost: list[_Ragged], ragged: list[_Ragged], table: pa.Table, skipped: int) -> list[str]:
    faults = [
        f"Line {_line(table, ragged[: ragged.index(row)], row.rows_before, skipped):,} has {row.cells} "
        f"cell{'s' * (row.cells != 1)} where the table has {table.num_columns}: {quoted(row.text)}."
        for row in lost[:REPORTED_ROWS]
    ]
    if len(lost) > max(RAGGED_ROWS, RAGGED_SHARE * len(table)) or (lost and not len(table)):
        raise InputError(f"{faults[0]} So many lines are uneven that the separator or the header row must be wrong.")
    more = [f"{len(lost) - len(faults):,} more such lines were left out."] if len(lost) > len(faults) else []
    return [f"{fault} It was left out." for fault in faults] + more


def _line(table: pa.Table, earlier: list[_Ragged], rows_before: int, skipped: int) -> int:
    """The line on which a row starts, allowing for the line breaks inside earlier cells."""
    columns = [*table.slice(0, rows_before).columns, pa.array([row.text for row in earlier], pa.string())]
    breaks = sum(pc.sum(pc.count_substring_regex(column, _LINE_END)).as_py() or 0 for column in columns)
    return skipped + rows_before + len(earlier) + breaks + 1
