"""Signals for regular series."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from detection import tuning
from detection.arrays import THREADS, Keys, Scores
from detection.series.baseline import Baseline
from detection.series.deviations import Deviation, Deviations
from detection.series.extents import extents
from detection.series.findings import NO_COLUMN
from detection.series.measure import Measure
from detection.series.predictions import from_other_measures
from detection.series.seasons import Calendar
from detection.series.silence import missed_before, silence_size
from detection.series.tally import NOT_ODD, StrengthTally
from detection.series.timeline import Places, Timeline
from detection.series.views import SILENCE, VIEWS, View, ViewKind
from detection.signals.series.chosen import chosen_strengths
from detection.signals.settings import SignalSettings
from detection.signals.signal import Signal, SignalKind, Signals
from detection.tables.roles import Roles
from detection.threads import single_threaded_libraries

MEASURE = SignalKind("measure")
"""The part of a row's oddness that one measure brings."""
EXPECTED = SignalKind("expected")
"""A detail of events that are read as a series: a measure's level plus its season."""
PART_READINGS = 131_072
"""Series are judged apart, in parts. Larger ones take more memory, and smaller ones leave a core waiting."""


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
    # A chosen detector learns from all series together.
    count = 1 if settings.detectors or roles.scores else 1 + (len(rows) + len(history)) // PART_READINGS
    normal_rows = rows.iloc[:0] if normal is None else normal
    of_rows, of_history, of_normal = (_parts_of(frame, roles, count) for frame in (rows, history, normal_rows))

    def describe(part: int) -> tuple[Signals, Places]:
        positions = np.flatnonzero(of_rows == part)
        own_rows, own_normal = rows.iloc[positions], None if normal is None else normal[of_normal == part]
        timeline = Timeline.of(own_rows, history[of_history == part], roles, own_normal, confirmed)
        places, own_positions = timeline.locate(own_rows)
        return _describe(timeline, places, roles, settings), positions[own_positions]

    signals, parts = Signals(), np.unique(of_rows[rows[roles.time].notna()])
    with single_threaded_libraries(), ThreadPoolExecutor(THREADS) as threads:
        for part_signals, positions in threads.map(describe, parts):
            signals.fill(part_signals, positions, len(rows))
    return signals


def _parts_of(frame: pd.DataFrame, roles: Roles, count: int) -> NDArray[np.uint16]:
    """Each row's part, which follows from the names of its series alone."""
    if not (roles.series and roles.entities and len(frame)):
        return np.zeros(len(frame), np.uint16)
    return (pd.util.hash_pandas_object(frame[list(roles.entities)], index=False) % count).to_numpy(np.uint16)


def _describe(timeline: Timeline, places: Places, roles: Roles, settings: SignalSettings) -> Signals:
    measures = [Measure.of(timeline, timeline.frame[name].to_numpy(), may_count=roles.series) for name in roles.numbers]
    chosen, notes = chosen_strengths(timeline, measures, roles, settings)
    detectors = [signal.kind.name for signal in chosen if signal.kind.name in settings.detectors]
    tally = StrengthTally(timeline, places, len(measures))
    # Beside chosen detectors, a view only gives the reasons.
    views = [View(ViewKind.SEASON)] if detectors else VIEWS
    signals = _tally_measures(tally, timeline, measures, roles, views, places)
    signals.notes = notes
    if SILENCE in views:
        signals.details.update(_tally_silence(tally, timeline, places).items())
    totals = tally.strengths / np.sqrt(len(measures))
    blurs = np.full(len(timeline), NOT_ODD)
    if not (detectors or (chosen and settings.outside_score_only)):
        signals.views, blurs = {view_signal(view): strengths for view, strengths in tally.by_view.items()}, tally.blurs
    for signal, strengths in chosen.items():
        signals.views[signal] = strengths[places]
        blurs[strengths > tuning.episodes.odd_above] = 0
    signals.details.update((tally.findings.as_details() | _episode_details(timeline, blurs, totals, places)).items())
    return signals


def _tally_measures(
    tally: StrengthTally,
    timeline: Timeline,
    measures: list[Measure],
    roles: Roles,
    views: Sequence[View],
    places: Places,
) -> Signals:
    calendar, signals = Calendar(timeline), Signals()
    implied = from_other_measures(timeline, np.array([measure.values for measure in measures]))

    def look_at(column: int) -> tuple[list[tuple[View, Deviation]], Baseline]:
        deviations = Deviations(calendar, measures[column], implied[column] if len(measures) > 1 else None)
        return [(view, deviation) for view in views if (deviation := deviations.under(view))], deviations.baseline

    # The next measure is looked at while this one is counted. Running further ahead would only take memory.
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(look_at, 0)
        for column, (name, measure) in enumerate(zip(roles.numbers, measures, strict=True)):
            seen, baseline = coming.result()
            if column + 1 < len(measures):
                coming = thread.submit(look_at, column + 1)
            strengths = tally.add(column, seen, cycle=baseline.cycle, is_counter=measure.is_counter)
            signals.features[MEASURE.of(name)] = strengths
            if not roles.series:
                signals.details[EXPECTED.of(name)] = measure.in_units(baseline.expected, timeline.series)[places]
    return signals


def _tally_silence(tally: StrengthTally, timeline: Timeline, places: Places) -> dict[str, np.ndarray]:
    """A gap shows on the reading that ends it."""
    missed = missed_before(timeline)
    deviation = Deviation(silence_size(missed, timeline.steps[timeline.series]), floor=1, is_learned=False)
    tally.add(NO_COLUMN, [(SILENCE, deviation)])
    return {"missed": missed[places], "usual silence": tally.usual_peaks(deviation)[places]}


def _episode_details(timeline: Timeline, blurs: np.ndarray, strengths: Scores, places: Places) -> dict[str, np.ndarray]:
    series = timeline.series[places]
    return {
        name: seconds[places] for name, seconds in extents(timeline, blurs != NOT_ODD, blurs, strengths).items()
    } | {
        "gap": timeline.gaps[places],
        "blur": blurs[places],
        "step": timeline.steps[series].astype(np.float32),
        "block": timeline.block_lengths[series].astype(np.int8),
    }
