"""Who deals with whom: a device that many cards share, or a user in a new country."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np

from detection import tuning
from detection.arrays import Codes, Keys, numbered
from detection.reasons import Picture, Reason
from detection.sentences import cell
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.summaries import summarise_rows
from detection.signals.surprise import surprise

PAIRED_CATEGORIES = 3
"""Each entity is also paired with the first few categories. Every pair costs a sort of all rows."""
SHARED = SignalKind("shared", Picture.TIMELINE, is_collective=True)
NEW_PARTNER = SignalKind("new partner", Picture.TIMELINE)

SELDOM_SHARE = 0.4
"""A partner that was met once or twice is told if that is this share of what the entity's average partner has."""


@dataclass(frozen=True)
class _Pairs:
    """The distinct pairs of values that the known rows have in two columns."""

    codes: dict[str, Codes]
    """By column."""
    rows: Codes
    """How many have each pair, and 0 if one of its values is blank."""
    of_row: Keys

    @classmethod
    def of(cls, batch: Batch, first: str, second: str) -> Self:
        pairs, bits = batch.codes(first), len(batch.known[second].array.categories).bit_length()
        pairs <<= bits
        pairs |= batch.codes(second)
        distinct, of_row = numbered(pairs)
        one, other = distinct >> bits, distinct & (2**bits - 1)
        return cls({first: one, second: other}, np.bincount(of_row) * ((one > 0) & (other > 0)), of_row)


def partner_signals(batch: Batch) -> Signals:
    entities, signals = batch.roles.entities, Signals()
    categories = batch.roles.categories[:PAIRED_CATEGORIES]
    for first, second in [*combinations(entities, 2), *product(entities, categories)]:
        pairs = _Pairs.of(batch, first, second)
        signals.update(_habits(batch, first, second, pairs))
        if second in entities:
            signals.update(_habits(batch, second, first, pairs))
    return signals


def _habits(batch: Batch, entity: str, partner: str, pairs: _Pairs) -> Signals:
    codes, is_paired = pairs.codes[entity], pairs.rows > 0
    rows, partners = np.bincount(codes, pairs.rows), np.bincount(codes, is_paired)
    # An entity with many rows for each partner is not ready for a new one.
    loyalty = np.log(np.maximum(rows, 1) / np.maximum(partners, 1), dtype=np.float32)
    familiarity = np.log(np.maximum(pairs.rows, 1), dtype=np.float32)
    novelty = np.maximum(loyalty[codes] - familiarity, 0) * is_paired
    if partner in batch.roles.categories:
        novelty *= ~batch.explained_by_amount(partner)[pairs.codes[partner]]
    surprises = surprise(novelty, novelty[pairs.of_row[batch.sample]])
    surprises = np.minimum(surprises + novelty, tuning.entities.novelty_cap * novelty)
    new = NEW_PARTNER.of(entity, partner)
    signals = Signals({new: batch.own_by(pairs.of_row, novelty)}, {new: batch.own_by(pairs.of_row, surprises)})
    if partner in batch.roles.entities:
        shared, of_row = SHARED.of(entity, partner), batch.codes(entity)
        signals.features[shared] = batch.own_by(of_row, np.log(np.maximum(partners, 1), dtype=np.float32))
        signals.views[shared] = batch.view_by(of_row, partners.astype(np.float32))
        signals.batch_details[shared] = float(np.median(partners[partners > 0])) if partners.any() else 1.0
    return signals


def _explain_shared(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    entity, partner = signal.about
    rows, typical = facts.sharing(entity), facts.batch_details[signal]
    if rows is not None and rows[partner].nunique() > typical:
        yield summarise_rows(facts, entity, rows, partner, typical)


def _explain_new_partner(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    entity, partner = signal.about
    rows, glossary = facts.sharing(entity, partner), facts.glossary
    if rows is None or facts.is_blank(partner):
        return
    rows = rows[rows[partner].notna()]
    earlier, together = facts.before(rows)[partner], int((rows[partner] == facts.cell(partner)).sum())
    if earlier.nunique() <= len(earlier) / 2 and len(earlier) and not (earlier == facts.cell(partner)).any():
        first = cell(partner, earlier.iloc[0], int(earlier.index[0]))
        had = first if earlier.nunique() == 1 else f"{earlier.nunique():,} other {glossary.name(partner)} values"
        text = f"{facts.named(partner)} is new for {facts.named(entity)}"
        yield Reason(f"{text}, whose {glossary.rows(len(earlier), 'earlier')} had {had}", (partner, entity))
    elif together <= 2 and together <= SELDOM_SHARE * len(rows) / rows[partner].nunique():
        text = f"{facts.named(partner)} is in only {together:,} of the {glossary.rows(len(rows))}"
        yield Reason(f"{text} of {facts.named(entity)}", (partner, entity))


FAMILY = Family(partner_signals, {SHARED: _explain_shared, NEW_PARTNER: _explain_new_partner})
