"""The timed detectors on events, which keep to no step: they judge each value in its place, and the volume of rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.clock import DAY, HOUR, local_seconds
from detection.detectors.base import NotApplicable
from detection.reasons import Reason
from detection.sentences import figure
from detection.series.seasons import Cycle
from detection.signals.series.chosen import surprise_of
from detection.signals.series.describe import EXPECTED, describe_series
from detection.signals.settings import SignalSettings
from detection.signals.signal import SignalKind, Signals
from detection.stacking import stack
from detection.tables.roles import Roles
from detection.wording import duration, number

ROWS_PER_PERIOD, PERIODS = 10, 2_000
"""Rows are counted by the minute, hour or day: the finest that holds this many each, or makes this few periods."""
_TOLD = ("period", "column 0", "cycle 0", "actual", "expected")
_VOLUME = Roles(time="time", measures=("rows",))


def describe_timed_events(
    name: str,
    rows: pd.DataFrame,
    history: pd.DataFrame,
    roles: Roles,
    settings: SignalSettings,
    normal: pd.DataFrame | None,
    confirmed: Keys,
) -> Signals:
    """The view of the detector `name`, with the details for `timed_reason`. Raises `NotApplicable`."""
    if not roles.time or rows[roles.time].isna().all():
        raise NotApplicable("It needs a time column.")
    settings = SignalSettings(settings.seed, {name: settings.detectors.get(name, {})})
    parts = [_volume(rows, history, roles.time, settings)]
    if roles.numbers:
        values = describe_series(rows, history, replace(roles, score=None), settings, normal, confirmed)
        parts.append(_with_figures(values, rows[list(roles.numbers)], period=0))
    detector = SignalKind(name)
    view = detector.of()
    working = [part for part in parts if view in part.views]
    if not working:
        raise NotApplicable(parts[-1].notes[name])
    first, last = working[0], working[-1]
    wins = first.views[view] > last.views[view]
    return Signals(
        views={view: surprise_of(np.maximum(first.views[view], last.views[view]))},
        details={detector.of(field): np.where(wins, first.details[field], last.details[field]) for field in _TOLD},
    )


def timed_reason(name: str, row: pd.Series, details: Mapping, roles: Roles) -> Reason:
    """Why the detector `name` finds the row odd."""
    period, column, cycle, actual, expected = (float(details[SignalKind(name).of(field)]) for field in _TOLD)
    time = row[roles.time]
    if pd.isna(time) or np.isnan(actual):
        return Reason("Its time or its value is blank", (str(roles.time),))
    if period:
        subject, about = f"The number of rows per {duration(period).removeprefix('1 ')}", str(roles.time)
        time = time.tz_localize(None).floor(pd.Timedelta(seconds=min(period, DAY)))
    else:
        subject = about = roles.numbers[int(column)]
    if name == "window":
        text = f"{subject} is {figure(about, number(actual))}, in a stretch that is unlike the others"
        return Reason(text, (about,), actual)
    usual = f"{figure(about, number(expected, actual))}{_when(Cycle(int(cycle)), time)}"
    side = "above" if actual > expected else "below"
    text = f"{subject} is {figure(about, number(actual, expected))}, {side} its usual {usual}"
    return Reason(text, (about,), actual, expected)


def _when(cycle: Cycle, time: pd.Timestamp) -> str:
    clock = f" at {time:%H:%M}" if time.hour or time.minute else ""
    return {
        Cycle.NONE: "",
        Cycle.DAY: f" at {time:%H:%M}",
        Cycle.WORKING_WEEK: f" on {'weekends' if time.day_of_week >= 5 else 'weekdays'}{clock}",
        Cycle.WEEK: f" on {time:%A}s{clock}",
        Cycle.MONTH: f" on day {time.day} of the month{clock}",
        Cycle.YEAR: f" at this time of year ({time:%B})",
    }[cycle]


def _with_figures(signals: Signals, measures: pd.DataFrame, period: float) -> Signals:
    """What each row's oddest measure read, and was expected to. `period` is what the rows were counted by, or 0."""
    cells = np.arange(len(measures)), signals.details["column 0"].clip(min=0)
    expected = np.column_stack([signals.details[EXPECTED.of(name)] for name in measures])
    signals.details["actual"], signals.details["expected"] = measures.to_numpy(float)[cells], expected[cells]
    signals.details["period"] = np.full(len(measures), period)
    return signals


def _volume(rows: pd.DataFrame, history: pd.DataFrame, time: str, settings: SignalSettings) -> Signals:
    """Signals for the series of counts by local period, handed down to each period's rows."""
    seconds = local_seconds(stack([history[[time]], rows[[time]]])[time])
    span, most = np.nanmax(seconds) - np.nanmin(seconds), max(len(seconds) / ROWS_PER_PERIOD, PERIODS)
    period = next((size for size in (60, HOUR, DAY) if span / size <= most), DAY * np.ceil(span / most / DAY))
    first, is_timed = np.nanmin(seconds) // period, ~np.isnan(seconds)
    periods = np.nan_to_num(seconds // period - first).astype(np.intp)
    counts = np.bincount(periods, is_timed)
    frame = pd.DataFrame({"time": pd.to_datetime((first + np.arange(len(counts))) * period, unit="s"), "rows": counts})
    signals = describe_series(frame, frame.iloc[:0], _VOLUME, settings, None, np.empty(0, np.int64))
    signals = _with_figures(signals, frame[["rows"]], period)
    return signals.mapped(lambda values: values[periods[-len(rows) :]] * is_timed[-len(rows) :])
