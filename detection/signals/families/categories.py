"""Views of rare and never-seen categories, of pairs that do not go together, and of missing values."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import codes_of, numbered
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import LEVEL, Signal, SignalKind, Signals
from detection.signals.surprise import rarities
from detection.wording import share

PAIRED_COLUMNS, MOST_PAIRS = 24, 8
"""The pairs among so many categories are tried on the sample, and the most closely tied become signals."""
RARE = SignalKind("rare category", Picture.SHARES)
SELDOM_SEEN = SignalKind("seldom seen")
PAIR = SignalKind("rare pair", Picture.SHARES)
BLANK = SignalKind("missing value")

MOST_PAIR_CELLS = 1_000_000
TOLD_SHARE = 0.05
"""A value that more rows have is not called rare."""
SELDOM_SEEN_SHARE = 0.01
"""The same for an entity, of which there are many."""


def category_signals(batch: Batch) -> Signals:
    signals = Signals()
    for name in batch.roles.categories:
        signals.update(_rarity(batch, name))
    for name in batch.roles.entities:
        signals.update(_seldom_seen(batch, name))
    for name in (*batch.roles.entities, *batch.roles.numbers):
        signals.update(_blanks(batch, name))
    for first, second in _tied_pairs(batch):
        signals.update(_pair_rarity(batch, first, second))
    return signals


def _rarity(batch: Batch, column: str) -> Signals:
    codes, signal = batch.codes(column), RARE.of(column)
    counts = batch.count_usual(codes)
    before = np.bincount(codes[: batch.earlier][batch.is_usual[: batch.earlier]], minlength=len(counts))
    # A value that floods one upload is not rare in it, but it is still new.
    is_new = (before == 0) & before.any()
    rarity = np.where(is_new, np.maximum(rarities(counts), rarities(before)), rarities(counts))
    rarity[batch.explained_by_amount(column)] = 0
    return Signals(
        features={signal: batch.own_by(codes, np.log((counts + 1) / counts.sum(), dtype=np.float32))},
        views={signal: batch.own_by(codes, tuning.categories.rarity_weight * rarity)},
        details={signal: batch.own_by(codes, is_new)} if is_new.any() else {},
        batch_details={signal: float(counts.sum())},
    )


def _seldom_seen(batch: Batch, entity: str) -> Signals:
    """An entity that is hardly ever seen, where most are regulars."""
    codes = batch.codes(entity)
    rarity = rarities(np.bincount(codes)).astype(np.float32)
    rarity[0] = 0
    return Signals(views={SELDOM_SEEN.of(entity): batch.own_by(codes, tuning.categories.rarity_weight * rarity)})


def _blanks(batch: Batch, column: str) -> Signals:
    is_blank, signal = batch.known[column].isna().to_numpy(), BLANK.of(column)
    if not is_blank.any():
        return Signals()
    blank_share = is_blank[batch.is_usual].mean()
    flag = batch.own(is_blank)
    rarity = np.float32(-tuning.categories.rarity_weight * np.log(max(blank_share, 1 / (batch.is_usual.sum() + 1))))
    return Signals(features={signal: flag}, views={signal: flag * rarity}, batch_details={signal: float(blank_share)})


def _tied_pairs(batch: Batch) -> list[tuple[str, str]]:
    names = batch.roles.categories[:PAIRED_COLUMNS]
    codes = {name: np.unique(codes_of(batch.reference[name]), return_inverse=True)[1] for name in names}
    ties = {}
    for first, second in combinations(names, 2):
        shape = codes[first].max() + 1, codes[second].max() + 1
        if min(shape) > 1 and shape[0] * shape[1] <= MOST_PAIR_CELLS:
            seen = np.bincount(codes[first] * shape[1] + codes[second], minlength=np.prod(shape)).reshape(shape)
            expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
            # How many rows chance would have put in the cells that are nearly empty.
            ties[first, second] = round(float(expected[(expected >= 5) & (seen < expected / 5)].sum()), 6)
    return [pair for pair in sorted(ties, key=lambda pair: -ties[pair])[:MOST_PAIRS] if ties[pair]]


def _pair_rarity(batch: Batch, first: str, second: str) -> Signals:
    one, other, signal = batch.codes(first), batch.codes(second), PAIR.of(first, second)
    width = other.max() + 1
    cells, pairs = numbered(one * width + other)
    seen = batch.count_usual(pairs)
    firsts, seconds = np.divmod(cells, width)
    expected = np.bincount(firsts, seen)[firsts] * np.bincount(seconds, seen)[seconds] / batch.is_usual.sum()
    shortfall = np.log(np.maximum(expected / np.maximum(seen, 0.5), 1), dtype=np.float32)
    surprises = batch.own_by(pairs, 2 * shortfall)
    return Signals(features={signal: surprises}, views={signal: surprises})


def _usual_share(facts: RowFacts, column: str) -> float:
    """Of the usual rows, those that have this row's value."""
    signal = RARE.of(column)
    return round(np.exp(float(facts.features[signal])) * facts.batch_details[signal] - 1) / facts.batch_details[signal]


