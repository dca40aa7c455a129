"""The values of a query's cursor column: times or numbers that rise as rows are added."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.utils.timezone import now

from triage.infrastructure.outbound import CallFailed
from triage.models import Source

Cursor = datetime | Decimal


def from_cell(value: Any, name: str, *, may_be_text: bool) -> Cursor | None:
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


def from_text(text: str) -> Cursor | None:
    if not text:
        return None
    return datetime.fromisoformat(text) if ":" in text else Decimal(text)


def to_text(cursor: Cursor | None) -> str:
    return "" if cursor is None else str(cursor)


def looking_back(cursor: Cursor | None, source: Source) -> Cursor | None:
    if isinstance(cursor, datetime):
        with suppress(OverflowError):
            return cursor - timedelta(minutes=source.look_back)
        return None
    # An index on whole numbers is not used for a comparison with a fraction.
    return None if cursor is None else Decimal(math.floor(cursor) - source.look_back)


def position(value: Cursor | None) -> float:
    """On one line for comparing. A row without a value is within every look-back."""
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    return math.inf if value is None else float(value)


def present(source: Source) -> dict[bool, float]:
    """Now, by whether a time lacks an offset. Such a time may be in UTC or local, so the earlier reading counts."""
    local_clock = now().astimezone(source.dataset.zone).replace(tzinfo=None)
    return {False: position(now()), True: min(position(now()), position(local_clock))}
