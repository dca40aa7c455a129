"""Delimited files whose blocks each have a header of their own, as InfluxDB and report writers export them."""

import mmap
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from detection.errors import InputError
from detection.tables.csv_rows import LINE_END
from detection.tables.delimited import Head, read_delimited, read_plain, split_head
from detection.tables.grid import Grid, is_value
from detection.tables.joining import joined
from detection.tables.options import ReadOptions

HEAD_BYTES = 2**16
"""Enough of a block to tell its width."""
_ANNOTATION = re.compile(rb'"?#\w')


def read_blocks(path: Path, start_of_file: str, options: ReadOptions, most_rows: int | None, folder: Path) -> Grid:
    """Most files are one block."""
    head = Head.of(start_of_file, options)
    # A second header would stand among the numbers.
    if not most_rows and (plain := read_plain(path, head, options)):
        return plain
    if not head.header.row or len(head.header.names) < 2:
        return read_delimited(path, head, most_rows)
    first_line, next_line = head.lines[head.header.row - 1 : head.header.row + 1]
    header_line = re.split(LINE_END, start_of_file, maxsplit=next_line)[first_line]
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        starts = _block_starts(data, header_line, head.separator)
        if not starts:
            data.close()
            return read_delimited(path, head, most_rows)
        options = replace(options, separator=head.separator)
        grids, block, line = {}, folder / "block", 1
        for start, end in pairwise([0, *starts, len(data)]):
            block.write_bytes(text := data[start : _before_annotations(data, end) if end < len(data) else end])
            name, own = f"The block from line {line:,}", replace(options, header_row=1) if start else options
            try:
                head = Head.of(text[:HEAD_BYTES].decode("utf-8-sig", "ignore"), own)
                grids[name] = read_delimited(block, head, most_rows)
            except InputError as error:
                raise InputError(f"{name}: {error.markup}") from None
            line += data[start:end].count(b"\n")
    return joined(grids, f"Read {len(grids):,} blocks, each with its own header, as one table.")


def _block_starts(data: mmap.mmap, header_line: str, separator: str) -> list[int]:
    """Where the headers after the first begin. None counts if all are the same, as on the pages of a report.

    The line that is given may be a later block's, if the first block is short.
    """
    names, given = _cells(header_line, separator), data.find(header_line.encode())
    first_name = re.match(f"[{re.escape(separator)}]*[^{re.escape(separator)}]*.", header_line)
    if not first_name:
        return []
    starts, differs = [], False
    for start in _lines_opening_with(first_name[0].encode(), data):
        data.seek(start)
        cells = _cells(data.readline().decode(errors="ignore"), separator)
        above = data[_before_annotations(data, start) : start] if start > given else b""
        is_alike = 2 * len(set(cells) & set(names)) > len(names)
        if start == given or ((above or is_alike) and not any(map(is_value, cells))):
            starts.append(start)
            differs |= cells != names or b"#" in above
    return starts[1:] if differs else []


def _lines_opening_with(opening: bytes, data: mmap.mmap) -> Iterator[int]:
    first = len(BOM_UTF8) if data[:3] == BOM_UTF8 else 0
    if data[first : first + len(opening)] == opening:
        yield first
    place = 0
    while place := data.find(b"\n" + opening, place) + 1:
        yield place


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for row in split_head(line, separator)[0] for cell in row if cell.strip()]


def _before_annotations(data: mmap.mmap, start: int) -> int:
    """Where the empty lines and remarks begin that stand above the line at `start`."""
    while start:
        above = data.rfind(b"\n", 0, start - 1) + 1
        line = data[above:start]
        if line.strip(b" \t\r\n,;|") and not _ANNOTATION.match(line):
            break
        start = above
    return start
