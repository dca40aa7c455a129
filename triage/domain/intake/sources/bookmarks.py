"""Following a query by its cursor column, and telling which of its rows are new or changed.

Each row is remembered by a digest. Those within the look-back are read again at every pull. Those behind it are kept
in spans of the cursor's values, and a span is read again only when the source counts another number of rows in it.
"""

from array import array
from base64 import b64decode, b64encode
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from hashlib import blake2b
from itertools import compress
from tempfile import TemporaryFile
from typing import IO, Self

import numpy as np
from django.utils.timezone import now
from numpy.typing import NDArray

from triage.domain.intake.sources import cursors, queries
from triage.domain.intake.sources.cursors import Cursor, position
from triage.models import Pull, Source

Digests = NDArray[np.uint64]

SPAN_ROWS = 50_000
"""A span takes no more once it has this many. Larger ones take fewer counts, and longer to read again."""


@dataclass(frozen=True)
class Bookmark:
    """The fields of a Pull that say what has been read."""

    cursor: str = ""
    seen: str = ""
    span: int = 0
    span_start: str = ""
    span_end: str = ""
    span_seen: str = ""
    counted_at: datetime = field(default_factory=now)

    @classmethod
    def of(cls, pull: Pull) -> Self:
        return cls(**{each.name: getattr(pull, each.name) for each in fields(cls)})


@dataclass(frozen=True)
class _Batch:
    digests: Digests
    positions: NDArray[np.float64]
    highest: Cursor | None
    not_reached: Digests
    """What was seen before, and may lie beyond the limit."""
    has_more: bool


def fetch_new(source: Source, bookmark: Bookmark, target: IO[bytes], most_rows: int) -> tuple[Bookmark, bool]:
    """Write the new and changed rows as JSON Lines. Returns the next bookmark, and whether more rows wait."""
    since = cursors.from_text(bookmark.span_end)
    with queries.opened(source, source.time_limit) as query:
        batch = _copy_unseen(source, query, since, None, _unpacked(bookmark.seen), target, most_rows)
    cursor = _later(cursors.from_text(bookmark.cursor), batch.highest)
    since = _later(since, cursors.looking_back(cursor, source))
    is_behind = batch.positions < (-np.inf if since is None else position(since))
    if len(_unpacked(bookmark.span_seen)) >= SPAN_ROWS:
        bookmark = Bookmark(span=bookmark.span + 1, span_start=bookmark.span_end)
    bookmark = replace(
        bookmark,
        cursor=cursors.to_text(cursor),
        seen=_packed(batch.digests[~is_behind], batch.not_reached),
        span_end=cursors.to_text(since),
        span_seen=_packed(_unpacked(bookmark.span_seen), batch.digests[is_behind]),
    )
    return bookmark, batch.has_more


def fetch_late(source: Source, bookmark: Bookmark, target: IO[bytes], most_rows: int) -> Bookmark:
    """Write the rows that have turned up in the bookmark's span since it was read."""
    start, end = cursors.from_text(bookmark.span_start), cursors.from_text(bookmark.span_end)
    seen = _unpacked(bookmark.span_seen)
    with queries.opened(source, source.time_limit) as query:
        if end is None or query.count(start, end) == len(seen):
            return bookmark
        batch = _copy_unseen(source, query, start, end, seen, target, most_rows)
    return replace(bookmark, span_seen=_packed(batch.digests, batch.not_reached))


def _copy_unseen(
    source: Source,
    query: queries.Query,
    start: Cursor | None,
    end: Cursor | None,
    seen: Digests,
    target: IO[bytes],
    most_rows: int,
) -> _Batch:
    # What was seen comes on top, so that a pull gets further however many rows share one value of the cursor.
    limit, present = len(seen) + most_rows, cursors.present(source)
    digests, positions, highest = bytearray(), array("d"), None
    with TemporaryFile() as everything, query.rows(start, end, limit) as rows:
        for value, line in rows:
            everything.write(line)
            digests += blake2b(line, digest_size=8).digest()
            positions.append(position(value))
            # One stray time in the future would carry the cursor past all that is still to come.
            is_past = not isinstance(value, datetime) or positions[-1] <= present[value.tzinfo is None]
            if value is not None and is_past:
                highest = value
        read = np.frombuffer(digests, "<u8")
        everything.seek(0)
        target.writelines(compress(everything, _outnumber(read, seen)))
    has_more = len(read) == limit
    not_reached = seen[~np.isin(seen, read)] if has_more else seen[:0]
    return _Batch(read, np.array(positions), highest, not_reached, has_more)


def _outnumber(read: Digests, seen: Digests) -> NDArray[np.bool_]:
    """Which rows come more often than before. Equal rows are matched by count, so a new twin is sent with the old."""
    distinct, which, counts = np.unique(read, return_inverse=True, return_counts=True)
    seen = np.sort(seen)
    earlier_counts = np.searchsorted(seen, distinct, "right") - np.searchsorted(seen, distinct, "left")
    return (counts > earlier_counts)[which]


def _later(*values: Cursor | None) -> Cursor | None:
    return max((value for value in values if value is not None), key=position, default=None)


def _unpacked(text: str) -> Digests:
    return np.frombuffer(b64decode(text), "<u8")


def _packed(*digests: Digests) -> str:
    return b64encode(np.concatenate(digests).tobytes()).decode()
