"""A kind of line that suddenly comes far more often than it does. Misses a flood that lasts the whole log."""

from collections.abc import Iterator

import numpy as np

from detection import tuning
from detection.arrays import Codes, Mask, windows_around
from detection.clock import Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.text.actors import Actor, named
from detection.signals.text.runs import Runs, surprise_of_runs, within
from detection.signals.text.wording import quote, text_of

FLOOD = SignalKind("flood", Picture.TEXT, is_finding=True)
SECONDS = SignalKind("seconds of flood")
ELSEWHERE = SignalKind("lines outside flood")
LED_BY = SignalKind("flood's actor")


def flood_signals(
    batch: Batch, clock: Clock, column: str, kinds: Codes, actors: list[Actor], is_free: Mask
) -> tuple[Signals, np.ndarray]:
    """Also each known row's flood, or 0. An actor's share of a flood is a flood of its own."""
    known, signal = len(batch.known), FLOOD.of(column)
    is_flooding = _is_flooding(batch, clock, kinds) & is_free
    signals, run_ids = Signals(), np.zeros(known, np.float32)
    sizes, seconds, surprises = (np.zeros(known, np.float32) for _ in range(3))
    leaders = sorted(actors, key=lambda actor: actor.members is not None)
    floods = Runs.of(batch, clock, kinds, is_flooding)
    flood_sizes = floods.spread(floods.sizes, known)
    for actor in (*leaders, None) if is_flooding.any() else ():
        who = np.ones(known, np.int64) if actor is None else actor.codes
        among = is_flooding & (who > 0) & (run_ids == 0)
        codes = np.zeros(known, np.int64)
        codes[among] = np.unique((kinds * (who.max() + 1) + who)[among], return_inverse=True)[1]
        runs = Runs.of(batch, clock, codes, among)
        is_run = runs.sizes >= tuning.runs.flood_lines
        if actor:
            # Among many who each do a little, none leads.
            is_run &= 5 * runs.sizes >= flood_sizes[runs.rows[runs.starts]]
            signals.details[LED_BY.of(*actor.about)] = batch.own(runs.spread(is_run, known))
        runs = runs.only(is_run)
        run_ids += runs.spread(runs.ids(batch, FLOOD), known)
        sizes += runs.spread(runs.sizes, known)
        seconds += runs.spread(runs.durations, known)
        surprises += runs.spread(surprise_of_runs(runs.sizes), known)
    signals.features[signal] = np.log1p(batch.own(sizes))
    signals.views[signal] = batch.own(np.maximum(surprises - 2, 0))
    signals.details[SECONDS.of(column)] = batch.own(seconds)
    signals.details[ELSEWHERE.of(column)] = batch.own_by(kinds, np.bincount(kinds)) - batch.own(sizes)
    signals.batch_details[signal] = float(clock.span)
    return signals, run_ids


def _is_flooding(batch: Batch, clock: Clock, kinds: Codes) -> Mask:
    """Against the kind's own pace, and against its share of the other lines, which follow the working day."""
    reach, is_flooding = tuning.runs.pause_seconds // 2, np.zeros(len(kinds), bool)
    timed = batch.by_time[clock.is_timed[batch.by_time]]
    totals = np.bincount(kinds[timed], minlength=kinds.max() + 1)
    rows = batch.in_order(kinds, clock.is_timed & (totals >= tuning.runs.flood_lines)[kinds])
    if clock.span < 8 * reach:
        reach = max(clock.span // 20, 1)  # A busy server writes a whole file in minutes.
    near = _count_near(kinds[rows] * (clock.span + 4 * reach) + clock.seconds[rows], reach)
    lines_near = np.empty(len(kinds), np.int64)
    lines_near[timed] = _count_near(clock.seconds[timed], reach)

    alike = totals[kinds[rows]]
    far = alike - near + 1
    others_near = lines_near[rows] - near
    others_far = len(timed) - alike - others_near
    share_by_time = 2 * reach / max(clock.span - 2 * reach, 1)
    share_by_traffic = others_near / (others_far + 1)
    expected = far * np.maximum(share_by_time, share_by_traffic)
    is_flooding[rows] = (near >= tuning.runs.flood_lines) & (near >= tuning.runs.flood_ratio * expected)
    return is_flooding


def _count_near(axis: Codes, reach: int) -> Codes:
    starts, stops = windows_around(axis, reach)
    return stops - starts


def explain_flood(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [column] = signal.about
    if not (lines := round(float(np.expm1(facts.features[signal])))):
        return
    leaders = [key.about for key, leads in facts.details.items() if getattr(key, "kind", None) == LED_BY and leads > 0]
    actor = f" from {named(facts, leaders[0])}" if leaders else ""
    elsewhere = facts.details[ELSEWHERE.of(column)]
    usual = f"{elsewhere:,.0f} others" if elsewhere != 1 else "one other"
    example = quote(facts, signal, text_of(facts, signal))
    flood = f"{lines:,} lines like {example}{actor} {within(facts.details[SECONDS.of(column)])}"
    rest = f"against {usual if elsewhere else 'no others'} {within(facts.batch_details[signal])}"
    yield Reason(f"{flood}, {rest}", (column, *(leaders[0][:1] if leaders else ())))
