"""The largest file that is read. Each limit is checked before the memory that it guards is spent."""

from dataclasses import dataclass

import psutil
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError

MAX_BYTES = 2 * 2**30 + 2**29
"""Applies to the file, and again to what it unpacks to."""
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
"""A sheet is held whole, at 32 bytes a cell, blank or not."""
MAX_CELL_BYTES = 100_000
MAX_LINE_BYTES = 2**22
MAX_ARCHIVED_FILES = 1_000
MAX_NAME_LENGTH = 1_000
"""Of a JSON field, with those that it is nested in."""
MAX_NESTING = 50

BASE_MEMORY, MEMORY_PER_BYTE = 3 * 2**29, 200
"""Real files need a few times their size, or some dozens if they are packed well."""
BASE_SECONDS, SECONDS_PER_BYTE = 120, 10 / 2**20

CELL_TOO_LONG = f"A cell is longer than the limit of {MAX_CELL_BYTES:,} bytes. Shorten it, or close its quote."


@dataclass(frozen=True)
class Allowance:
    """What reading one file may take."""

    memory: int
    seconds: float

    @classmethod
    def for_size(cls, size: int) -> "Allowance":
        memory = min(BASE_MEMORY + MEMORY_PER_BYTE * size, int(0.8 * psutil.virtual_memory().total))
        return cls(memory, BASE_SECONDS + SECONDS_PER_BYTE * size)

    @property
    def memory_message(self) -> str:
        return (
            f"The file unpacks to more than the limit of {self.memory / 2**30:.1f} GiB of memory for a file of its "
            "size. Clear any stray or repeated cells, save it as CSV, or split it."
        )

    @property
    def time_message(self) -> str:
        return (
            f"Reading the file takes longer than the limit of {self.seconds:,.0f} seconds. Save it as CSV, or split it."
        )


def check_size(size: int, *, unpacked: bool = False) -> None:
    if size > MAX_BYTES:
        verb = "unpacks to more" if unpacked else "is larger"
        raise InputError(f"The file {verb} than the limit of {MAX_BYTES / 2**30:g} GiB. Split it into several files.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"The file has more than the limit of {MAX_COLUMNS:,} columns. Leave some out.")
    if rows > MAX_ROWS:
        raise InputError(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it into several files.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"The file has more than the limit of {MAX_CELLS:,} cells. Split it into several files.")


def check_cell_lengths(name: str, cells: pa.ChunkedArray) -> None:
    lengths = pc.binary_length(cells)
    if (pc.max(lengths).as_py() or 0) > MAX_CELL_BYTES:
        position = pc.index(pc.greater(lengths, MAX_CELL_BYTES), True).as_py()
        raise InputError(f'Column "{name}", row {position + 1:,}: {CELL_TOO_LONG}')
