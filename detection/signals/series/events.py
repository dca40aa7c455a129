"""The timed detectors on events, which keep to no step: they judge each value in its place, and the volume of rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.clock import DAY, HOUR
from detection.detectors.base import NotApplicable
from detection.reasons import Reason
from detection.series.findings import FIELDS, Finding
from detection.series.timeline import seconds_of
from detection.signals.series.chosen import surprise_of
from detection.signals.series.describe import describe_series
from detection.signals.series.reasons import duration, tell
from detection.signals.settings import SignalSettings
from detection.signals.signal import SignalKind, Signals
from detection.stacking import stack
from detection.tables.roles import Roles

ROWS_PER_PERIOD, PERIODS = 10, 2_000
"""Rows are counted by the minute, hour or day: the finest that holds this many each, or makes this few periods."""
_TOLD = ("period", "step", *(f"{field} 0" for field in FIELDS))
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
        values.details["period"] = np.zeros(len(rows))
        parts.append(values)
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


def timed_reason(name: str, row: pd.Series, details: pd.Series, roles: Roles) -> Reason:
    """Why the detector `name` finds the row odd."""
    own = pd.Series({field: details[SignalKind(name).of(field)] for field in _TOLD})
    findings = Finding.all_in(own)
    if not findings:
        return Reason("Its time and volume are as usual", (str(roles.time),))
    if not own["period"]:
        return tell(findings[0], row, own["step"], roles)
    counts = Roles(roles.time, measures=(f"The number of rows per {duration(own['period']).removeprefix('1 ')}",))
    period = pd.Series(
        {roles.time: row[roles.time].tz_localize(None).floor(pd.Timedelta(seconds=min(own["period"], DAY)))}
    )
    return replace(tell(findings[0], period, own["step"], counts), columns=(str(roles.time),))


def _volume(rows: pd.DataFrame, history: pd.DataFrame, time: str, settings: SignalSettings) -> Signals:
    """Signals for the series of counts by local period, handed down to each period's rows."""
    seconds = seconds_of(stack([history[[time]], rows[[time]]])[time].dt.tz_localize(None))
    span, most = np.nanmax(seconds) - np.nanmin(seconds), max(len(seconds) / ROWS_PER_PERIOD, PERIODS)
    period = next((size for size in (60, HOUR, DAY) if span / size <= most), DAY * np.ceil(span / most / DAY))
    first, is_timed = np.nanmin(seconds) // period, ~np.isnan(seconds)
    periods = np.nan_to_num(seconds // period - first).astype(np.intp)
    counts = np.bincount(periods, is_timed)
    frame = pd.DataFrame({"time": pd.to_datetime((first + np.arange(len(counts))) * period, unit="s"), "rows": counts})
    signals = describe_series(frame, frame.iloc[:0], _VOLUME, settings, None, np.empty(0, np.int64))
    signals.details["period"] = np.full(len(frame), period)
    return signals.mapped(lambda values: values[periods[-len(rows) :]] * is_timed[-len(rows) :])
