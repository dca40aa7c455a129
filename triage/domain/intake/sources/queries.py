"""Following a query by its cursor column, and telling which of its rows are new or changed."""

import json
import math
from array import array
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from hashlib import blake2b
from itertools import compress
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import sqlalchemy as sql
from django.utils.timezone import now
from numpy.typing import NDArray

from detection.tables.names import listed, match_names
from triage.domain.intake.sources import databases
from triage.domain.intake.sources.access import Access
from triage.infrastructure.outbound import CallFailed
from triage.models import Feeds, Source

Cursor = datetime | Decimal
Digests = NDArray[np.uint64]


@dataclass(frozen=True)
class Bookmark:
    cursor: str = ""
    seen: str = ""


@dataclass(frozen=True)
class Answer:
    rows: int
    """Those that are new or changed."""
    bookmark: Bookmark
    has_more: bool


def fetch(source: Source, bookmark: Bookmark, target: IO[bytes], most_rows: int) -> Answer:
    """Write the rows that are new or changed since the bookmark, as JSON Lines."""
    cursor, seen = _parsed(bookmark.cursor), np.frombuffer(b64decode(bookmark.seen), "<u8")
    # The look-back comes on top, so that a pull gets further however many rows share one value of the cursor.
    limit, present = len(seen) + most_rows, _present(source)
    digests, places = bytearray(), array("d")
    with TemporaryFile() as everything, _rows(source, _behind(cursor, source), limit, source.time_limit) as rows:
        for value, row in rows:
            line = _line(row)
            everything.write(line)
            digests += blake2b(line, digest_size=8).digest()
            places.append(_place(value))
            # One stray time in the future would carry the cursor past all that is still to come.
            is_past = not isinstance(value, datetime) or places[-1] <= present[value.tzinfo is None]
            if value is not None and is_past and (cursor is None or places[-1] > _place(cursor)):
                cursor = value
        read = np.frombuffer(digests, "<u8")
        is_news = _outnumber(read, seen)
        everything.seek(0)
        target.writelines(compress(everything, is_news))
    since = _behind(cursor, source)
    met_again = read if since is None else read[np.array(places) >= _place(since)]
    if has_more := len(read) == limit:
        met_again = np.append(met_again, seen[~np.isin(seen, read)])
    next_bookmark = Bookmark("" if cursor is None else str(cursor), b64encode(met_again.tobytes()).decode())
    return Answer(int(is_news.sum()), next_bookmark, has_more)


def sample(source: Source, count: int, seconds: int) -> list[dict[str, Any]]:
    with _rows(source, None, count, seconds, in_order=False) as rows:
        return [json.loads(_line(row)) for _, row in rows]


@contextmanager
def _rows(
    source: Source, since: Cursor | None, limit: int, seconds: int, *, in_order: bool = True
) -> Iterator[Iterator[tuple[Cursor | None, dict[str, Any]]]]:
    """Each row with its cursor value. Rows that have none are read every time, or they would never be."""
    with databases.opened(Access.of(source.connection), seconds) as database:
        is_sqlite, everything = database.dialect.name == "sqlite", databases.select_from(source.query)
        names = list(database.execute(everything.limit(0)).keys())
        _check_ranked_columns(source, names)
        name = _cursor_name(source, names)
        column: Any = sql.column(sql.quoted_name(name, quote=True))
        bound: Any = int(since) if isinstance(since, Decimal) else since
        if is_sqlite:
            # SQLite keeps times as text in several forms, which don't sort as they read.
            column = sql.case((sql.func.typeof(column) == "text", sql.func.julianday(column)), else_=column)
            bound = sql.func.julianday(since.isoformat()) if isinstance(since, datetime) else bound
        statement = everything if since is None else everything.where((column >= bound) | column.is_(None))
        statement = statement.order_by(column) if in_order else statement
        with closing(databases.stream(database, statement.limit(limit), seconds)) as rows:
            yield ((_cursor_value(row[name], name, may_be_text=is_sqlite), row) for row in rows)


def _check_ranked_columns(source: Source, names: list[str]) -> None:
    """JSON Lines may lack a key, so a column that was renamed in the database would arrive as blanks."""
    ranked = source.dataset.roles.ranked_columns if source.feeds == Feeds.ROWS else ()
    found = match_names([*ranked, *(name.partition(".")[0] for name in ranked)], names)
    # The fields of a JSON column are named like column.field.
    if missing := [name for name in ranked if name not in found and name.partition(".")[0] not in found]:
        raise CallFailed(f"The query has no column {listed(missing)}, which this dataset is ranked by.")


def _cursor_name(source: Source, names: list[str]) -> str:
    alike = [name for name in names if name.casefold() == source.cursor_column.casefold()]
    if not alike:
        raise CallFailed(f'The query has no column "{source.cursor_column}". It has {listed(names, most=12)}.')
    return source.cursor_column if source.cursor_column in alike else alike[0]


def _cursor_value(value: Any, name: str, *, may_be_text: bool) -> Cursor | None:
    match value:
        case None | "" | datetime():
            return value or None
        case date():
            return datetime.combine(value, time())
        case int() | float() | Decimal():
            return Decimal(str(value)) if math.isfinite(value) else None
        case str() if may_be_text:
            with suppress(ValueError):
                return datetime.fromisoformat(value)
    raise CallFailed(f'The cursor column "{name}" must hold times or numbers. Cast it in the query, or choose another.')


def _parsed(cursor: str) -> Cursor | None:
    if not cursor:
        return None
    return datetime.fromisoformat(cursor) if ":" in cursor else Decimal(cursor)


def _behind(cursor: Cursor | None, source: Source) -> Cursor | None:
    if isinstance(cursor, datetime):
        with suppress(OverflowError):
            return cursor - timedelta(minutes=source.look_back)
        return None
    # An index on whole numbers is not used for a comparison with a fraction.
    return None if cursor is None else Decimal(math.floor(cursor) - source.look_back)


def _place(value: Cursor | None) -> float:
    """On one line for comparing. A row without a value is within every look-back."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    return math.inf if value is None else float(value)


def _present(source: Source) -> dict[bool, float]:
    """Now, by whether a time lacks an offset. Such a time may be in UTC or local, so the earlier reading counts."""
    local_clock = now().astimezone(source.dataset.zone).replace(tzinfo=None)
    return {False: _place(now()), True: min(_place(now()), _place(local_clock))}


def _outnumber(read: Digests, seen: Digests) -> NDArray[np.bool_]:
    """Which rows come more often than before. Equal rows are matched by count, so a new twin is sent with the old."""
    distinct, which, counts = np.unique(read, return_inverse=True, return_counts=True)
    seen = np.sort(seen)
    earlier_counts = np.searchsorted(seen, distinct, "right") - np.searchsorted(seen, distinct, "left")
    return (counts > earlier_counts)[which]


def _line(row: dict[str, Any]) -> bytes:
    """NULL is written as a blank, so that it clears a stored value where a missing key would keep it."""
    cells = {name: "" if value is None else value for name, value in row.items()}
    return _ENCODER.encode(cells).encode() + b"\n"


def _plain(value: Any) -> str | float:
    match value:
        case Decimal():
            return format(value, "f")
        case timedelta():
            return value.total_seconds()
        case bytes():
            return value.hex()
    return str(value)


_ENCODER = json.JSONEncoder(default=_plain)
