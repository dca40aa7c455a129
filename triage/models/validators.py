"""Checks on settings that are stored as text or JSON, shared by the pages and the API."""

from datetime import date
from functools import cache
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError

MAX_CAPACITY = 10_000


@cache
def timezone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def validate_timezone(name: str) -> None:
    if name not in timezone_names():
        raise ValidationError("This is not a time zone. Use a name such as Europe/Paris or UTC.")


def validate_week(capacities: object) -> None:
    if not (
        isinstance(capacities, list)
        and len(capacities) in (0, 7)
        and all(day is None or (type(day) is int and 0 <= day <= MAX_CAPACITY) for day in capacities)
    ):
        raise ValidationError(f"Give seven whole numbers from 0 to {MAX_CAPACITY:,}, starting with Monday.")


def validate_texts(texts: object) -> None:
    if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
        raise ValidationError("Give a list of texts.")


def validate_dates(days: list[str]) -> None:
    validate_texts(days)
    for day in days:
        try:
            canonical = date.fromisoformat(day).isoformat()
        except ValueError:
            canonical = None
        if canonical != day:
            raise ValidationError("%(day)s is not a date. Write it like 2030-12-25.", params={"day": day})
