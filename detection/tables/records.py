"""Records that name their own fields, as columns of text."""

import re
from collections.abc import Iterable
from itertools import islice

import pyarrow as pa

from detection.tables import limits

BATCH_ROWS = 10_000
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def tabulate(records: Iterable[dict[str, str]]) -> pa.Table:
    """A column for each field that any record has. The limits are counted as the records come."""
    remaining = iter(records)
    parts, names, rows, size = [], dict[str, None](), 0, 0
    while batch := list(islice(remaining, BATCH_ROWS)):
        present = dict.fromkeys(name for record in batch for name in record)
        names |= present
        rows += len(batch)
        limits.check_shape(rows, len(names))
        # A table without columns would have no rows either.
        part = pa.table({_whole(name): _column([row.get(name) for row in batch]) for name in present or [""]})
        size += part.nbytes
        limits.check_size(size, unpacked=True)
        parts.append(part)
    return pa.concat_tables(parts, promote_options="default") if parts else pa.table({})


def _column(cells: list[str | None]) -> pa.Array:
    try:
        return pa.array(cells, pa.string())
    except UnicodeEncodeError:
        return pa.array([cell and _whole(cell) for cell in cells], pa.string())


def _whole(text: str) -> str:
    """JSON can spell half of an emoji, as programs that cut text short do."""
    return _HALF_CHARACTER.sub("\ufffd", text)
