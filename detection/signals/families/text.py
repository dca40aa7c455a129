"""Messages and log lines: what they say, who is behind them, and the runs that they come in."""

import numpy as np

from detection.signals.batch import Batch
from detection.signals.family import Family
from detection.signals.signal import TEXT_IDENTITY, Signals
from detection.signals.text import characters, failures, floods, networks, rarity, severity
from detection.signals.text.actors import wider_actor
from detection.signals.text.corpus import Corpus, cells_of, parts_of
from detection.signals.text.grouping import run_signals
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
        signals.update(run_signals(batch, batch.clock, corpora))
    return signals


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
