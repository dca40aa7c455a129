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
    rows, usual = np.bincount(codes), batch.count_usual(codes)
    rows[0] = usual[0] = 0
    return Signals(
        features={signal: batch.own_by(codes, np.log(rows.clip(min=1), dtype=np.float32))},
        views={signal: batch.own_by(codes, tuning.categories.rarity_weight * rarities(usual) * (rows > 0))},
        details={signal: batch.own_by(codes, rows)},
        batch_details={signal: float(len(codes))},
    )


def explain_network(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    rows, total = facts.details[signal], facts.batch_details[signal]
    if facts.views.get(signal, 0) and 0 < rows <= max(TOLD_SHARE * total, 1):
        when = once_in(facts, total) if rows == 1 else f"as in only {rows:,.0f} of"
        text = f"It comes from {named(facts, signal.about)}, {when} {facts.glossary.rows(total)}"
        yield Reason(text + up_to(facts, total), signal.about[:1])
