"""A log's lines as entries: each with its fields, and with the stack trace that follows it."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import matches
from detection.tables.spans import cut

BLOCK_CHARACTERS = 2**23
TRACE_BYTES = limits.MAX_CELL_BYTES // 4
"""A longer trace goes on in an entry of its own, so that no cell passes the limit."""
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_TRACE = (
    r"^(?:\s|[}\])]|at |Caused by|Traceback |During handling|The above exception|\.\.\. \d|goroutine \d|#\d+ |--- End"
    r"|Stack trace|[\w.$]*(?:Exception|Error|Throwable)\b(?::|$))"
)


def without_colours(text: str) -> str:
    return _COLOURS.sub("", text) if "\x1b" in text else text


def continues(lines: pa.Array) -> pa.BooleanArray:
    """Which lines look like part of a stack trace."""
    return matches(lines, _TRACE)


def blocks_of_lines(path: Path, pattern: str) -> Iterator[pa.Array]:
    """The lines that are not blank. A block ends before a line that fits, so that no entry is cut in two."""
    held, before = pa.array([], pa.string()), 0
    with path.open(encoding="utf-8-sig") as file:
        while text := file.read(BLOCK_CHARACTERS) + file.readline(limits.MAX_CELL_BYTES + 1):
            lines = pc.split_pattern(without_colours(text), "\n").values
            lengths = pc.binary_length(lines).to_numpy()
            if lengths.max() > limits.MAX_CELL_BYTES:
                number = before + int(np.argmax(lengths > limits.MAX_CELL_BYTES)) + 1
                raise InputError(
                    f"Line {number:,} is longer than the limit of {limits.MAX_CELL_BYTES:,} bytes. Cut it."
                )
            before += len(lines) - 1
            lines = pa.concat_arrays([held, lines.filter(pc.and_not(lengths > 0, pc.utf8_is_space(lines)))])
            tail = lines[-2000:]
            starts = np.flatnonzero(pc.and_not(matches(tail, f"^(?:{pattern})"), continues(tail)))
            end = len(lines) - (len(tail) - starts[-1] if len(starts) and len(text) >= BLOCK_CHARACTERS else 0)
            held = lines[end:]
            if end:
                yield lines[:end]
    if len(held):
        yield held


def rest_of(lines: pa.Array, found: pa.StructArray) -> pa.Array:
    """What follows the match in each line. Cutting it off costs far less than having RE2 capture it."""
    matched = pc.binary_length(found.flatten()[0]).fill_null(0).to_numpy()
    return cut(lines, matched, pc.binary_length(lines).to_numpy() - matched)


def entry_starts(lines: pa.Array, fits: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The lines that begin an entry. One that fits nothing and continues nothing is an entry of its own."""
    strays = np.flatnonzero(~fits)
    joins = np.zeros(len(lines), bool)
    joins[strays] = continues(lines.take(strays))
    is_indented = np.zeros(len(lines), bool)
    is_indented[strays] = matches(lines.take(strays), r"^\s")
    # A Python trace ends with any class's name, and a Go trace has a function between two indented lines.
    joins[strays] |= np.roll(is_indented, 1)[strays] & np.asarray(matches(lines.take(strays), r"^[\w./*()]+(?::|\(|$)"))
    joins[strays] |= (np.roll(joins, 1) & np.roll(is_indented, -1))[strays]
    joins[0] = False
    sizes = np.cumsum(np.where(joins, pc.binary_length(lines).to_numpy() + 1, 0))
    trace_sizes = sizes - np.maximum.accumulate(np.where(joins, 0, sizes))
    return np.flatnonzero(~joins | (np.diff(trace_sizes // TRACE_BYTES, prepend=0) > 0))


def joined_lines(texts: pa.Array, starts: NDArray[np.int64]) -> pa.Array:
    if len(starts) == len(texts):
        return texts
    return pc.binary_join(pa.ListArray.from_arrays(np.append(starts, len(texts)).astype(np.int32), texts), "\n")
