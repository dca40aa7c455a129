"""Dates and times as people write them, put on one timeline."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import (
    by_distinct,
    count,
    filled_count,
    first_where,
    matches,
    sample,
    trimmed,
    without_missing,
)
from detection.tables.languages import in_english
from detection.tables.names import words
from detection.tables.spans import Extractor
from detection.tables.table import DateOrder

LOCAL, UTC = pa.timestamp("us"), pa.timestamp("us", "UTC")

_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2, "JST": 9}
ZONE_NAMES = "|".join(("UTC", "GMT", *_ZONES))
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_DAY, _MONTH = r"\d\d?(?:st|nd|rd|th)?", "[a-z]{3,9}"
# The first that fits wins, so each comes before any that is a part of it.
_DATES = (
    r"\d{4}[-/.](?:\d\d?|[a-z]{3})[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?[-/]\d\d?[-/]\d\d",
    r"\d\d\.\d\d\.\d\d",  # Without the padding, 1.2.10 is more likely a version.
    r"\d{8}",
    r"\d{4}-\d\d$",
    rf"{_MONTH}[ -]\d{{4}}$",
    rf"(?:{_DAY}[-/. ]*{_MONTH}|{_MONTH}[-/. ]+{_DAY})[-/., ]*(?:\d{{4}}|\d\d)",
)
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d))?(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?"
    r"[\s\x{202f}]*(?:(?P<half>[ap])\.?m\.?)?"
)
_ZONE = rf"(?P<zone>Z|{ZONE_NAMES})? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
# Go writes "+0200 CEST m=+0.25", Java "+02:00[Europe/Paris]" and JavaScript "GMT+0200 (Central European Time)".
_ZONE_AGAIN = r"(?P<name> [a-z]{3,5}| [-+]\d\d(?:\d\d)?|\[[\w/]+\]| \([\pL ]+\))?(?: m=[-+][\d.]+)?"
_PARTS = rf"(?i)^{_WEEKDAY}(?P<date>{'|'.join(_DATES)})(?:(?:[T ,:_-]+|,? (?:at|@) ){_CLOCK})? ?{_ZONE}{_ZONE_AGAIN}$"
_BEYOND = {"hour": 25, "minute": 60, "second": 61, "hours": 20, "minutes": 60}
_CLEAR_FORMATS = (
    *("%Y-%m-%d", "%Y%m%d", "%Y-%m", "%Y-%b-%d", "%b-%Y"),
    *("%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y"),
)
_ORDERED_FORMATS = {DateOrder.DAY_FIRST: ("%d-%m-%Y", "%d-%m-%y"), DateOrder.MONTH_FIRST: ("%m-%d-%Y", "%m-%d-%y")}

SLIP_SHARE = 0.1
"""A few dates in the other order are reported as unreadable. With more, the ambiguous ones can't be trusted either."""
_EARLIEST, _LATEST = datetime(1700, 1, 1, tzinfo=ZoneInfo("UTC")), datetime(2250, 1, 1, tzinfo=ZoneInfo("UTC"))
"""Beyond these are only placeholders such as 9999-12-31, which time zone arithmetic cannot handle."""
_EPOCH_SECONDS = (6e8, 2.6e9)
"""1989 to 2052. A wider range would take more counters and durations for times."""
_SPREADSHEET_DAYS = (25_000, 60_000)
_SPREADSHEET_DAY_OF_1970 = 25_569
_DATE_WORDS = {"date", "datetime", "timestamp", "ts", "epoch", "datum", "fecha", "when", "dt", "unixtime"}
_CLOCK_WORDS = {"time", "hour", "zeit", "uhrzeit", "hora", "heure", "tijd"}
_DURATION_WORDS = {"elapsed", "taken", "spent", "total", "wait", "response", "lap", "handle", "talk", "run"}
_TIME_WORDS = {"time", "at", "created", "updated", "day", "start", "end", *_DATE_WORDS}


@dataclass(frozen=True)
class Times:
    values: pa.ChunkedArray
    """UTC, and null where a cell is not a time."""
    order: DateOrder | None = None
    """The order that the cells themselves prove."""
    ambiguous: str | None = None
    """A cell such as 04/05/2024, when no cell proves the order."""
    conflict: tuple[str, str] | None = None
    """A cell that proves each order, when neither is rare enough to be a slip."""


def parse_times(cells: pa.ChunkedArray, timezone: str, assumed: DateOrder | None = None) -> Times:
    """Read a column with one order of day and month: the one that most cells prove, or else the assumed one."""
    for kind in (LOCAL, UTC):
        try:
            sample(cells).cast(kind)
            return Times(on_timeline(cells.cast(kind), timezone))
        except pa.ArrowInvalid:
            continue
    return _parse_spelled(in_english(without_missing(cells)), timezone, assumed)


