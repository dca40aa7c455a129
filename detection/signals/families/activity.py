"""How much each entity does, and how fast. Misses an actor who spreads over many entities."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection.arrays import Scores, windows_around
from detection.clock import DAY, HOUR, MINUTE, Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.families.partners import SHARED
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.summaries import summarise_rows

ACTIVITY = SignalKind("activity", Picture.TIMELINE)
PAUSE = SignalKind("pause", Picture.TIMELINE)
BURST = SignalKind("burst", Picture.TIMELINE, is_collective=True)

WINDOWS = {"a minute": MINUTE, "an hour": HOUR, "a day": DAY}
"""A burst is counted within so long before and after a row."""
LEAST_BURST = 2.0
"""With less surprise than this, rows that come close together are the entity's usual pace."""


def activity_signals(batch: Batch) -> Signals:
    signals = Signals()
    for entity in batch.roles.entities:
        codes = batch.codes(entity)
        rows = np.bincount(codes).astype(np.float32).clip(min=1)
        rows[0] = 1
        signals.features[ACTIVITY.of(entity)] = batch.own_by(codes, np.log(rows))
        signals.batch_details[ACTIVITY.of(entity)] = float(np.sort(rows[codes[batch.sample]])[len(batch.sample) // 2])
        narrowed = batch.narrowed(entity)
        if narrowed.clock:
            signals.update(_bursts(narrowed, narrowed.clock, entity))
    return signals


def _bursts(batch: Batch, clock: Clock, entity: str) -> Signals:
    codes = batch.timed_codes(entity)
    order = batch.in_order(codes, codes > 0)
    sorted_codes = codes.take(order)
    # One axis on which the entities follow each other, too far apart to share a window.
    axis = sorted_codes * (clock.span + 2 * DAY) + clock.seconds.take(order)

    def unsorted(values: np.ndarray, for_nobody: float) -> Scores:
        by_row = np.full(len(codes), for_nobody, np.float32)
        by_row[order] = values
        return by_row

    longest, is_first = min(clock.span, 7 * DAY), np.diff(sorted_codes, prepend=0) > 0
    pauses = np.where(is_first, longest, np.diff(axis, prepend=0).clip(max=longest))
    signals = Signals(features={PAUSE.of(entity): np.log(batch.own(unsorted(pauses, longest)) + 1)})

    other_rows = (np.bincount(codes) - 1).astype(np.float32)[codes]
    for window, seconds in WINDOWS.items():
        if seconds < DAY and not clock.has_time_of_day:
            continue
        burst = BURST.of(entity, window)
        starts, stops = windows_around(axis, seconds)
        near = unsorted(stops - starts - 1, 0)
        signals.features[burst] = np.log(batch.own(near) + 1)
        if clock.span > 4 * seconds:
            expected = (other_rows - near + 1) * np.float32(2 * seconds / (clock.span - 2 * seconds))
            excess = _poisson_excess(near, expected)
            # Where hardly any row has company, the sample's scale would make a chance pair look like a storm.
            signals.views[burst] = np.minimum(batch.view(excess), batch.own(excess) + LEAST_BURST)
    return signals


def _poisson_excess(seen: Scores, expected: Scores) -> Scores:
    """How far a count is above its expectation, as about minus the log of its chance."""
    seen = np.maximum(seen, expected)
    return np.maximum(seen * np.log(seen / expected) - seen + expected, 0)


def _explain_activity(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [entity] = signal.about
    rows = facts.sharing(entity)
    if rows is not None and len(rows) > 2 * facts.batch_details[signal]:
        yield summarise_rows(facts, entity, rows)


def _explain_burst(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    entity, window = signal.about
    if facts.is_blank(entity) or not facts.time or not facts.views.get(signal, np.inf) >= LEAST_BURST:
        return
    rows = facts.sharing(entity)
    if rows is None:
        near = facts.glossary.rows(round(float(np.expm1(facts.features[signal]))), "other")
        yield Reason(f"{facts.named(entity)} has {near} within {window} of this one", (entity,))
        return
    burst = rows[(rows[facts.roles.time] - facts.time).abs() <= pd.Timedelta(seconds=WINDOWS[window])]
    if len(burst) > 1:
        others = len(rows) - len(burst)
        aside = f"it has {others:,} at other times" if others else "it has no others"
        yield summarise_rows(facts, entity, burst, *_oddest_partner(facts, entity, burst), aside=aside)


def _oddest_partner(facts: RowFacts, entity: str, burst: pd.DataFrame) -> tuple[str, float]:
    """A column with oddly many values within the burst, if there is one, and how many an entity typically has."""
    shared = [SHARED.of(entity, other) for other in facts.roles.entities if other != entity]
    for signal in sorted(filter(facts.has, shared), key=lambda signal: -facts.views.get(signal, 0)):
        partner, typical = signal.about[1], facts.batch_details[signal]
        if burst[partner].nunique() > 2 * typical:
            return partner, typical
    return "", 0


def _explain_pause(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    bursts = [BURST.of(*signal.about, window) for window in WINDOWS]
    strongest = max(filter(facts.has, bursts), key=lambda burst: facts.views.get(burst, 0))
    return _explain_burst(facts, strongest)


FAMILY = Family(activity_signals, {ACTIVITY: _explain_activity, BURST: _explain_burst, PAUSE: _explain_pause})
