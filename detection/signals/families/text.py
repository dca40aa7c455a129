"""Messages and log lines: what they say, who is behind them, and the runs that they come in."""

import numpy as np

from detection.signals.batch import Batch
from detection.signals.family import Family
from detection.signals.signal import TEXT_IDENTITY, SignalKind, Signals
from detection.signals.text import characters, failures, floods, networks, rarity, severity
from detection.signals.text.actors import wider_actor
from detection.signals.text.grouping import run_signals
from detection.signals.text.parsed import parse_texts
from detection.signals.text.templates import as_detail
from detection.signals.text.wording import LAST_COUNTED

PROSE = SignalKind("prose")
"""A detail of the batch: whether a column holds sentences that people wrote, and not names or a log's lines."""


def text_signals(batch: Batch) -> Signals:
    signals = Signals()
    corpora = batch.once(parse_texts)
    identities = {column: np.zeros(batch.size, np.uint64) for column in batch.roles.texts}
    for about, (corpus, templates) in corpora.items():
        identities[about[0]] += templates.hashes[templates.of_row[batch.earlier :]]
        is_prose = not templates.are_of_a_log and corpus.rows_matching(r"\S\s+\S+\s+\S").mean() > 0.5
        signals.batch_details[PROSE.of(*about)] = float(is_prose)
        if corpus.is_filled.any():
            signals.update(rarity.template_rarity(batch, about, corpus, templates))
            signals.update(characters.character_signals(batch, about, corpus))
            signals.update(severity.trouble_signals(batch, about, corpus, templates))
    signals.details |= {TEXT_IDENTITY.of(column): as_detail(identities[column]) for column in sorted(identities)}
    for column in batch.roles.categories:
        signals.update(severity.level_signals(batch, column))
    for actor in filter(None, (wider_actor(batch, entity) for entity in batch.roles.entities)):
        signals.update(networks.network_signals(batch, actor))
    if batch.clock:
        signals.batch_details[LAST_COUNTED] = float(batch.clock.local.max())
    if batch.clock and batch.clock.has_time_of_day:
        signals.update(run_signals(batch, batch.clock, corpora))
    if signals.routine is not None:  # A seldom goodbye must not lift a few failures above many.
        for signal in [signal for signal in signals.views if signal.kind == rarity.RARE_TEMPLATE]:
            signals.views[signal] = np.where(signals.routine, 0, signals.views[signal])
    return signals


FAMILY = Family(
    text_signals,
    {
        rarity.RARE_TEMPLATE: rarity.explain_template,
        characters.SPELLING: characters.explain_spelling,
        characters.LENGTH: characters.explain_count,
        characters.DIGITS: characters.explain_count,
        characters.CAPITALS: characters.explain_count,
        severity.SEVERITY: severity.explain_level,
        severity.TROUBLE: severity.explain_trouble,
        networks.NETWORK: networks.explain_network,
        failures.FAILURES: failures.explain_failures,
        failures.BREAKTHROUGH: failures.explain_breakthrough,
        floods.FLOOD: floods.explain_flood,
    },
)
