"""Kinds of event that are rare for an entity, the more so when several fire on it together, as an attack's steps do.

It counts the hours in which a kind fired, never the rows, so a storm of copies is as rare as a single alert.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Scores, codes_of, count_equal, grouped_order, numbered, windows_around
from detection.clock import HOUR, Clock, whole_seconds
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals

CASCADE = SignalKind("rare events together", Picture.TIMELINE, is_finding=True)
RARE_EVENT = SignalKind("rare event", Picture.TIMELINE)

MOST_SHOWN = 10
TOLD_SHARE_OF_ROWS, TOLD_SHARE_OF_OCCASIONS = 0.01, 0.1
"""A kind is called rare for its entity only below both, since a storm makes every other kind rare among the rows."""


def cascade_signals(batch: Batch) -> Signals:
    """For timed events that are all labels. The category with the most values says what kind each is."""
    roles, clock, signals = batch.roles, batch.clock, Signals()
    if clock and clock.has_time_of_day and roles.categories and not roles.amount:
        kind = max(roles.categories, key=lambda name: batch.reference[name].nunique())
        for entity in roles.entities:
            signals.update(_cascades(batch, clock, entity, kind))
    return signals


def _cascades(batch: Batch, clock: Clock, entity: str, kind: str) -> Signals:
    tuned = tuning.entities
    entities, kinds = batch.timed_codes(entity), batch.codes(kind)
    pairs = entities * (kinds.max() + 1) + kinds
    # An occasion is one kind on one entity in one hour. They are numbered by entity and then by time.
    hours = clock.local // HOUR
    hours -= hours.min()
    occasion_of, firsts = _numbered_in_order(batch, pairs * (hours.max() + 1) + hours, entities)
    entities, kinds = entities[firsts], kinds[firsts]

    on_entity, anywhere = count_equal(pairs[firsts]), count_equal(kinds)
    # On an entity that is seldom seen at all, nothing is a departure.
    history = count_equal(entities)
    weights = (entities > 0) * (1 - on_entity / history) / on_entity / anywhere**tuned.kind_rarity_power
    weights *= history / (history + tuned.borrowed_rows)
    moments = entities * (clock.span + 2 * HOUR) + clock.seconds[firsts]
    company = np.log1p(_sum_of_others_within(moments, weights, HOUR))
    rarity = np.log1p(weights * len(firsts))
    strength = rarity * (1 + tuned.company_weight * company)

    cascade, rare = CASCADE.of(entity, kind), RARE_EVENT.of(entity, kind)
    features = {rare: batch.own_by(occasion_of, rarity), cascade: batch.own_by(occasion_of, company)}
    return Signals(features=features, views={cascade: batch.own_by(occasion_of, strength)})


def _numbered_in_order(batch: Batch, occasions: Codes, entities: Codes) -> tuple[Codes, Keys]:
    """The rows' occasions numbered by entity and then by when they begin, and the first row of each."""
    distinct, places = numbered(occasions)
    firsts = np.full(len(distinct), len(places))
    np.minimum.at(firsts, places.take(batch.by_time), np.arange(len(places)))
    rows = batch.by_time[np.sort(firsts)]
    rows = rows[grouped_order(entities[rows])]
    numbers = np.empty_like(rows)
    numbers[places[rows]] = np.arange(len(rows))
    return numbers.take(places), rows


def _sum_of_others_within(rising: Codes, weights: Scores, reach: int) -> Scores:
    so_far = np.r_[0, np.cumsum(weights)]
    starts, stops = windows_around(rising, reach)
    return (so_far[stops] - so_far[starts] - weights).clip(min=0)


def _explain_cascade(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    entity, kind = signal.about
    rows, time = facts.sharing(entity, kind), str(facts.roles.time)
    if rows is None or not facts.time:
        return
    hour, times, kinds = pd.Timedelta(hours=1), rows[time].array, codes_of(rows[kind])
    untimed = int(times.isna().sum())
    start = untimed + times[untimed:].searchsorted(facts.time - hour)
    stop = untimed + times[untimed:].searchsorted(facts.time + hour, side="right")
    earlier, own = kinds[untimed:start], kinds[np.argmax(rows.index == facts.key)]
    if not len(earlier):
        return

    seen = np.bincount(earlier, minlength=kinds.max() + 1)
    if seen[own] <= TOLD_SHARE_OF_ROWS * len(earlier):
        occasions = pd.unique(whole_seconds(rows[time].iloc[untimed:start]) // HOUR * len(seen) + earlier)
        if (occasions % len(seen) == own).mean() <= TOLD_SHARE_OF_OCCASIONS:
            named = facts.named(kind)
            had = f"had {named} in only {seen[own]:,} of" if seen[own] else f"never had {named} in"
            text = f"Until an hour before, {facts.named(entity)} {had} its {facts.glossary.rows(len(earlier))}"
            yield Reason(text, (kind, entity))

    near, firsts = np.unique(kinds[start:stop], return_index=True)
    others = rows.index[start + np.sort(firsts[(seen[near] == 0) & (near > 0) & (near != own)])]
    if len(others):
        first = facts.glossary.label(kind, rows[kind][others[0]], int(others[0]))
        more = f" and {len(others) - 1:,} more" if len(others) > 1 else ""
        text = f"Within an hour of this, {facts.named(entity)} had {first}{more} for the first time"
        yield Reason(text, (entity, time), related=tuple(others[:MOST_SHOWN].tolist()))


FAMILY = Family(cascade_signals, dict.fromkeys((CASCADE, RARE_EVENT), _explain_cascade))
