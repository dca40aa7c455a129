"""Vectorised questions about a column of text cells."""

import math
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.sentences import Sentence, excerpt

MISSING = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "nil", "none", "missing"}
    | {"<na>", "(null)", "(blank)", "\\n", "#n/a", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞"}
    | {"unknown", "unk", "undefined", "not available", "not applicable"}
    | {"$-", "$ -", "- €", "£-", "£ -"}
)
"""Blank in a column of numbers, times or booleans. In a text column they are kept as written."""
_MISSING = pa.array(sorted(MISSING))
_NULL = pa.scalar(None, pa.string())

SHORT_CHUNK = 4_096
SAMPLE_RUNS, RUN_LENGTH = 20, 25
"""A column's type is chosen on this many cells, then checked on all of them."""
QUOTED_CHARACTERS = 200
"""More than is ever shown, so that a card number which this cuts in two is not."""


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without the spaces around each cell, and null where nothing else is left."""
    text = cells if all(map(_is_visible_ascii, cells.chunks)) else pc.utf8_trim_whitespace(cells)
    blank = pc.equal(text, "")
    return pc.if_else(blank, _NULL, text) if pc.any(blank).as_py() else text


def _is_visible_ascii(cells: pa.StringArray) -> bool:
    return cells.type == pa.string() and bool(text_bytes(cells)[0].view(np.int8).min(initial=127) > ord(" "))


def without_missing(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _MISSING), _NULL, text)


def finite(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return values if are_finite(values) else pc.if_else(pc.is_finite(values), values, None)


def are_finite(values: pa.ChunkedArray) -> bool:
    """Judged by their sum, so false also for a few that are near the largest float."""
    return math.isfinite(pc.sum(values).as_py() or 0)


def defragmented(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A wide file has its text in many short chunks, and every later step would pay for each."""
    is_fragmented = cells.type == pa.string() and len(cells) < SHORT_CHUNK * cells.num_chunks
    return in_one_piece(cells) if is_fragmented else cells


def in_one_piece(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Or in as few as can hold its text. To take even one cell from several chunks, Arrow first copies them all."""
    return pa.table([cells], ["cells"]).combine_chunks()[0]


def without_nul(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """With the replacement character for NUL, which PostgreSQL cannot store."""
    if not pa.types.is_string(cells.type) or all(text_bytes(chunk)[0].all() for chunk in cells.chunks):
        return cells
    return pc.replace_substring(cells, "\0", "\ufffd")


def text_bytes(cells: pa.StringArray) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The cells' bytes, end to end and not copied, and where each cell starts. The last offset is their end."""
    if not len(cells):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offset_buffer, data = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1, 4 * cells.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def sample(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Filled cells from all along the column."""
    is_sparse = 2 * column.null_count > len(column)
    places = positions(column.is_valid()) if is_sparse else range(len(column))
    if len(places) <= SAMPLE_RUNS * RUN_LENGTH:
        return column.drop_null()
    starts = np.linspace(0, len(places) - RUN_LENGTH, SAMPLE_RUNS, dtype=int)
    runs = (column[places[start] : places[start + RUN_LENGTH - 1] + 1] for start in starts)
    return pa.chunked_array([pa.concat_arrays([chunk for run in runs for chunk in run.chunks])]).drop_null()


def by_distinct(work: Callable[[pa.ChunkedArray], pa.ChunkedArray], cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """For slow work on each cell, which is then done once for all that are equal."""
    coded = pc.dictionary_encode(cells).combine_chunks()
    return work(pa.chunked_array([coded.dictionary])).take(coded.indices)


def matches(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def count(mask: pa.ChunkedArray) -> int:
    return pc.sum(mask).as_py() or 0


def filled_count(column: pa.ChunkedArray) -> int:
    return len(column) - column.null_count


def positions(mask: pa.ChunkedArray) -> NDArray[np.int64]:
    return np.flatnonzero(mask.fill_null(False).to_numpy(zero_copy_only=False))


def first_where(cells: pa.ChunkedArray, mask: pa.ChunkedArray) -> str:
    return str(cells[pc.index(mask, True).as_py()].as_py())


def quoted(cell: str, column: str | None = None) -> str:
    """A cell or a line as a message's markup quotes it: short, on one line, and without control characters."""
    return excerpt(column, "".join(char if char.isprintable() else " " for char in cell[:QUOTED_CHARACTERS]))


def quoted_name(name: str) -> str:
    """The same for what is no one's value, and so is never masked with a column."""
    return Sentence.parse(quoted(name)).text
