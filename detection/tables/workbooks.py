"""Excel and OpenDocument workbooks."""

import datetime as dt
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from detection.errors import InputError
from detection.tables import limits
from detection.tables.grid import HEAD_ROWS, Grid, find_header
from detection.tables.names import listed, match_names
from detection.tables.options import ReadOptions
from detection.tables.table import Format, Layout

BATCH_CELLS = 500_000

_OLE, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_MAIN_PART = re.compile(r"(?i)(?:.*[/\\])?workbook\d*\.(?:xml|bin)|content\.xml")
# Only cells with content count: a formatted blank is written <c .../>.
_CELL = re.compile(rb"""[<:]c\s(?:[^<>]{0,200}?\s)??r=["']([A-Z]{1,3})(\d{1,7})["'][^<>/]*>""")
_CLEAR_IT = "Clear or reformat it, or save the sheet as CSV."
_DAMAGED = "The file is cut off, damaged, or not a workbook. Save it again as XLSX or CSV."


def is_workbook(path: Path) -> bool:
    """By its first bytes: an XLS file may embed a ZIP archive, and a ZIP archive may hold a workbook."""
    mark = _mark(path)
    if mark == _ZIP:
        with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError), zipfile.ZipFile(path) as archive:
            return any(map(_MAIN_PART.fullmatch, archive.namelist()))
    return mark == _OLE


def read_workbook(path: Path, options: ReadOptions, most_rows: int | None) -> Grid:
    try:
        return _read(path, options, most_rows)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError):
        password = "The workbook has a password. Save a copy without one."
        raise InputError(password if _has_password(path) else _DAMAGED) from None
    except BaseException as error:
        # Rust's panics have no class that can be imported.
        if isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            raise InputError(f"A cell cannot be read, such as a date far outside the calendar. {_CLEAR_IT}") from None
        raise


def _mark(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _has_password(path: Path) -> bool:
    """The library says so only when a file's name tells it the format."""
    with tempfile.TemporaryDirectory() as folder:
        for name in ("book.xlsx", "book.xls", "book.ods"):
            try:
                CalamineWorkbook.from_path(shutil.copy(path, Path(folder, name))).close()
            except PasswordError:
                return True
            except (CalamineError, OSError):
                continue
    return False


def _read(path: Path, options: ReadOptions, most_rows: int | None) -> Grid:
    if _mark(path) == _ZIP:
        _check_archive(path)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheet, names = _choose_sheet(workbook, options.sheet), tuple(workbook.sheet_names)
    limits.check_shape(sheet.height, sheet.width)
    numeric: set[int] = set()
    rows = _rows_as_text(sheet, numeric)
    head = list(islice(rows, HEAD_ROWS))
    header = find_header(head, options.header_row)
    body = islice(chain(head[header.rows_before_data :], rows), most_rows)
    chunks: list[list[pa.Array]] = [[] for _ in header.names]
    while batch := list(islice(body, BATCH_CELLS // len(chunks))):
        for column, cells in zip(chunks, zip(*batch, strict=True), strict=True):
            column.append(pa.array([cell or None for cell in cells], pa.string()))
    notices = header.notices
    if len(names) > 1 and not options.sheet:
        notices = [f'Read the sheet "{sheet.name}". The workbook has {listed(names)}.', *notices]
    return Grid(
        header.names,
        [pa.chunked_array(column, pa.string()) for column in chunks],
        Layout(header_row=header.row, sheet=sheet.name, sheets=names, format=Format.WORKBOOK),
        notices,
        numeric=numeric,
    )


def _check_archive(path: Path) -> None:
    """Refuse what would not fit in memory. A sheet's own size record can't be trusted, so its cells are scanned."""
    with zipfile.ZipFile(path) as archive:
        limits.check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
        for name in filter(re.compile(r"(?i).*sheet.*\.xml").fullmatch, archive.namelist()):
            height = width = 0
            with archive.open(name) as member:
                while block := member.read(2**24):
                    if cells := _CELL.findall(block):
                        height = max(height, int(cells[-1][1]))
                        width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                    if height * width > limits.MAX_SHEET_CELLS:
                        raise InputError(
                            f"A sheet spans {height:,} rows by {width:,} columns; the limit is "
                            f"{limits.MAX_SHEET_CELLS:,} cells. Clear any stray cells, or save it as CSV."
                        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The named sheet, or else the visible one with the most cells: cover sheets and notes are small."""
    load = partial(workbook.get_sheet_by_name, load_merged_cells=False)
    if wanted:
        if not (found := match_names([wanted], workbook.sheet_names)):
            raise InputError(f'There is no sheet "{wanted}". The sheets are {listed(workbook.sheet_names, most=20)}.')
        return load(found[wanted])
    visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    if not workbook.sheet_names:
        raise InputError(_DAMAGED)
    sheets = map(load, visible or workbook.sheet_names)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width)


def _rows_as_text(sheet: CalamineSheet, numeric: set[int]) -> Iterator[list[str]]:
    """Also notes which columns have fractions stored as numbers."""
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        numeric.update(index for index, cell in enumerate(row) if isinstance(cell, float) and cell % 1)
        yield [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: object) -> str:
    match cell:
        case bool():
            return "TRUE" if cell else "FALSE"
        case float():
            return repr(cell).removesuffix(".0")
        case dt.timedelta():
            return _text(cell.total_seconds())
        case _:
            return str(getattr(cell, "value", cell))  # An error cell's value is its text, such as #DIV/0!.
