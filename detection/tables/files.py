"""Tells a file's format by its content, whatever its name, and reads its cells."""

import re
import tempfile
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from detection.errors import InputError
from detection.tables import limits
from detection.tables.archives import unpacked_files
from detection.tables.blocks import read_blocks
from detection.tables.embedded import unpacked
from detection.tables.grid import Grid
from detection.tables.joining import joined_files
from detection.tables.json_files import is_json, read_json
from detection.tables.logs.reading import read_log
from detection.tables.logs.recognition import recognise_log
from detection.tables.options import ReadOptions
from detection.tables.parquet import read_parquet
from detection.tables.text import as_utf8
from detection.tables.workbooks import is_workbook, read_workbook

HEAD_CHARACTERS = 2**20
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format 3": "a SQLite database",
    rb"ElfFile\x00": "a Windows event log",
    rb"PK\x03\x04|\x1f\x8b": "an archive inside an archive",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!|(?s:.{257})ustar": "an archive other than ZIP or gzip",
    rb"(?i:\s*<(?:!doctype|html|\?xml|table\b))": "a web page or XML",
}


def size_of(path: Path) -> int:
    try:
        with path.open("rb") as file:
            size = file.seek(0, 2)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    limits.check_size(size)
    return size


def read_grid(path: Path, options: ReadOptions, most_rows: int | None = None) -> Grid:
    size_of(path)
    changed = datetime.fromtimestamp(path.stat().st_mtime, UTC).date()
    options = replace(options, written_by=options.written_by or changed)
    grids: dict[str, Grid] = {}
    rows = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, file in unpacked_files(path, Path(folder)):
            try:
                grids[name] = grid = _read_file(file, options, most_rows, Path(folder))
            except InputError as error:
                raise InputError(f"{name}: {error.markup}" if name else error.markup) from None
            rows += len(grid.columns[0])
            limits.check_shape(rows, len(grid.columns) - 1)
            if most_rows and rows >= most_rows:
                break
    return unpacked(joined_files(grids), options)


def _read_file(path: Path, options: ReadOptions, most_rows: int | None, folder: Path) -> Grid:
    with path.open("rb") as file:
        start = file.read(512)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(path, most_rows)
    if is_workbook(path):
        return read_workbook(path, options, most_rows)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"The file is {kind}, not a table. Export it as CSV, XLSX, Parquet, JSON or a text log.")
    text = as_utf8(path, options.encoding, folder)
    grid = _read_text(text.path, options, most_rows, folder)
    return replace(
        grid,
        layout=replace(grid.layout, encoding=text.encoding),
        notices=text.notices + grid.notices,
        questions=text.questions + grid.questions,
    )


def _read_text(path: Path, options: ReadOptions, most_rows: int | None, folder: Path) -> Grid:
    with path.open(encoding="utf-8-sig", newline="") as file:
        head = file.read(HEAD_CHARACTERS)
    if path.is_relative_to(folder):  # An unpacked or recoded copy will be gone when its rows are wanted.
        options = replace(options, keeps_spelling=True)
    if is_json(head) and not options.pattern:
        return read_json(path, head, options, most_rows)
    if layout := recognise_log(head, options):
        return read_log(path, layout, options, most_rows)
    return read_blocks(path, head, options, most_rows, folder)
