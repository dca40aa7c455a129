"""Signals for regular series."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from detection import tuning
from detection.arrays import Keys
from detection.series.deviations import Context, Deviation, Deviations
from detection.series.extents import extents
from detection.series.findings import NO_COLUMN
from detection.series.measure import Measure
from detection.series.predictions import from_other_measures
from detection.series.silence import silence
from detection.series.tally import NOT_ODD, StrengthTally
from detection.series.timeline import Places, Timeline
from detection.series.views import VIEWS, View, ViewKind
from detection.signals.series.chosen import chosen_strengths
from detection.signals.settings import SignalSettings
from detection.signals.signal import Signal, SignalKind, Signals
from detection.tables.roles import Roles

MEASURE = SignalKind("measure")
"""The part of a row's oddness that one measure brings."""


def view_signal(view: View) -> Signal:
    return SignalKind(view.kind.value).of(str(view.width))


def describe_series(
    rows: pd.DataFrame,
    history: pd.DataFrame,
    roles: Roles,
    settings: SignalSettings,
    normal: pd.DataFrame | None,
    confirmed: Keys,
) -> Signals:
    """A row's oddness is the sum of its views. Its features are the same oddness, split by measure."""
    if rows[roles.time].isna().all():
        return Signals()
    timeline = Timeline.of(rows, history, roles, normal, confirmed)
    places, positions = timeline.locate(rows)
    context = Context(timeline, len(roles.numbers))
    measures = [Measure.of(timeline, timeline.frame[name].to_numpy()) for name in roles.numbers]
    chosen, notes = chosen_strengths(context, measures, roles, settings)
    detectors = [name for name in chosen if name in settings.detectors]
    tally = StrengthTally(timeline, places, len(measures))
    signals = Signals(features=_tally_measures(tally, context, measures, roles, _views_for(detectors)), notes=notes)
    blurs = np.full(len(timeline), NOT_ODD)
    if not (detectors or (chosen and settings.outside_score_only)):
        signals.views, blurs = {view_signal(view): strengths for view, strengths in tally.by_view.items()}, tally.blurs
    for name, strengths in chosen.items():
        signals.views[SignalKind(name).of()] = strengths[places]
        blurs[strengths > tuning.episodes.odd_above] = 0
    signals.details.update((tally.findings.as_details() | _episode_details(timeline, blurs, places)).items())
    return _in_row_order(signals, positions, len(rows))


def _views_for(detectors: list[str]) -> Sequence[View]:
    """Beside chosen detectors views only give the reasons: a window's shape, or the reading against its baseline."""
    shapes = [view for view in VIEWS if view.kind is ViewKind.SHAPE and "window" in detectors]
    return shapes + [View(ViewKind.SEASON)] * any(name != "window" for name in detectors) or VIEWS


def _tally_measures(
    tally: StrengthTally, context: Context, measures: list[Measure], roles: Roles, views: Sequence[View]
) -> dict[Signal, np.ndarray]:
    timeline, features = context.timeline, {}
    implied = from_other_measures(timeline, np.array([measure.values for measure in measures]))

    def look_at(column: int) -> tuple[list[tuple[View, Deviation]], dict[str, np.ndarray]]:
        measure = measures[column]
        deviations = Deviations(context, measure, implied[column] if len(measures) > 1 else None)
        seen = [(view, deviation) for view in views if (deviation := deviations.under(view))]
        return seen, {"cycle": deviations.baseline.cycle, "record": measure.records(timeline), "least": measure.least()}

    # The next measure is looked at while this one is counted. Running further ahead would only take memory.
    with threadpool_limits(1), ThreadPoolExecutor(1) as thread:
        coming = thread.submit(look_at, 0)
        for column, name in enumerate(roles.numbers):
            seen, details = coming.result()
            if column + 1 < len(measures):
                coming = thread.submit(look_at, column + 1)
            features[MEASURE.of(name)] = tally.add(column, seen, **details)
    for view in views:
        if view.kind is ViewKind.SILENCE:
            tally.add(NO_COLUMN, [(view, silence(timeline))])
    return features


def _episode_details(timeline: Timeline, blurs: np.ndarray, places: Places) -> dict[str, np.ndarray]:
    series = timeline.series[places]
    return {name: seconds[places] for name, seconds in extents(timeline, blurs != NOT_ODD).items()} | {
        "blur": blurs[places],
        "step": timeline.steps[series].astype(np.float32),
        "block": timeline.block_lengths[series].astype(np.int8),
    }


def _in_row_order(signals: Signals, positions: Places, rows: int) -> Signals:
    """A row without a time has no place in its series, and gets zeros."""

    def spread(values: np.ndarray) -> np.ndarray:
        in_order = np.zeros(rows, values.dtype)
        in_order[positions] = values
        return in_order

    return signals.mapped(spread)
