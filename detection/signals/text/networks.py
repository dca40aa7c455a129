"""Addresses by their subnet or domain: one that is seldom seen, and how much it holds."""

from collections.abc import Iterator

import numpy as np

from detection import tuning
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.surprise import rarities
from detection.signals.text.actors import Actor, named
from detection.signals.text.wording import once_in, up_to

NETWORK = SignalKind("rare network", Picture.TIMELINE)

TOLD_SHARE = 0.05


def network_signals(batch: Batch, actor: Actor) -> Signals:
    codes, signal = actor.codes, NETWORK.of(*actor.about)
    rows = np.bincount(codes)
    usual = batch.count_usual(codes)
    usual[0] = 0
    return Signals(
        features={signal: np.log(batch.own(np.where(codes > 0, rows[codes], 1)))},
        views={signal: batch.own(tuning.categories.rarity_weight * rarities(usual)[codes] * (codes > 0))},
        details={signal: batch.own(rows[codes] * (codes > 0))},
        batch_details={signal: float(len(codes))},
    )


def explain_network(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    rows, total = facts.details[signal], facts.batch_details[signal]
    if facts.views.get(signal, 0) and 0 < rows <= max(TOLD_SHARE * total, 1):
        when = once_in(facts, total) if rows == 1 else f"as in only {rows:,.0f} of"
        text = f"It comes from {named(facts, signal.about)}, {when} {facts.glossary.rows(total)}"
        yield Reason(text + up_to(facts, total), signal.about[:1])
