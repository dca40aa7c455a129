"""An actor that fails again and again, and one that then gets in. Misses attempts spread over days or networks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Mask, Scores
from detection.clock import Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.text.actors import Actor, named
from detection.signals.text.attempts import Attempts
from detection.signals.text.runs import Runs, in_order, surprise_of_runs, within

FAILURES = SignalKind("run of failures", Picture.TIMELINE, is_finding=True)
BREAKTHROUGH = SignalKind("success after failures", Picture.TIMELINE, is_finding=True)
SECONDS = SignalKind("seconds of failures")
SIGN_INS = SignalKind("failed sign-ins")
MEMBERS = SignalKind("failing addresses")
ECHOES = SignalKind("failures in several wordings")

FEWEST_MEMBERS = 3
"""A subnet leads a run when so many of its addresses take part, and none of them does half."""
BREAKTHROUGH_LEAD = 6.0
"""Getting in is graver than any number of failures."""


def failure_signals(batch: Batch, clock: Clock, actors: list[Actor], attempts: Attempts) -> tuple[Signals, np.ndarray]:
    """Also each known row's run, or 0. A row belongs to the first actor that has a run with it."""
    signals, run_ids = Signals(), np.zeros(len(batch.known), np.float32)
    for actor in actors:
        runs = _runs_of_failures(batch, clock, actor, attempts, is_free=run_ids == 0)
        run_ids += runs.spread(runs.ids(batch, FAILURES), len(run_ids))
        signals.update(_describe(runs, batch, actor, attempts))
    return signals, run_ids


def _runs_of_failures(batch: Batch, clock: Clock, actor: Actor, attempts: Attempts, is_free: Mask) -> Runs:
    runs = Runs.of(batch, clock, actor.codes, attempts.failed & (actor.codes > 0) & is_free)
    runs = runs.only(runs.sizes >= tuning.runs.fewest_failures)
    tries = runs.sizes + _successes_during(runs, batch, clock, actor.codes, attempts.accepted)
    runs = runs.only(runs.sizes >= tuning.runs.failing_share * tries)
    if actor.members is None:
        return runs
    members, busiest = runs.variety(actor.members)
    return runs.only((members >= FEWEST_MEMBERS) & (2 * busiest < runs.sizes))


def _successes_during(runs: Runs, batch: Batch, clock: Clock, codes: Codes, accepted: Mask) -> Codes:
    rows = in_order(batch, codes, accepted & clock.is_timed)
    axis = codes[rows] * (clock.span + 1) + clock.seconds[rows]
    base = codes[runs.rows[runs.starts]] * (clock.span + 1)
    before_start = np.searchsorted(axis, base + runs.seconds[runs.starts])
    return np.searchsorted(axis, base + runs.seconds[runs.ends]) - before_start


def _describe(runs: Runs, batch: Batch, actor: Actor, attempts: Attempts) -> Signals:
    def own(values: np.ndarray) -> Scores:
        return batch.own(runs.spread(values, len(batch.known)))

    wordings, _ = runs.variety(attempts.wordings)
    signal = FAILURES.of(*actor.about)
    signals = Signals(
        features={signal: own(np.log1p(runs.sizes))},
        views={signal: own(surprise_of_runs(runs.sizes))},
        details={
            SECONDS.of(*actor.about): own(runs.durations),
            SIGN_INS.of(*actor.about): own(runs.total(attempts.is_sign_in & attempts.refused) == runs.sizes),
            ECHOES.of(*actor.about): own(wordings > 1),
        },
    )
    if actor.members is not None:
        members, _ = runs.variety(actor.members)
        signals.details[MEMBERS.of(*actor.about)] = own(members)
    return signals


def breakthrough_signals(batch: Batch, clock: Clock, actor: Actor, attempts: Attempts, targets: Codes) -> Signals:
    """`targets` tells what was asked for, since a page that loads says nothing of a password that was refused."""
    codes = pd.factorize(actor.codes * (targets.max() + 1) + targets)[0] if targets.any() else actor.codes
    runs = Runs.of(batch, clock, codes, (attempts.refused | attempts.accepted) & (actor.codes > 0))
    runs = runs.only(runs.sizes > tuning.runs.failures_before_success)
    runs = runs.with_ties_last(batch.known[batch.roles.time], attempts.accepted)
    firsts, successes = _streaks_before_success(runs, attempts.accepted[runs.rows])
    streaks, lasts = successes - firsts, successes - 1
    changes_of_wording = np.cumsum(np.diff(attempts.wordings[runs.rows], prepend=0) != 0)
    others = np.cumsum(np.r_[0, ~attempts.is_sign_in[runs.rows]])

    def own(values: np.ndarray) -> Scores:
        spread = np.zeros(len(batch.known), np.float32)
        spread[runs.rows[successes]] = values
        return batch.own(spread)

    signal = BREAKTHROUGH.of(*actor.about)
    return Signals(
        features={signal: own(np.log1p(streaks))},
        views={signal: own(surprise_of_runs(streaks) + BREAKTHROUGH_LEAD)},
        details={
            SECONDS.of(*actor.about, "before"): own(runs.seconds[lasts] - runs.seconds[firsts]),
            SIGN_INS.of(*actor.about, "before"): own(others[successes] == others[firsts]),
            ECHOES.of(*actor.about, "before"): own(changes_of_wording[lasts] > changes_of_wording[firsts]),
        },
    )


def _streaks_before_success(runs: Runs, is_success: Mask) -> tuple[Keys, Keys]:
    """Among the runs' rows, where each long streak of failures starts, and the success that ends it."""
    places = np.arange(len(runs.rows))
    # A streak starts with its run, or after a success.
    starts_streak = np.roll(is_success, 1)
    starts_streak[runs.starts] = True
    firsts = np.maximum.accumulate(places * starts_streak)
    successes = np.flatnonzero(is_success & (places - firsts >= tuning.runs.failures_before_success))
    return firsts[successes], successes


def explain_failures(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if not (text := _failures(facts, signal)):
        return
    if members := facts.details.get(MEMBERS.of(*signal.about)):
        text += f", by {members:,.0f} addresses"
    quoted = [column for column in facts.roles.texts if not facts.is_blank(column)][:1]
    examples = "".join(f", such as {facts.quoted(column)}" for column in quoted)
    yield Reason(text + examples, (signal.about[0], *(quoted or [str(facts.roles.time)])))


def explain_breakthrough(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if text := _failures(facts, signal, "before"):
        yield Reason(f"{text}, then this one, which succeeded", (signal.about[0], str(facts.roles.time)))


def _failures(facts: RowFacts, signal: Signal, *when: str) -> str:
    if not (failures := round(float(np.expm1(facts.features[signal])))):
        return ""
    noun = "sign-ins" if facts.details[SIGN_INS.of(*signal.about, *when)] else "attempts"
    period = within(facts.details[SECONDS.of(*signal.about, *when)])
    lines = "lines of " if facts.details[ECHOES.of(*signal.about, *when)] else ""
    return f"{failures:,} {lines}failed {noun} from {named(facts, signal.about)} {period}"
