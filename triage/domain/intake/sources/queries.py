"""A source's query, narrowed to a range of its cursor column."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import sqlalchemy as sql

from detection.tables.names import listed, match_names
from triage.domain.intake.sources import cursors, databases
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.cursors import Cursor
from triage.infrastructure.outbound import CallFailed
from triage.models import Feeds, Source

Rows = Iterator[tuple[Cursor | None, bytes]]
"""Each row's cursor value, and the row as a line of JSON."""


class Query:
    def __init__(self, source: Source, database: sql.Connection, seconds: int) -> None:
        self._database, self._seconds = database, seconds
        self._is_sqlite = database.dialect.name == "sqlite"
        self._everything = databases.select_from(source.query)
        names = list(database.execute(self._everything.limit(0)).keys())
        check_columns(source, names)
        self._name = _cursor_name(source, names)
        self._column: Any = sql.column(sql.quoted_name(self._name, quote=True))
        if self._is_sqlite:
            # SQLite keeps times as text in several forms, which don't sort as they read.
            is_text = sql.func.typeof(self._column) == "text"
            self._column = sql.case((is_text, sql.func.julianday(self._column)), else_=self._column)

    def count(self, start: Cursor | None, end: Cursor) -> int:
        return self._database.execute(self._between(start, end).with_only_columns(sql.func.count())).scalar_one()

    def rows(self, start: Cursor | None, end: Cursor | None, limit: int) -> closing[Any]:
        """In the cursor's order."""
        return closing(self._read(self._between(start, end).order_by(self._column).limit(limit)))

    def sample(self, limit: int) -> list[dict[str, Any]]:
        return [json.loads(line) for _, line in self._read(self._everything.limit(limit))]

    def _between(self, start: Cursor | None, end: Cursor | None) -> sql.Select[Any]:
        """Rows that have no cursor value belong to the range that has no end, or they would never be read."""
        is_from_start = sql.true() if start is None else self._column >= self._bound(start)
        if end is None:
            return self._everything.where(is_from_start | self._column.is_(None))
        return self._everything.where(is_from_start, self._column < self._bound(end))

    def _bound(self, cursor: Cursor) -> Any:
        if isinstance(cursor, datetime):
            return sql.func.julianday(cursor.isoformat()) if self._is_sqlite else cursor
        return int(cursor)

    def _read(self, statement: sql.Select[Any]) -> Rows:
        with closing(databases.stream(self._database, statement, self._seconds)) as rows:
            for row in rows:
                yield cursors.from_cell(row[self._name], self._name, may_be_text=self._is_sqlite), _line(row)


@contextmanager
def opened(source: Source, seconds: int) -> Iterator[Query]:
    with databases.opened(Access.of(source.connection), seconds) as database:
        yield Query(source, database, seconds)


def check_columns(source: Source, names: list[str]) -> None:
    """JSON Lines may lack a key, so a column that was renamed in the database would arrive as blanks."""
    others = source.dataset.file_roles.ranked_columns if source.feeds == Feeds.ROWS else [source.outcome_column]
    needed = [name for name in dict.fromkeys([source.id_column, *others]) if name]
    found = match_names([*needed, *(name.partition(".")[0] for name in needed)], names)
    # The fields of a JSON column are named like column.field.
    if missing := [name for name in needed if name not in found and name.partition(".")[0] not in found]:
        raise CallFailed(f"The source has no column {listed(missing)}. It has {listed(names, most=12)}.")


def _cursor_name(source: Source, names: list[str]) -> str:
    alike = [name for name in names if name.casefold() == source.cursor_column.casefold()]
    if not alike:
        raise CallFailed(f'The query has no column "{source.cursor_column}". It has {listed(names, most=12)}.')
    return source.cursor_column if source.cursor_column in alike else alike[0]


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
