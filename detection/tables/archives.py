"""Gzip and ZIP: unpacking their files within the limits, and joining several into one table."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import quoted_name
from detection.tables.workbooks import is_workbook

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, lzma.LZMAError, UnicodeError)
_LITTER = re.compile(r"(?i)(?:^|[/\\])(?:\.[^./\\]|__MACOSX|thumbs\.db$|desktop\.ini$|readme(?:\.\w+)?$)")


def unpacked_files(path: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each file in an archive with its name, or any other file itself, without one. The next overwrites the last."""
    unpacker = _Unpacker(folder)
    path = unpacker.without_gzip(path, "outer")
    if not _starts_with(path, _ZIP) or is_workbook(path):
        yield "", path
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for member in _members(archive):
                with archive.open(member) as packed:
                    file = unpacker.write(packed, "member")
                yield quoted_name(member.filename), unpacker.without_gzip(file, "inner")
    except NotImplementedError:
        raise InputError("The ZIP archive is packed in a way that cannot be read. Unpack it first.") from None
    except _DAMAGE:
        raise InputError("The file is cut off, damaged, or not a workbook or ZIP archive. Save it again.") from None


class _Unpacker:
    """Counts all that one archive unpacks to, whatever sizes it claims."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._size = folder, 0

    def write(self, packed: IO[bytes] | gzip.GzipFile, name: str) -> Path:
        target = self._folder / name
        with target.open("wb") as unpacked:
            while block := packed.read(2**22):
                self._size += len(block)
                limits.check_size(self._size, unpacked=True)
                unpacked.write(block)
        return target

    def without_gzip(self, path: Path, name: str) -> Path:
        if not _starts_with(path, _GZIP):
            return path
        try:
            with gzip.open(path) as packed:
                return self.write(packed, name)
        except _DAMAGE:
            raise InputError("The gzip file is cut off or damaged. Export or copy it again.") from None


def _starts_with(path: Path, marks: bytes | tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(marks)


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [member for member in archive.infolist() if member.file_size and not _LITTER.search(member.filename)]
    if "[Content_Types].xml" in archive.namelist():
        raise InputError("The file is a document, not a workbook. Export its table as CSV or XLSX.")
    if not members:
        raise InputError("The ZIP archive is empty. Export it again.")
    if len(members) > limits.MAX_ARCHIVED_FILES:
        raise InputError(f"The ZIP archive has more than the limit of {limits.MAX_ARCHIVED_FILES:,} files. Split it.")
    if any(member.flag_bits & 1 for member in members):
        raise InputError("The ZIP archive has a password. Unpack it first.")
    limits.check_size(sum(member.file_size for member in members), unpacked=True)
    # With their numbers padded, part2 comes before part10.
    return sorted(members, key=lambda member: re.sub(r"\d+", lambda digits: digits[0].zfill(20), member.filename))
