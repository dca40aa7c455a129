"""When a row came on the local clock, and whether that is an odd hour for its entity."""

from collections.abc import Iterator

import numpy as np

from detection import tuning
from detection.clock import DAY, Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.wording import counted

CLOCK = SignalKind("clock")
ODD_HOUR = SignalKind("odd hour", Picture.TIMELINE)
OCCASIONS = SignalKind("occasions")

PARTS_OF_A_DAY = 12


def hour_signals(batch: Batch) -> Signals:
    clock, signals = batch.clock, Signals()
    if not clock:
        return signals
    signals.features[CLOCK.of("hour")] = batch.own(clock.hours)
    signals.features[CLOCK.of("weekday")] = batch.own(clock.weekdays)
    if clock.span > 2 * DAY:
        for entity in batch.roles.entities:
            signals.update(_odd_hours(batch, clock, entity))
    return signals


def _odd_hours(batch: Batch, clock: Clock, entity: str) -> Signals:
    """An entity's rows within one part of one day are one occasion, so that a burst does not make its hour usual."""
    codes, order = batch.timeline_of(entity)
    parts = clock.local // (DAY // PARTS_OF_A_DAY)
    cells = codes * PARTS_OF_A_DAY + parts % PARTS_OF_A_DAY
    usual = order[batch.is_usual[order]]
    begins_occasion = (np.diff(parts[usual], prepend=0) != 0) | (np.diff(codes[usual], prepend=-1) != 0)
    by_cell = np.bincount(cells[usual[begins_occasion]], minlength=(codes.max() + 1) * PARTS_OF_A_DAY)
    counts = by_cell.astype(np.float32).reshape(-1, PARTS_OF_A_DAY)

    near = counts + np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)
    overall_shares = (near.sum(axis=0) + 1) / (counts.sum() + 4)
    others = np.maximum(counts.sum(axis=1)[codes] - batch.is_usual, 0)
    at_this_hour = np.maximum(near.ravel()[cells] - batch.is_usual, 0)
    borrowed = tuning.entities.borrowed_rows
    share = (at_this_hour + borrowed * overall_shares[cells % PARTS_OF_A_DAY]) / (others + borrowed)
    rarity = -np.log(share) * (codes > 0)
    signal = ODD_HOUR.of(entity)
    return Signals(
        features={signal: batch.own(rarity)},
        views={signal: batch.view(rarity)},
        details={signal: batch.own(at_this_hour), OCCASIONS.of(entity): batch.own(others)},
    )


def _explain_clock(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    pattern = "at %H:%M" if signal == CLOCK.of("hour") else "on a %A"
    yield Reason(f"It came {facts.clock(pattern)}", (str(facts.roles.time),))


def _explain_odd_hour(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [entity] = signal.about
    near, others = facts.details[signal], facts.details[OCCASIONS.of(entity)]
    if facts.is_blank(entity) or not others:
        yield from _explain_clock(facts, CLOCK.of("hour"))
        return
    text = f"It came at {facts.clock('%H:%M')}, and {facts.named(entity)} was active near that hour on {near:,.0f}"
    yield Reason(f"{text} of {counted(others, 'other occasion')}", (str(facts.roles.time), entity))


FAMILY = Family(hour_signals, {CLOCK: _explain_clock, ODD_HOUR: _explain_odd_hour})
