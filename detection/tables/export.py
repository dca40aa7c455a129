"""Tables written as CSV or XLSX, so that a spreadsheet shows each cell and runs none."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from enum import StrEnum
from itertools import chain
from typing import IO

from detection.errors import InputError

Cell = str | int | float | bool | date | None

XLSX_MAX_ROWS = 1_048_576
XLSX_MAX_DIGITS = 15
XLSX_MAX_CHARACTERS = 32_767
XLSX_WIDENED_COLUMNS = 26  # Rows may be longer than the first.
XLSX_FIRST_YEAR = 1900

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[+-][0-9.,]*[0-9]\.?([eE][+-]?[0-9]+)?\s*|-+")
"""A signed number, or the dashes that stand for a missing value."""


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"

    @property
    def content_type(self) -> str:
        if self is ExportFormat.CSV:
            return "text/csv; charset=utf-8"
        return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Moment(datetime):
    """A time in a worksheet, and ISO 8601 with its T in CSV."""

    def __str__(self) -> str:
        return self.isoformat()


def write_table(file: IO[bytes], format: ExportFormat, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write the rows one at a time, leaving the file open. Blank and infinite numbers become empty cells."""
    write = _write_csv if format is ExportFormat.CSV else _write_xlsx
    write(file, ([_finite(cell) for cell in row] for row in chain([_distinct(header)], rows)))


def _distinct(header: Sequence[str]) -> list[str]:
    """A file's own column may be named like one that the export adds. The later one becomes "score (2)"."""
    reserved = {name.casefold() for name in header}
    names: dict[str, str] = {}
    for name in header:
        distinct, copy = name, 1
        while distinct.casefold() in names or (copy > 1 and distinct.casefold() in reserved):
            copy += 1
            distinct = f"{name} ({copy})"
        names[distinct.casefold()] = distinct
    return list(names.values())


def _finite(cell: Cell) -> Cell:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _write_csv(file: IO[bytes], rows: Iterable[Sequence[Cell]]) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    csv.writer(text).writerows([_defused(cell) for cell in row] for row in rows)
    text.detach()


def _defused(cell: Cell) -> Cell:
    """CSV has no types, so an apostrophe marks the text that a spreadsheet would take for a formula."""
    if isinstance(cell, str) and _FORMULA_START.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell


def _write_xlsx(file: IO[bytes], rows: Iterable[Sequence[Cell]]) -> None:
    import xlsxwriter  # Slow to import, and the commands write CSV.

    with xlsxwriter.Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        bold = book.add_format({"bold": True})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for y, row in enumerate(rows):
            if y == XLSX_MAX_ROWS:
                raise InputError(f"A worksheet holds at most {XLSX_MAX_ROWS:,} rows. Export as CSV instead.")
            if y == 0:
                sheet.set_column(0, max(len(row), XLSX_WIDENED_COLUMNS) - 1, 19)
            for x, cell in enumerate(row):
                if _is_text(cell):
                    sheet.write_string(y, x, _fitted(str(cell)), None if y else bold)
                elif isinstance(cell, date):
                    sheet.write_datetime(y, x, cell, moment if isinstance(cell, datetime) else day)
                else:
                    sheet.write(y, x, cell)


def _is_text(cell: Cell) -> bool:
    """Also what a worksheet cannot hold as a number or a time."""
    if isinstance(cell, date):
        return cell.year < XLSX_FIRST_YEAR
    return isinstance(cell, str) or (isinstance(cell, int) and abs(cell) >= 10**XLSX_MAX_DIGITS)


def _fitted(text: str) -> str:
    if len(text) <= XLSX_MAX_CHARACTERS:
        return text
    notice = f"… [cut to fit a worksheet; the CSV export has all {len(text):,} characters]"
    return text[: XLSX_MAX_CHARACTERS - len(notice)] + notice
