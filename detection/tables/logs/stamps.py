"""The times that log lines carry, and how to complete those that lack a year."""

import re
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.languages import month_numbers
from detection.tables.spans import Extractor
from detection.tables.times import ZONE_NAMES

_MONTH = "[A-Za-z][a-zA-Zäéû]{2}"
_CLOCK = r"\d\d?[:.]\d\d?(?:[:.]\d\d?(?:[.,:]\d{1,9})?)?(?: [AP]M\b)?"
_ZONE = rf"(?:Z| ?[-+]\d\d:?\d\d\b|[-+]\d\d\b| (?:{ZONE_NAMES})\b)?"
ISO = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:[T _-]| - ){_CLOCK}{_ZONE}"
SYSLOG = rf"(?:{_MONTH},? )?{_MONTH} +\d\d?,?(?: \d{{4}})? +{_CLOCK}{_ZONE}(?: (?:19|20)\d\d\b)?"
APACHE = rf"(?:{_MONTH}, )?\d\d?[-/ ]{_MONTH}[-/ ]\d{{4}}[: ]{_CLOCK}{_ZONE}"
SHAPES = (
    ISO,
    APACHE,
    SYSLOG,
    rf"\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d),?[ -]{_CLOCK}{_ZONE}",
    rf"(?:\d\d)?\d\d[01]\d[0-3]\d[T _-]+(?:\d{{6}}(?:\.\d+)?\b|{_CLOCK}){_ZONE}",  # 081109 203615
    rf"[01]\d[-./]?[0-3]\d[ -]{_CLOCK}",  # 03-17 16:13:38.811, as Android, Kubernetes and Snort write it
    r"1\d{9}(?:\d{3}|\.\d+)?\b",
)
UNDATED = rf"{_CLOCK}|\[ *\d+\.\d+\]"
"""A time of day alone, or the seconds since a machine started."""
_PARTS = (
    r"^(?P<date>\d{8}|\d{6}|\d\d/\d\d|\d+[-/.]\w+[-/.]\d+|[\d./-]*\d|.*?\d(?:,? \d{4})?),?[T _:-]+"
    r"(?P<clock>\d{6}|\d\d?[:.]\d\d?(?:[:.]\d\d?)?)(?:[.,:](?P<fraction>\d{1,6})\d*)?"
    r"(?P<half> [AP]M)?(?: ?(?P<zone>[-+][\d:]+|[A-Z]+))?(?: (?P<year>\d{4}))?$"
)
_NO_YEAR = 4
"""Stands in for a missing year. It is a leap year, so that any day fits."""
SLACK = timedelta(days=2)
"""A log may seem to end after it was written, by a clock or a time zone that is ahead."""
NEW_YEAR_DAYS, OLD_YEAR_DAYS = 183, 300
"""A step back this long is a new year. A step forward this long is a late line of the old one."""


def standard_times(cells: pa.ChunkedArray, written_by: date) -> tuple[pa.ChunkedArray, list[str]]:
    """The times in ISO 8601, and notices of what was assumed. What stays unclear is left as it was written."""
    # Lines in a row often share their time, which is then read once.
    stamps = pc.run_end_encode(cells.combine_chunks())
    parts = Extractor(stamps.values).groups(_PARTS)
    spellings = pc.dictionary_encode(pc.binary_join_element_wise(parts["date"], parts["year"], " "))
    spelled_days, notices = _read_days(spellings.dictionary.to_pylist(), written_by)
    days = np.append(spelled_days, np.datetime64("NaT"))[spellings.indices.fill_null(-1).to_numpy()]
    if (lacks_year := days < np.datetime64("1000")).any():
        yearless = days[lacks_year]
        changes = np.flatnonzero(np.r_[True, yearless[1:] != yearless[:-1]])
        repeats = np.diff(changes, append=len(yearless))
        days[lacks_year] = np.repeat(_with_years(yearless[changes], written_by), repeats)
        notices.append(f"The times have no year. The last was taken to be in {str(days[lacks_year].max())[:4]}.")
    times = pc.binary_join_element_wise(pa.array(days).cast(pa.string()), _clocks(parts), " ")
    times = pa.RunEndEncodedArray.from_arrays(stamps.run_ends, pc.coalesce(times, stamps.values))
    return pa.chunked_array([pc.run_end_decode(times)]), notices


