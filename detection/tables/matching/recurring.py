"""Spans of local time that come back, such as a maintenance window."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Mask
from detection.tables.matching.literals import BadLiteral, parse_weekday

EXAMPLE = "a recurring window, such as 02:00-04:00, Mon-Fri 23:00-01:00, first Sun 02:00-06:00 or day 15 00:00-02:00"
ORDINALS = ("first", "second", "third", "fourth", "last")

_CLOCK = r"(?:[01]?[0-9]|2[0-3]):[0-5][0-9]"
_WINDOW = re.compile(
    rf"""(?:daily|every\ day|every)?\ *
    (?:day\ (?P<day>[1-9]|[12][0-9]|3[01])\b
      |(?P<ordinal>{"|".join(ORDINALS)})?\ *(?P<first>[a-z]{{3,}})(?:-(?P<last>[a-z]{{3,}}))?)?\ *
    (?:(?P<start>{_CLOCK})-(?P<end>{_CLOCK}|24:00))?""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class RecurringWindow:
    """It opens on the days that it names, and may close on the next. Its end is outside it."""

    start: pd.Timedelta
    length: pd.Timedelta
    weekdays: tuple[int, ...]
    ordinal: str | None
    day_of_month: int | None

    def holds(self, times: pd.Series) -> Mask:
        """The times are in the zone that the window is meant in."""
        shifted = times.dt.tz_localize(None) - self.start
        is_open = shifted - shifted.dt.normalize() < self.length
        is_open &= shifted.dt.day_of_week.isin(self.weekdays)
        if self.day_of_month:
            is_open &= shifted.dt.day == self.day_of_month
        if self.ordinal == "last":
            is_open &= shifted.dt.days_in_month - shifted.dt.day < 7
        elif self.ordinal:
            is_open &= (shifted.dt.day - 1) // 7 == ORDINALS.index(self.ordinal)
        return is_open.to_numpy()


def parse_window(text: str) -> RecurringWindow:
    match = _WINDOW.fullmatch(re.sub(r" *[-–] *| to ", "-", text.strip().lower()))
    if not (match and (match["start"] or match["first"] or match["day"])):
        raise BadLiteral(text, EXAMPLE)
    start, end = (pd.Timedelta(f"{clock}:00") for clock in (match["start"] or "00:00", match["end"] or "24:00"))
    weekdays = range(7)
    if match["first"]:
        first, last = parse_weekday(match["first"]), parse_weekday(match["last"] or match["first"])
        weekdays = range(first, first + (last - first) % 7 + 1)
    return RecurringWindow(
        start=start,
        length=end - start if end > start else end - start + pd.Timedelta(days=1),
        weekdays=tuple(day % 7 for day in weekdays),
        ordinal=match["ordinal"],
        day_of_month=int(match["day"]) if match["day"] else None,
    )


def during_any(times: pd.Series, windows: list[str]) -> Mask:
    is_during = np.zeros(len(times), bool)
    for text in windows:
        is_during |= parse_window(text).holds(times)
    return is_during
