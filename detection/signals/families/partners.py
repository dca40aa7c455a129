"""Who deals with whom: a device that many cards share, or a user in a new country."""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from detection import tuning
from detection.arrays import Codes, count_equal
from detection.reasons import Picture, Reason
from detection.sentences import cell
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.summaries import summarise_rows

PAIRED_CATEGORIES = 3
"""Each entity is also paired with the first few categories. Every pair costs a sort of all rows."""
SHARED = SignalKind("shared", Picture.TIMELINE, is_collective=True)
NEW_PARTNER = SignalKind("new partner", Picture.TIMELINE)

SELDOM_SHARE = 0.4
"""A partner that was met once or twice is told if that is this share of what the entity's average partner has."""


def partner_signals(batch: Batch) -> Signals:
    entities, signals = batch.roles.entities, Signals()
    categories = batch.roles.categories[:PAIRED_CATEGORIES]
    for first, second in [*combinations(entities, 2), *product(entities, categories)]:
        one, other = batch.codes(first), batch.codes(second)
        together = _rows_together(one, other)
        signals.update(_habits(batch, first, second, one, together))
        if second in entities:
            signals.update(_habits(batch, second, first, other, together))
    return signals


def _rows_together(one: Codes, other: Codes) -> Codes:
    """How many rows have each row's pair of values, and 0 if one of them is blank."""
    has_both = (one > 0) & (other > 0)
    pairs = one * (other.max() + 1) + other
    return count_equal(pairs * has_both) * has_both


def _habits(batch: Batch, entity: str, partner: str, codes: Codes, together: Codes) -> Signals:
    is_paired, own_codes = together > 0, codes[-batch.size :]
    rows = np.bincount(codes, is_paired)
    partners = np.bincount(codes, is_paired / np.maximum(together, 1)).round()
    # An entity with many rows for each partner is not ready for a new one.
    loyalty = np.log(np.maximum(rows, 1) / np.maximum(partners, 1), dtype=np.float32)
    familiarity = np.log(np.maximum(together, 1), dtype=np.float32)
    novelty = np.maximum(loyalty[codes] - familiarity, 0) * is_paired
    if partner in batch.roles.categories:
        novelty *= ~batch.explained_by_amount(partner)[batch.codes(partner)]
    own_novelty, new = batch.own(novelty), NEW_PARTNER.of(entity, partner)
    signals = Signals(
        features={new: own_novelty},
        views={new: np.minimum(batch.view(novelty) + own_novelty, tuning.entities.novelty_cap * own_novelty)},
    )
    if partner in batch.roles.entities:
        shared = SHARED.of(entity, partner)
        signals.features[shared] = np.log(np.maximum(partners, 1), dtype=np.float32)[own_codes]
        signals.views[shared] = batch.view(partners.astype(np.float32)[codes])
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
