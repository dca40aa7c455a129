"""Excel and OpenDocument workbooks."""

import datetime as dt
import re
import zipfile
from collections.abc import Iterator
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
from detection.tables.table import Layout

BATCH_CELLS = 500_000


def read_workbook(path: Path, options: ReadOptions, most_rows: int | None) -> Grid:
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet, names = _choose_sheet(workbook, options.sheet), tuple(workbook.sheet_names)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile):
        raise InputError("The file is cut off, damaged, or not a workbook. Save it again as XLSX or CSV.") from None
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
        Layout(header_row=header.row, sheet=sheet.name, sheets=names),
        notices,
        numeric=numeric,
    )


def _check_archive(path: Path) -> None:
    """Refuse what would not fit in memory. A sheet's own size record can't be trusted, so its cells are scanned."""
    with zipfile.ZipFile(path) as archive:
        limits.check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
        if not any(name.startswith(("xl/", "content.xml")) for name in archive.namelist()):
            raise InputError("The file is a ZIP archive or a document, not a workbook. Unpack it, or export a table.")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            height = width = 0
            with archive.open(name) as member:
                while block := member.read(2**24):
                    # Only cells with content count: a formatted blank is written <c .../>.
                    if cells := re.findall(rb'c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>', block):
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