def are_times(some: pa.ChunkedArray) -> bool:
    """Whether most of these cells are dates or times."""
    if 2 * count(
        matches(some, r"\d{4}[-/. ]|[-/. ]\d{4}|[-/. ]\w+[-/., ]+\d\d|\d{8}T|\d\pL{3}\d\d|\d{4}[年년]|\pL[-/. ]+\d\d\b")
    ) <= len(some):
        return False  # Spares most text columns the slower test.
    return 2 * filled_count(parse_times(some, "UTC").values) > len(some)


def with_dates(name: str, cells: pa.ChunkedArray, before: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times of day, with the dates from the column before them put in front. Any other column comes back as it is."""
    is_clock = set(words(name)) & _CLOCK_WORDS and not set(words(name)) & _DURATION_WORDS
    if not (is_clock and pa.types.is_string(cells.type) and pa.types.is_string(before.type)):
        return cells
    clocks, dates = sample(cells), trimmed(sample(before))
    if 2 * count(matches(clocks, r"(?i)^ *\d\d?:\d\d[\d:., ]*(?:[ap]m)? *$")) <= len(clocks) or count(
        matches(dates, ":")
    ):
        return cells
    return pc.binary_join_element_wise(trimmed(before), trimmed(cells), " ") if are_times(dates) else cells


def on_timeline(times: pa.ChunkedArray, timezone: str) -> pa.ChunkedArray:
    """Arrow dates or timestamps in UTC. A local time that a clock change repeats is its first occurrence."""
    stamps = times.cast(UTC, safe=False)
    if not pc.all(is_usable := pc.and_(pc.greater(stamps, _EARLIEST), pc.less(stamps, _LATEST))).as_py():
        stamps = pc.if_else(is_usable, stamps, None)
    if getattr(times.type, "tz", None) or timezone == "UTC":
        return stamps
    local = stamps.cast(LOCAL).to_pandas()
    zoned = local.dt.tz_localize(timezone, ambiguous=np.ones(len(local), bool), nonexistent=pd.Timedelta(hours=1))
    return pa.chunked_array([pa.array(zoned)]).cast(UTC)


def names_a_time(name: str) -> bool:
    """A surer sign than the word "time" alone, which "response_time" has too."""
    named = set(words(name))
    return bool(named & _DATE_WORDS) or (bool(named) and named <= _TIME_WORDS)


def counts_time(name: str, numbers: pa.ChunkedArray) -> bool:
    """Whether a column of numbers is, by its name and its range, epoch numbers or spreadsheet dates."""
    named = set(words(name))
    if not named & _TIME_WORDS or not filled_count(numbers):
        return False
    low, high = (float(bound) for bound in pc.quantile(sample(numbers), [0.02, 0.98], interpolation="nearest").tolist())
    if np.isnan(_recent_epoch_scales(sample(numbers).to_numpy())).mean() <= 0.04:
        return True
    return names_a_time(name) and (_are_spreadsheet_days(low, high) or _are_digits_of_dates(low, high))


def times_from_numbers(numbers: pa.ChunkedArray, timezone: str) -> pa.ChunkedArray:
    """Spreadsheet dates and 20240131 in local time; any other number counts from 1970 in UTC."""
    values = numbers.cast(pa.float64(), safe=False).to_numpy()
    low, high = np.nanquantile(values, [0.02, 0.98], method="nearest") if filled_count(numbers) else (0, 0)
    if _are_digits_of_dates(low, high):
        digits = pc.replace_substring_regex(_digits(numbers), r"^(\d{8})(\d+)$", r"\1T\2")
        return _parse_spelled(digits, timezone, None).values
    if _are_spreadsheet_days(low, high):
        seconds = (values - _SPREADSHEET_DAY_OF_1970) * 86_400
        # Six decimals of a day miss the second that was meant by up to 0.05 s.
        whole = np.nanmax(np.abs(seconds - seconds.round())) < 0.05
        return on_timeline(_from_microseconds(seconds.round(0 if whole else 3) * 1e6), timezone)
    # One column may hold seconds from one source and milliseconds from another.
    scales = np.nan_to_num(_recent_epoch_scales(values), nan=_ticks_per_second(high))
    return on_timeline(_from_microseconds(values * (1e6 / scales)), "UTC")


def _digits(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    return numbers.cast(pa.int64(), safe=False).cast(pa.string())


def _are_spreadsheet_days(low: float, high: float) -> bool:
    return _SPREADSHEET_DAYS[0] <= low <= high <= _SPREADSHEET_DAYS[1]


def _are_digits_of_dates(low: float, high: float) -> bool:
    return any(1970_01_01 <= low / scale <= high / scale <= 2100_01_01 for scale in (1, 1e6))


def _ticks_per_second(number: float) -> float:
    return next((scale for scale in (1, 1e3, 1e6) if abs(number) / scale < 1e11), 1e9)


def _recent_epoch_scales(numbers: np.ndarray) -> np.ndarray:
    """For each number, the ticks per second that make it a recent time, or NaN if none do."""
    scales, (low, high) = [1, 1e3, 1e6, 1e9], _EPOCH_SECONDS
    return np.select([(low * scale <= numbers) & (numbers <= high * scale) for scale in scales], scales, np.nan)


def _from_microseconds(ticks: np.ndarray) -> pa.ChunkedArray:
    usable = np.abs(ticks) < 2**62
    return pa.chunked_array([pa.array(np.where(usable, ticks, 0).round().astype(np.int64), LOCAL, mask=~usable)])


def _parse_spelled(cells: pa.ChunkedArray, timezone: str, assumed: DateOrder | None) -> Times:
    year_last = r"^(.* \d\d?) (\d\d:\d\d:\d\d(?:\.\d+)?(?: \S+)?) (\d{4})$"  # Tue Nov 12 21:47:21 UTC 2019
    texts = pc.replace_substring_regex(cells, year_last, r"\1 \3 \2").combine_chunks()
    parts = Extractor(texts).groups(_PARTS)
    numbers = {part: by_distinct(_as_floats, pa.chunked_array([parts[part]])).to_numpy() for part in _BEYOND}
    is_possible = np.logical_and.reduce([numbers[part] < beyond for part, beyond in _BEYOND.items()])
    dates = _parse_dates(pa.chunked_array([pc.if_else(is_possible, parts["date"], None)]), assumed)

    def holds(part: str, *texts: str) -> np.ndarray:
        return np.asarray(pc.is_in(pc.ascii_upper(parts[part]), pa.array(texts)))

    hour = np.where(holds("half", "A", "P"), numbers["hour"] % 12 + 12 * holds("half", "P"), numbers["hour"])
    offset = (numbers["hours"] * 60 + numbers["minutes"]) * np.where(holds("sign", "-"), -1, 1)
    for zone in {name.upper() for name in pc.unique(parts["zone"]).drop_null().to_pylist()} & _ZONES.keys():
        offset += holds("zone", zone) * _ZONES[zone] * 60
    clock = ((hour * 60 + numbers["minute"] - offset) * 60 + numbers["second"]) * 1e6
    times = pc.add(dates.values, pa.array(np.nan_to_num(clock).round().astype(np.int64), pa.duration("us")))
    local = holds("zone", "") & holds("sign", "")
    values = pc.if_else(local, on_timeline(times, timezone), on_timeline(times, "UTC"))
    values = pc.if_else(local & ~holds("name", ""), None, values)  # A zone's name alone may mean several offsets.
    if values.null_count > cells.null_count and count(is_epoch := matches(cells, r"^[12]\d{9}(?:\d{3}|\.\d+)?$")):
        ticks = pc.if_else(is_epoch, cells, None).cast(pa.float64()).to_numpy()
        values = pc.coalesce(values, _from_microseconds(ticks * np.where(ticks < 1e11, 1e6, 1e3)).cast(UTC))
    return replace(dates, values=values)


def _as_floats(digits: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(digits, ""), "0", pc.replace_substring(digits, ",", ".")).cast(pa.float64())


def _parse_dates(cells: pa.ChunkedArray, assumed: DateOrder | None) -> Times:
    """Each distinct date is parsed once, with its separators and month names made uniform."""
    distinct = pc.unique(cells).drop_null()
    if not len(distinct):
        return Times(pa.chunked_array([pa.nulls(len(cells), LOCAL)]))
    tidy = pc.ascii_lower(distinct)
    for pattern, replacement in ((r"(\d)(?:st|nd|rd|th)", r"\1"), (r"([a-z]{3})[a-z]*", r"-\1-"), (r"[-/., ]+", "-")):
        tidy = pc.replace_substring_regex(tidy, pattern, replacement)
    texts, index = pc.utf8_trim(tidy, "-").to_pandas(), pc.index_in(cells, distinct)

    def parsed(formats: tuple[str, ...]) -> pa.ChunkedArray:
        tries = [pa.array(pd.to_datetime(texts, format=form, errors="coerce")).cast(LOCAL) for form in formats]
        return pc.take(pc.coalesce(*tries), index)

    ordered = {order: parsed(formats) for order, formats in _ORDERED_FORMATS.items()}
    readable = {order: filled_count(dates) for order, dates in ordered.items()}
    proven = max(readable, key=readable.__getitem__) if len(set(readable.values())) > 1 else None
    differ = pc.not_equal(*ordered.values())
    dates = pc.coalesce(ordered[proven or assumed or DateOrder.DAY_FIRST], parsed(_CLEAR_FORMATS))
    day_first, month_first = (dates.is_valid() for dates in ordered.values())
    proofs = pc.and_not(day_first, month_first), pc.and_not(month_first, day_first)
    is_mixed = min(map(count, proofs)) > SLIP_SHARE * max(map(count, proofs))
    conflict = (first_where(cells, proofs[0]), first_where(cells, proofs[1])) if is_mixed else None
    return Times(dates, proven, first_where(cells, differ) if not proven and count(differ) else None, conflict)
