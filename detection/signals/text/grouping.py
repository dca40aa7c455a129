"""Which lines of a log are one alert: an actor's failures, a start-up, or a flood."""

import numpy as np

from detection import tuning
from detection.arrays import Codes, Mask, Scores, numbered
from detection.clock import MINUTE, Clock
from detection.signals.batch import Batch
from detection.signals.signal import RUN, SignalKind, Signals
from detection.signals.text import failures, floods
from detection.signals.text.actors import actors_of, host_codes
from detection.signals.text.attempts import find_attempts
from detection.signals.text.corpus import Corpus
from detection.signals.text.parsed import ParsedTexts
from detection.signals.text.runs import Runs, alert_ids
from detection.signals.text.templates import Templates

START_UP = SignalKind("start-up")
START_UP_TEMPLATES, SELDOM_SHARE = 10, 0.05
"""A start-up is so many kinds of line at once, each of which comes in at most this share of a log's minutes."""


def run_signals(batch: Batch, clock: Clock, corpora: ParsedTexts) -> Signals:
    """Each run becomes one alert. A success after failures stands alone, so that no verdict on a run covers it."""
    signals, attempts = Signals(), find_attempts(batch, [(about[0], corpus) for about, (corpus, _) in corpora.items()])
    if not (corpora or attempts.failed.any()):
        return signals
    actors, run_ids = actors_of(batch), np.zeros(len(batch.known), np.float32)
    main = max(corpora, key=lambda about: _merit(*corpora[about]), default=None)
    if attempts.failed.any():
        signals, run_ids = failures.failure_signals(batch, clock, actors, attempts)
        targets = (corpora[main][1].of_row + 1) * attempts.by_status if main else np.zeros(len(run_ids), np.int64)
        targets *= ~attempts.is_sign_in_by_status
        for actor in (actor for actor in actors if actor.members is None):
            signals.update(failures.breakthrough_signals(batch, clock, actor, attempts, targets))
    got_in = np.zeros(batch.size, bool)
    for signal in (signal for signal in signals.views if signal.kind == failures.BREAKTHROUGH):
        got_in |= signals.views[signal] > 0
    if main:
        corpus, templates = corpora[main]
        if templates.are_of_a_log:
            run_ids += _start_ups(
                batch, clock, templates.of_row, corpus.is_filled & (run_ids == 0) & ~attempts.by_status
            )
        kinds = _kinds_of_line([each.of_row for _, each in corpora.values()], attempts.failed)
        is_free = corpus.is_filled & (run_ids == 0)
        flood_signals, flood_ids = floods.flood_signals(batch, clock, main[0], kinds, actors, is_free)
        signals.update(flood_signals)
        run_ids += flood_ids
    successes = batch.earlier + np.flatnonzero(got_in)
    run_ids[successes] = alert_ids(batch, successes, failures.BREAKTHROUGH)
    signals.details[RUN.of()] = batch.own(run_ids)
    return signals


def _start_ups(batch: Batch, clock: Clock, templates: Codes, is_free: Mask) -> Scores:
    """Many kinds of line that a host seldom writes, all at once, as when it boots. Each known row's, or 0."""
    minutes = clock.seconds // MINUTE
    occasions = numbered(templates * (minutes.max() + 1) + minutes)[0] // (minutes.max() + 1)
    is_seldom = np.bincount(occasions) <= SELDOM_SHARE * len(numbered(minutes)[0])
    runs = Runs.of(batch, clock, host_codes(batch), is_seldom[templates] & is_free, pause=MINUTE)
    runs = runs.only(runs.variety(templates)[0] >= START_UP_TEMPLATES)
    runs = runs.only(runs.durations <= tuning.runs.pause_seconds)
    return runs.spread(runs.ids(batch, START_UP), len(templates))


def _merit(corpus: Corpus, templates: Templates) -> tuple[bool, int]:
    """The text that says what a line is about is nearly always there, and varies the most."""
    return bool(corpus.is_filled.mean() > 0.9), len(templates.hashes)


def _kinds_of_line(templates: list[Codes], failed: np.ndarray) -> Codes:
    kinds = failed.astype(np.int64)
    for codes in templates:
        kinds = numbered(kinds * (codes.max() + 1) + codes)[1]
    return kinds
