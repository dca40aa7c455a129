"""Values as people type them into a condition. Each parser refuses with an example of what it takes."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal, InvalidOperation
from ipaddress import IPv4Network, IPv6Network, ip_network
from zoneinfo import ZoneInfo

import numpy as np

from detection.errors import InputError
from detection.tables.cells import quoted_name

LONGEST_WINDOW = timedelta(days=366)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_UNITS = ("seconds", "minutes", "hours", "days", "weeks")
_PRECISION_BY_DIGITS = {
    8: timedelta(days=1),
    10: timedelta(hours=1),
    12: timedelta(minutes=1),
    14: timedelta(seconds=1),
}
_TICK = timedelta(microseconds=1)


class BadLiteral(InputError):
    """In its parts, since only the caller knows whose value the text may be."""

    def __init__(self, text: str, expected: str) -> None:
        super().__init__(f"{quoted_name(text)} is not {expected}.")
        self.text, self.expected = text, expected


def parse_number(text: str) -> Decimal:
    try:
        value = Decimal(text)
        if np.isfinite(float(value)):
            return value
    except (InvalidOperation, ValueError):
        pass
    raise BadLiteral(text, "a number, such as 1250.5")


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise BadLiteral(text, "true or false")
    return _BOOLEANS[text.lower()]


def parse_hour(text: str) -> int:
    match = re.fullmatch(r"([01]?[0-9]|2[0-3])(:00)?", text)
    if not match:
        raise BadLiteral(text, "an hour from 0 to 23")
    return int(match[1])


def parse_weekday(text: str) -> int:
    """Monday is 0."""
    for number, name in enumerate(WEEKDAYS):
        if len(text) >= 3 and name.startswith(text.lower()):
            return number
    raise BadLiteral(text, "a weekday, such as Saturday or Sat")


def parse_period(text: str, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """The first and last instant that the text stands for: a date is its whole day, and 14:00 its whole minute."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    # The years at either end leave no room to shift it between zones.
    if moment is None or not 1000 < moment.year < 9999:
        raise BadLiteral(text, "a time, such as 2026-03-31 or 2026-03-31 14:00")
    local = re.sub(r"(Z|[+-][\d:.]+)$", "", text) if moment.tzinfo else text
    precision = _PRECISION_BY_DIGITS.get(sum(map(str.isdigit, local)), _TICK)
    first = moment if moment.tzinfo else moment.replace(tzinfo=zone)
    last = first + (precision - _TICK)
    return first.astimezone(UTC), last.astimezone(UTC)


def parse_duration(text: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) *([a-z]+)", text.strip().lower())
    units = [unit for unit in _UNITS if match and unit.startswith(match[2].removesuffix("s") or "s")]
    if not (match and units) or match[2] == "ms":
        raise BadLiteral(text, "a length of time, such as 10 minutes, 2 hours or 7 days")
    duration = timedelta(**{units[0]: float(match[1])})
    if not timedelta(0) < duration <= LONGEST_WINDOW:
        raise InputError(f"A window is longer than nothing, and at most {LONGEST_WINDOW.days} days.")
    return duration


def parse_subnet(text: str) -> IPv4Network | IPv6Network:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise BadLiteral(text, "a subnet, such as 10.1.0.0/16") from None
