"""An actor that fails again and again, and one that then gets in. Misses attempts spread over days or networks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Mask, Scores
from detection.clock import MINUTE, Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.text.actors import Actor, named
from detection.signals.text.attempts import Attempts
from detection.signals.text.runs import Runs, surprise_of_runs, within

FAILURES = SignalKind("run of failures", Picture.TIMELINE, is_finding=True)
BREAKTHROUGH = SignalKind("success after failures", Picture.TIMELINE, is_finding=True)
SECONDS = SignalKind("seconds of failures")
SIGN_INS = SignalKind("failed sign-ins")
MEMBERS = SignalKind("failing addresses")

FEWEST_MEMBERS = 3
"""A subnet leads a run when so many of its addresses take part, and none of them does half."""
GUESSING_LEAD = 3.0
"""Guessing passwords is wrong in itself, where other runs are only odd."""
BREAKTHROUGH_LEAD = 6.0
"""Getting in is graver than any number of failures."""
ECHO_SECONDS = 10
"""A line that names nobody belongs to a failure that is as near as this."""


def failure_signals(batch: Batch, clock: Clock, actors: list[Actor], attempts: Attempts) -> tuple[Signals, np.ndarray]:
    """Also each known row's run, or 0. A row belongs to the first actor that has a run with it."""
    signals, run_ids = Signals(), np.zeros(len(batch.known), np.float32)
    for actor in actors:
        runs = _runs_of_failures(batch, clock, actor, attempts, is_free=run_ids == 0)
        run_ids = _with_runs(run_ids, runs, batch, clock, actor, attempts)
        signals.update(_describe(runs, batch, actor, attempts))
    if not run_ids.any():
        return signals, run_ids
    # Beside such runs, a few failures are one lesser matter, whatever a server writes about them.
    for actor in (actor for actor in actors if actor.members is None):
        runs = Runs.of(batch, clock, actor.codes, (attempts.wordings > 0) & (actor.codes > 0) & (run_ids == 0))
        run_ids = _with_runs(run_ids, runs, batch, clock, actor, attempts)
    # Their size orders them all, and not how seldom a line of theirs is.
    signals.routine = batch.own((run_ids != 0) & (attempts.is_sign_in | attempts.is_about_connection)) > 0
    return signals, run_ids


def _with_runs(run_ids: Scores, runs: Runs, batch: Batch, clock: Clock, actor: Actor, attempts: Attempts) -> Scores:
    """A run also takes the lines about its connections: its actor's, and those beside it that name nobody."""
    if not len(runs.rows):
        return run_ids
    run_ids = run_ids + runs.spread(runs.ids(batch, FAILURES), len(run_ids))
    is_echo = (attempts.is_sign_in | attempts.is_about_connection) & ~attempts.accepted & ~attempts.by_status
    is_echo &= (run_ids == 0) & clock.is_timed

    def lines(rows: Keys) -> pd.DataFrame:
        return pd.DataFrame({"second": clock.seconds[rows], "actor": actor.codes[rows]})

    in_runs = runs.rows[np.argsort(runs.seconds, kind="stable")]
    failures = lines(in_runs).assign(run=run_ids[in_runs])
    for is_named, by, reach in ((actor.codes > 0, "actor", MINUTE), (actor.codes == 0, None, ECHO_SECONDS)):
        echoes = batch.by_time[(is_echo & is_named)[batch.by_time]]
        nearest = pd.merge_asof(lines(echoes), failures, on="second", by=by, tolerance=reach, direction="nearest")
        run_ids[echoes] = nearest["run"].fillna(0)
    return run_ids


def _failures_in(runs: Runs, attempts: Attempts) -> Codes:
    return attempts.count_failures(runs.rows, runs.starts, runs.ends + 1)


def _runs_of_failures(batch: Batch, clock: Clock, actor: Actor, attempts: Attempts, is_free: Mask) -> Runs:
    runs = Runs.of(batch, clock, actor.codes, attempts.failed & (actor.codes > 0) & is_free)
    runs = runs.only(_failures_in(runs, attempts) >= tuning.runs.fewest_failures)
    failures = _failures_in(runs, attempts)
    tries = failures + _successes_during(runs, batch, clock, actor.codes, attempts.accepted)
    runs = runs.only(failures >= tuning.runs.failing_share * tries)
    if actor.members is None:
        return runs
    members, busiest = runs.variety(actor.members)
    return runs.only((members >= FEWEST_MEMBERS) & (2 * busiest < runs.sizes))


def _successes_during(runs: Runs, batch: Batch, clock: Clock, codes: Codes, accepted: Mask) -> Codes:
    rows = batch.in_order(codes, accepted & clock.is_timed)
    axis = codes[rows] * (clock.span + 1) + clock.seconds[rows]
    base = codes[runs.rows[runs.starts]] * (clock.span + 1)
    before_start = np.searchsorted(axis, base + runs.seconds[runs.starts])
    return np.searchsorted(axis, base + runs.seconds[runs.ends]) - before_start


def _describe(runs: Runs, batch: Batch, actor: Actor, attempts: Attempts) -> Signals:
    def own(values: np.ndarray) -> Scores:
        return batch.own(runs.spread(values, len(batch.known)))

    failures = _failures_in(runs, attempts)
    are_sign_ins = runs.total(attempts.is_sign_in & attempts.refused) == runs.sizes
    signal = FAILURES.of(*actor.about)
    signals = Signals(
        features={signal: own(np.log1p(failures))},
        views={signal: own(surprise_of_runs(failures) + GUESSING_LEAD * are_sign_ins)},
        details={
            SECONDS.of(*actor.about): own(runs.durations),
            SIGN_INS.of(*actor.about): own(are_sign_ins),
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
    runs = runs.only(runs.total(attempts.repeats) > tuning.runs.failures_before_success)
    runs = runs.with_ties_last(batch.known[batch.roles.time], attempts.accepted)
    firsts, successes = _streaks_before_success(runs, attempts.accepted[runs.rows])
    streaks = attempts.count_failures(runs.rows, firsts, successes)
    is_long = streaks >= tuning.runs.failures_before_success
    firsts, successes, streaks = firsts[is_long], successes[is_long], streaks[is_long]
    others = np.cumsum(np.r_[0, ~attempts.is_sign_in[runs.rows]])
    got_in = Runs(runs.rows[successes], np.arange(len(successes)), runs.seconds[successes])

    def own(values: np.ndarray) -> Scores:
        return batch.own(got_in.spread(values, len(batch.known)))

    signal = BREAKTHROUGH.of(*actor.about)
    return Signals(
        features={signal: own(np.log1p(streaks))},
        views={signal: own(surprise_of_runs(streaks) + BREAKTHROUGH_LEAD)},
        details={
            SECONDS.of(*actor.about, "before"): own(runs.seconds[successes - 1] - runs.seconds[firsts]),
            SIGN_INS.of(*actor.about, "before"): own(others[successes] == others[firsts]),
        },
    )


def _streaks_before_success(runs: Runs, is_success: Mask) -> tuple[Keys, Keys]:
    """Among the runs' rows, where each streak of failures starts, and the success that ends it."""
    places = np.arange(len(runs.rows))
    # A streak starts with its run, or after a success.
    starts_streak = np.roll(is_success, 1)
    starts_streak[runs.starts] = True
    firsts = np.maximum.accumulate(places * starts_streak)
    successes = np.flatnonzero(is_success & (places > firsts))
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
    return f"{failures:,} failed {noun} from {named(facts, signal.about)} {period}"
