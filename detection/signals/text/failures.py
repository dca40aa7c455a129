"""An actor that fails again and again, and one that then gets in. Misses attempts spread over days or networks."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Mask
from detection.clock import Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.text.actors import Actor, named
from detection.signals.text.attempts import Attempts
from detection.signals.text.runs import Runs, in_order, surprise_of_runs, within
from detection.signals.text.wording import quote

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
    signals, run_ids, known = Signals(), np.zeros(len(batch.known), np.float32), len(batch.known)
    for actor in actors:
        runs = Runs.of(batch, clock, actor.codes, attempts.failed & (actor.codes > 0) & (run_ids == 0))
        tries = runs.sizes + _successes_during(runs, batch, clock, actor.codes, attempts.accepted)
        is_run = (runs.sizes >= tuning.runs.fewest_failures) & (runs.sizes >= tuning.runs.failing_share * tries)
        if actor.members is not None:
            members, busiest = runs.variety(actor.members)
            is_run &= (members >= FEWEST_MEMBERS) & (2 * busiest < runs.sizes)
            signals.details[MEMBERS.of(*actor.about)] = batch.own(runs.spread(members, known))
        signal = FAILURES.of(*actor.about)
        run_ids += runs.spread(runs.ids(batch) * is_run, known)
        signals.features[signal] = np.log1p(batch.own(runs.spread(runs.sizes * is_run, known)))
        signals.views[signal] = batch.own(runs.spread(surprise_of_runs(runs.sizes, is_run), known))
        signals.details[SECONDS.of(*actor.about)] = batch.own(runs.spread(runs.durations, known))
        are_sign_ins = runs.total(attempts.is_sign_in & attempts.refused) == runs.sizes
        signals.details[SIGN_INS.of(*actor.about)] = batch.own(runs.spread(are_sign_ins, known))
        wordings, _ = runs.variety(attempts.wordings)
        signals.details[ECHOES.of(*actor.about)] = batch.own(runs.spread(wordings > 1, known))
    return signals, run_ids


def _successes_during(runs: Runs, batch: Batch, clock: Clock, codes: Codes, accepted: Mask) -> Codes:
    rows = in_order(batch, codes, accepted & clock.is_timed)
    axis = codes[rows] * (clock.span + 1) + clock.seconds[rows]
    base = codes[runs.rows[runs.starts]] * (clock.span + 1)
    return np.searchsorted(axis, base + runs.seconds[runs.ends]) - np.searchsorted(
        axis, base + runs.seconds[runs.starts]
    )


def breakthrough_signals(batch: Batch, clock: Clock, actor: Actor, attempts: Attempts, targets: Codes) -> Signals:
    """`targets` tells what was asked for, since a page that loads says nothing of a password that was refused."""
    codes = pd.factorize(actor.codes * (targets.max() + 1) + targets)[0] if targets.any() else actor.codes
    was_refused = np.bincount(codes, attempts.refused)[codes] >= tuning.runs.failures_before_success
    runs = Runs.of(batch, clock, codes, (attempts.refused | attempts.accepted) & (actor.codes > 0) & was_refused)
    places, is_success = np.arange(len(runs.rows)), attempts.accepted[runs.rows]
    # A streak of failures starts with its run, or after a success.
    starts_streak = np.r_[False, is_success[:-1]][: len(places)]
    starts_streak[runs.starts] = True
    firsts = np.maximum.accumulate(places * starts_streak)
    streaks = (places - firsts) * is_success
    is_through = streaks >= tuning.runs.failures_before_success
    lasts = np.maximum(places - 1, 0)
    changes_of_wording = np.cumsum(np.diff(attempts.wordings[runs.rows], prepend=0) != 0)
    others = np.cumsum(np.r_[0, ~attempts.is_sign_in[runs.rows]])

    def own(values: np.ndarray) -> np.ndarray:
        spread = np.zeros(len(batch.known), np.float32)
        spread[runs.rows] = values * is_through
        return batch.own(spread)

    signal = BREAKTHROUGH.of(*actor.about)
    return Signals(
        features={signal: np.log1p(own(streaks))},
        views={signal: own(surprise_of_runs(np.maximum(streaks, 1), is_through) + BREAKTHROUGH_LEAD)},
        details={
            SECONDS.of(*actor.about, "before"): own(runs.seconds[lasts] - runs.seconds[firsts]),
            SIGN_INS.of(*actor.about, "before"): own(others[places] == others[firsts]),
            ECHOES.of(*actor.about, "before"): own(changes_of_wording[lasts] > changes_of_wording[firsts]),
        },
    )


def explain_failures(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if not (text := _failures(facts, signal)):
        return
    if members := facts.details.get(MEMBERS.of(*signal.about)):
        text += f", by {members:,.0f} addresses"
    quoted = [column for column in facts.roles.texts if not facts.is_blank(column)][:1]
    examples = "".join(f", such as {quote(str(facts.cell(column)))}" for column in quoted)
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
