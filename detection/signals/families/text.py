"""Messages and log lines: what they say, who is behind them, and the runs that they come in."""

import numpy as np
import pandas as pd

from detection.arrays import Codes
from detection.clock import Clock
from detection.signals.batch import Batch
from detection.signals.family import Family
from detection.signals.signal import RUN, TEXT_IDENTITY, Signals
from detection.signals.text import characters, failures, floods, networks, rarity, severity
from detection.signals.text.actors import actors_of, wider_actor
from detection.signals.text.attempts import find_attempts
from detection.signals.text.corpus import Corpus, cells_of, parts_of
from detection.signals.text.runs import alert_ids
from detection.signals.text.templates import Templates, as_detail
from detection.signals.text.wording import LAST_COUNTED


def text_signals(batch: Batch) -> Signals:
    signals = Signals()
    corpora: dict[tuple[str, ...], tuple[Corpus, Templates]] = {}
    for column in sorted(batch.roles.texts):
        identity = np.zeros(batch.size, np.uint64)
        for part, cells in parts_of(cells_of(batch.known[column])).items():
            about, corpus = (column, part) if part else (column,), Corpus.of(cells)
            templates = Templates.of(corpus)
            corpora[about] = corpus, templates
            identity += templates.hashes[templates.of_row[-batch.size :]]
            if corpus.is_filled.any():
                signals.update(rarity.template_rarity(batch, about, corpus, templates))
                signals.update(rarity.word_rarity(batch, about, corpus, templates))
                signals.update(characters.character_signals(batch, about, corpus, templates))
                signals.update(severity.trouble_signals(batch, about, corpus, templates))
        signals.details[TEXT_IDENTITY.of(column)] = as_detail(identity)
    for column in batch.roles.categories:
        signals.update(severity.level_signals(batch, column))
    for actor in filter(None, (wider_actor(batch, entity) for entity in batch.roles.entities)):
        signals.update(networks.network_signals(batch, actor))
    if batch.clock:
        signals.norms[LAST_COUNTED] = float(batch.clock.local.max())
    if batch.clock and batch.clock.has_time_of_day:
        signals.update(_run_signals(batch, batch.clock, corpora))
    return signals


def _run_signals(batch: Batch, clock: Clock, corpora: dict[tuple[str, ...], tuple[Corpus, Templates]]) -> Signals:
    """Each run becomes one alert. A success after failures stands alone, so that no verdict on a run settles it."""
    signals, attempts = Signals(), find_attempts(batch, [corpus for corpus, _ in corpora.values()])
    if not (corpora or attempts.failed.any()):
        return signals
    actors, run_ids = actors_of(batch), np.zeros(len(batch.known), np.float32)
    main = max(corpora, key=lambda about: _merit(*corpora[about]), default=None)
    if attempts.failed.any():
        signals, run_ids = failures.failure_signals(batch, clock, actors, attempts)
        targets = (corpora[main][1].of_row + 1) * attempts.by_status if main else np.zeros(len(run_ids), np.int64)
        for actor in (actor for actor in actors if actor.members is None):
            signals.update(failures.breakthrough_signals(batch, clock, actor, attempts, targets))
    got_in = np.zeros(batch.size, bool)
    for signal in (signal for signal in signals.views if signal.kind == failures.BREAKTHROUGH):
        got_in |= signals.views[signal] > 0
    if main:
        kinds = _kinds_of_line([templates.of_row for _, templates in corpora.values()], attempts.failed)
        is_free = (run_ids == 0) & corpora[main][0].is_filled
        flood_signals, flood_ids = floods.flood_signals(batch, clock, main[0], kinds, actors, is_free)
        signals.update(flood_signals)
        run_ids += flood_ids
    successes = batch.earlier + np.flatnonzero(got_in)
    run_ids[successes] = alert_ids(batch, successes, failures.BREAKTHROUGH)
    signals.details[RUN.of()] = batch.own(run_ids)
    return signals


def _merit(corpus: Corpus, templates: Templates) -> tuple[bool, int]:
    """The text that says what a line is about is nearly always there, and varies the most."""
    return bool(corpus.is_filled.mean() > 0.9), len(templates.hashes)


def _kinds_of_line(templates: list[Codes], failed: np.ndarray) -> Codes:
    kinds = failed.astype(np.int64)
    for codes in templates:
        kinds = pd.factorize(kinds * (codes.max() + 1) + codes)[0]
    return kinds


FAMILY = Family(
    text_signals,
    {
        rarity.RARE_TEMPLATE: rarity.explain_template,
        rarity.RARE_WORD: rarity.explain_word,
        characters.SPELLING: characters.explain_spelling,
        characters.LENGTH: characters.explain_count,
        characters.DIGITS: characters.explain_count,
        characters.CAPITALS: characters.explain_count,
        characters.SYMBOLS: characters.explain_count,
        severity.SEVERITY: severity.explain_level,
        severity.TROUBLE: severity.explain_trouble,
        networks.NETWORK: networks.explain_network,
        failures.FAILURES: failures.explain_failures,
        failures.BREAKTHROUGH: failures.explain_breakthrough,
        floods.FLOOD: floods.explain_flood,
    },
)
