"""When a row came on the local clock, and whether that is an odd hour for its entity."""

from collections.abc import Iterator

import numpy as np

from detection import tuning
from detection.arrays import numbered
from detection.clock import DAY
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals

CLOCK = SignalKind("clock")
ODD_HOUR = SignalKind("odd hour", Picture.TIMELINE)

PARTS_OF_A_DAY = 12
NEAR_HOURS, SELDOM_SHARE = 2, 0.1
"""An hour is odd for an entity if no more than this share of its rows lies within so many hours of it."""
QUIET_SHARE, FEWEST_SAMPLED = 0.01, 200
"""An hour or a weekday is quiet if it has less than this share of so many rows or more."""


def hour_signals(batch: Batch) -> Signals:
    clock, signals = batch.clock, Signals()
    if not clock:
        return signals
    signals.features[CLOCK.of("hour")] = batch.own(clock.hours)
    signals.features[CLOCK.of("weekday")] = batch.own(clock.weekdays)
    if clock.span > 2 * DAY and clock.has_time_of_day:
        for entity in batch.roles.entities:
            signals.update(_odd_hours(batch.narrowed(entity), entity))
    return signals


def _odd_hours(batch: Batch, entity: str) -> Signals:
    """An entity's rows within one part of one day are one occasion, so that a burst does not make its hour usual."""
    assert batch.clock
    parts = batch.clock.local // (DAY // PARTS_OF_A_DAY)
    parts -= parts.min() // PARTS_OF_A_DAY * PARTS_OF_A_DAY
    bits = int(parts.max()).bit_length()
    # The rows of one occasion differ only in whether they are counted as usual.
    cases, of_row = numbered((batch.timed_codes(entity) << bits | parts) << 1 | batch.is_usual)
    codes, is_counted = cases >> (bits + 1), (cases & 1).astype(bool)
    parts_of_day = (cases >> 1 & 2**bits - 1) % PARTS_OF_A_DAY
    cells = codes * PARTS_OF_A_DAY + parts_of_day
    by_cell = np.bincount(cells[is_counted], minlength=(codes.max() + 1) * PARTS_OF_A_DAY)
    counts = by_cell.astype(np.float32).reshape(-1, PARTS_OF_A_DAY)

    near = counts + np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)
    overall_shares = (near.sum(axis=0) + 1) / (counts.sum() + 4)
    others = np.maximum(counts.sum(axis=1)[codes] - is_counted, 0)
    at_this_hour = np.maximum(near.ravel()[cells] - is_counted, 0)
    borrowed = tuning.entities.borrowed_rows
    share = (at_this_hour + borrowed * overall_shares[parts_of_day]) / (others + borrowed)
    rarity, signal = -np.log(share) * (codes > 0), ODD_HOUR.of(entity)
    return Signals(features={signal: batch.own_by(of_row, rarity)}, views={signal: batch.view_by(of_row, rarity)})


def _explain_clock(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    """A time of day or a weekday at which hardly anything happens."""
    time = str(facts.roles.time)
    times = facts.background.reference[time].dropna()
    if not facts.time or len(times) < FEWEST_SAMPLED:
        return
    if signal == CLOCK.of("hour"):
        when, is_alike = (
            f"at {facts.glossary.time_of_day(facts.time)}, in an hour of the day",
            times.dt.hour == facts.time.hour,
        )
    else:
        when, is_alike = f"on a {facts.time:%A}, a day of the week", times.dt.day_of_week == facts.time.weekday()
    if is_alike.mean() < QUIET_SHARE:
        yield Reason(f"It came {when} that has under {QUIET_SHARE:.0%} of the rows", (time,))


def _explain_odd_hour(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [entity] = signal.about
    rows, time = facts.sharing(entity), str(facts.roles.time)
    if rows is not None and facts.time:
        times = rows[time].dropna()
        times = times[times.dt.date != facts.time.date()]
        minutes = (times.dt.hour - facts.time.hour) * 60 + times.dt.minute - facts.time.minute
        near = int((np.minimum(minutes % 1440, -minutes % 1440) <= NEAR_HOURS * 60).sum())
        if len(times) >= 3 and near <= SELDOM_SHARE * len(times):
            text = (
                f"It came at {facts.glossary.time_of_day(facts.time)}. On other days {facts.named(entity)} has "
                f"{facts.glossary.rows(len(times))}, and {f'only {near:,}' if near else 'none'} "
                f"within {NEAR_HOURS} hours of that time"
            )
            yield Reason(text, (time, entity))
            return
    yield from _explain_clock(facts, CLOCK.of("hour"))


FAMILY = Family(hour_signals, {CLOCK: _explain_clock, ODD_HOUR: _explain_odd_hour})
