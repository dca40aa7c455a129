"""Tells a file's format by its first bytes, whatever its name, and reads its cells."""

import gzip
import re
import tempfile
import zlib
from pathlib import Path

from detection.errors import InputError
from detection.tables import limits
from detection.tables.delimited import read_delimited
from detection.tables.grid import Grid
from detection.tables.json_lines import read_json_lines
from detection.tables.options import ReadOptions
from detection.tables.parquet import read_parquet
from detection.tables.text import encoding_of, not_text
from detection.tables.workbooks import read_workbook

_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"SQLite format 3": "a SQLite database",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!|(?s:.{257})ustar": "an archive",
    rb"(?i:\s*<(?:!doctype|html|\?xml|table\b))": "a web page or XML",
    rb"\s*\[\s*[{\[\]]": "a JSON array",
}


def read_grid(path: Path, options: ReadOptions, most_rows: int | None = None) -> Grid:
    try:
        limits.check_size(path.stat().st_size)
        start = _first_bytes(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not start.startswith(_GZIP):
        return _read_unpacked(path, options, most_rows)
    with tempfile.TemporaryDirectory() as folder:
        return _read_unpacked(_unpack(path, Path(folder, "unpacked")), options, most_rows)


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _unpack(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as packed, target.open("wb") as unpacked:
            while block := packed.read(2**22):
                limits.check_size(unpacked.tell() + len(block), unpacked=True)
                unpacked.write(block)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("The gzip file is cut off or damaged. Export or copy it again.") from None
    return target


def _read_unpacked(path: Path, options: ReadOptions, most_rows: int | None) -> Grid:
    start = _first_bytes(path)
    if start.startswith(b"PAR1\x15"):
        return read_parquet(path, most_rows)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, options, most_rows)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise InputError(f"The file is {kind}, not a table. Export it as CSV, TSV, XLSX, Parquet or JSON Lines.")
    encoding = encoding_of(path, options.encoding)
    try:
        if re.match(r'\ufeff?\s*(?:(?://|#|```).*\s*)?\{\s*["}]', start.decode(encoding, "ignore")):
            return read_json_lines(path, encoding, most_rows)
        return read_delimited(path, encoding, options, most_rows)
    except UnicodeError:
        raise not_text(encoding) from None