def _explain_rare(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    column = signal.about[0]
    if not facts.has(RARE.of(column)) or facts.views.get(RARE.of(column)) == 0:
        return
    rows, name = facts.sharing(column), facts.glossary.name(column)
    text, seen = f"{name} is {facts.quoted(column)}", _usual_share(facts, column)
    if rows is not None and _are_few(facts, rows, TOLD_SHARE):
        yield Reason(f"{text}, {_how_seldom(facts, rows)}", (column,))
    elif not seen or facts.details.get(RARE.of(column)) == 1:
        first = rows[facts.roles.time].min() if rows is not None and facts.time else None
        since = f"first appeared on {facts.glossary.moment(first)}" if first else "the rows before these never had"
        yield Reason(f"{text}, which {since}", (column,))
    elif rows is None and seen <= TOLD_SHARE:
        yield Reason(f"{text}, as in only {share(seen)} of ordinary rows", (column,))


def _explain_seldom_seen(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [entity] = signal.about
    rows = facts.sharing(entity)
    if rows is not None and facts.views.get(signal, 0) > 0 and _are_few(facts, rows, SELDOM_SEEN_SHARE):
        text = f"{facts.glossary.name(entity)} is {facts.quoted(entity)}, {_how_seldom(facts, rows)}"
        yield Reason(text, (entity,))


def _are_few(facts: RowFacts, rows: pd.DataFrame, most_share: float) -> bool:
    return len(rows) <= max(most_share * facts.background.known.count, 1)


def _how_seldom(facts: RowFacts, rows: pd.DataFrame) -> str:
    if len(rows) == 1:
        return f"the only time that it appears in {facts.glossary.rows(facts.background.known.count)}"
    return f"as in only {facts.among_all(len(rows))}"


def explain_rarest(facts: RowFacts) -> Iterator[Reason]:
    """The row's labels that are rare: its categories, the rarest first, and then its entities."""
    for signal in sorted(map(RARE.of, facts.roles.categories), key=lambda signal: facts.features.get(signal, 0)):
        yield from _explain_rare(facts, signal)
    for signal in filter(facts.has, map(SELDOM_SEEN.of, facts.roles.entities)):
        yield from _explain_seldom_seen(facts, signal)


def _explain_pair(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    first, second = signal.about
    if (shortfall := np.exp(facts.features[signal] / 2)) < 2:
        return
    rows = facts.sharing(first, second)
    if rows is None or facts.is_blank(second):
        # The second value is so many times commoner among all rows than beside the first.
        beside_first = _usual_share(facts, second) / shortfall
        one_row = 1 / (_usual_share(facts, first) * facts.batch_details[RARE.of(first)])
        how_often = f"{share(max(beside_first, one_row))} of its ordinary rows"
    else:
        how_often = f"{(rows[second] == facts.cell(second)).sum():,} of its {facts.glossary.rows(len(rows))}"
    text = f"A rare combination: {facts.named(first)} comes with {facts.named(second)} in only {how_often}"
    yield Reason(text, (first, second))


def _explain_blank(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [column] = signal.about
    seen = facts.batch_details[signal]
    if facts.features[signal] and seen <= TOLD_SHARE:
        how_often = f"as in only {share(seen)} of ordinary rows" if seen else "which it is in no ordinary row"
        yield Reason(f"{facts.glossary.name(column)} is blank, {how_often}", (column,))


FAMILY = Family(
    category_signals,
    {
        RARE: _explain_rare,
        LEVEL: _explain_rare,
        SELDOM_SEEN: _explain_seldom_seen,
        PAIR: _explain_pair,
        BLANK: _explain_blank,
    },
)
