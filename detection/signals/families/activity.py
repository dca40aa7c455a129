"""How much each entity does, and how fast. Misses an actor who spreads over many entities."""

from collections.abc import Iterator

import numpy as np

from detection.arrays import Keys, Scores
from detection.clock import DAY, HOUR, MINUTE, Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.wording import counted, number

ACTIVITY = SignalKind("activity", Picture.TIMELINE)
PAUSE = SignalKind("pause", Picture.TIMELINE)
BURST = SignalKind("burst", Picture.TIMELINE, is_collective=True)

WINDOWS = {"a minute": MINUTE, "an hour": HOUR, "a day": DAY}
"""A burst is counted within so long before and after a row."""


def activity_signals(batch: Batch) -> Signals:
    signals = Signals()
    for entity in batch.roles.entities:
        codes = batch.codes(entity)
        rows = np.where(codes > 0, np.bincount(codes)[codes], 1)
        signals.features[ACTIVITY.of(entity)] = np.log(batch.own(rows))
        signals.norms[ACTIVITY.of(entity)] = float(np.sort(rows[batch.sample])[len(batch.sample) // 2])
        if batch.clock:
            signals.update(_bursts(batch, batch.clock, entity))
    return signals


def _bursts(batch: Batch, clock: Clock, entity: str) -> Signals:
    codes, order = batch.timeline_of(entity)
    sorted_codes = codes[order]
    is_named = sorted_codes > 0
    # One axis on which the entities follow each other, too far apart to share a window.
    axis = sorted_codes * (clock.span + 2 * DAY) + clock.seconds[order]
    unsorted = np.empty_like(order)
    unsorted[order] = np.arange(len(order))

    pauses = np.diff(axis, prepend=-DAY - clock.span).clip(max=min(clock.span, 7 * DAY))
    is_first = np.diff(sorted_codes, prepend=-1) > 0
    pauses[is_first | ~is_named] = pauses.max()
    signals = Signals(features={PAUSE.of(entity): np.log(pauses[unsorted[-batch.size :]] + 1, dtype=np.float32)})

    other_rows = (np.bincount(codes) - 1).astype(np.float32)[codes]
    for window, seconds in WINDOWS.items():
        burst = BURST.of(entity, window)
        near = (_others_within(axis, seconds) * is_named).astype(np.float32)[unsorted]
        signals.features[burst] = np.log(batch.own(near) + 1)
        if clock.span > 4 * seconds:
            expected = (other_rows - near + 1) * np.float32(2 * seconds / (clock.span - 2 * seconds))
            signals.views[burst] = batch.view(_poisson_excess(near, expected))
            signals.details[burst] = batch.own(expected)
    return signals


def _others_within(axis: Keys, reach: int) -> Keys:
    firsts = np.searchsorted(axis, axis - reach)
    ends = np.cumsum(np.bincount(firsts, minlength=len(axis)))
    return ends - firsts - 1


def _poisson_excess(seen: Scores, expected: Scores) -> Scores:
    """How far a count is above its expectation, as about minus the log of its chance."""
    seen = np.maximum(seen, expected)
    return np.maximum(seen * np.log(seen / expected) - seen + expected, 0)


def explain_activity(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [entity] = signal.about
    if not facts.is_blank(entity):
        rows = round(float(np.exp(facts.features[ACTIVITY.of(entity)])))
        usual = facts.norms[ACTIVITY.of(entity)]
        text = f"{facts.named(entity)} has {counted(rows, 'row')} ({number(usual)} is typical)"
        yield Reason(text, (entity,), rows, usual)


def _explain_burst(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    entity, window = signal.about
    if facts.is_blank(entity):
        return
    near = round(float(np.expm1(facts.features[signal])))
    expected = float(facts.details.get(signal, np.nan))
    text = f"{facts.named(entity)} has {counted(near, 'other row')} within {window} of this one"
    if np.isnan(expected):
        yield Reason(text, (entity,), near)
    else:
        usual = f"about {expected:,.0f}" if expected >= 0.5 else "none"
        yield Reason(f"{text} (its usual pace gives {usual})", (entity,), near, round(expected, 1))


def _explain_pause(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    return _explain_burst(facts, BURST.of(*signal.about, "a day"))


FAMILY = Family(activity_signals, {ACTIVITY: explain_activity, BURST: _explain_burst, PAUSE: _explain_pause})