def _clocks(parts: dict[str, pa.Array]) -> pa.Array:
    clocks = pc.dictionary_encode(parts["clock"])
    text = pc.replace_substring_regex(clocks.dictionary, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
    text = pc.replace_substring_regex(pc.replace_substring(text, ".", ":"), r"\b(\d)\b", r"0\1")
    fraction = pc.utf8_rtrim(pc.binary_join_element_wise("", parts["fraction"], "."), ".")
    return pc.binary_join_element_wise(text.take(clocks.indices), fraction, parts["half"], parts["zone"], "")


def _read_days(spellings: list[str], written_by: date) -> tuple[np.ndarray, list[str]]:
    """Each date, or NaT. One order of year, month and day serves for all that are written in digits alone."""
    names = {words[-1] for text in spellings if (words := re.findall(r"[^\W\d]+", text))}
    months = dict(zip(names, month_numbers(list(names)), strict=True))
    readings = {order: [_day(text, order, months) for text in spellings] for order in ("ymd", "dmy", "mdy")}

    def merit(order: str) -> tuple[int, int, date]:
        """A log is all readable, lies in the past, spans little time, and is recent."""
        days = [day for day in readings[order] if day and day <= written_by + SLACK]
        first, last = min(days, default=date.min), max(days, default=date.min)
        return len(days), (first - last).days // 366, last

    order = max(readings, key=merit)
    days, notices = readings[order], []
    if order != "ymd":  # Day or month first is for the reader of times to decide, or to ask.
        days = [day if day == other else None for day, other in zip(readings["dmy"], readings["mdy"], strict=True)]
    elif days != readings["dmy"] and any(readings["dmy"]):
        notices = [f"Dates such as {spellings[0].strip()} were read with the year first."]
    return np.array(days, "datetime64[D]"), notices


def _day(text: str, order: str, months: dict[str, int | None]) -> date | None:
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]+", text)
    if len(numbers) == 1 and not words:  # 20081109, 081109 or 1109
        numbers, order = [part for part in (text.strip()[:-4], numbers[0][-4:-2], numbers[0][-2:]) if part], "ymd"
    if words:
        day, *years = sorted(numbers, key=len)
        numbers, order = [*years[:1], str(months[words[-1]] or 0), day], "ymd"
    if len(numbers) == 2:
        numbers, order = [f"{_NO_YEAR:04}", *numbers], "ymd"
    with suppress(ValueError, KeyError, OverflowError):
        part = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
        century = 2000 if len(part["y"]) == 2 else 0
        return date(century + int(part["y"]), int(part["m"]), int(part["d"]))
    return None


def _with_years(days: np.ndarray, written_by: date) -> np.ndarray:
    """The lines are in order, oldest or newest first, and the newest is as late as it can be."""
    steps = np.diff(days, prepend=days[0]).astype(int)
    if np.count_nonzero(steps < 0) > max(1, 2 * int(np.count_nonzero(steps > 0))):
        return _with_years(days[::-1], written_by)[::-1]
    years = np.cumsum((steps < -NEW_YEAR_DAYS).astype(int) - (steps > OLD_YEAR_DAYS))
    months = days.astype("datetime64[M]")
    for last_year in range(written_by.year + 1, written_by.year - 8, -1):
        shifted = months + 12 * (last_year - _NO_YEAR + years - years.max())
        dated = shifted.astype("datetime64[D]") + (days - months)
        # 29 February fits only a leap year.
        if dated.max() <= np.datetime64(written_by + SLACK) and (dated.astype("datetime64[M]") == shifted).all():
            break
    return dated
