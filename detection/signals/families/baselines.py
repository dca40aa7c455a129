"""A number against what is usual in its context: its entity, its peer group, or its hour and season."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Matrix, Scores, codes_of, soften
from detection.clock import Clock
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.comparisons import CLASSIC_Z
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.usual import Usual
from detection.wording import multiple

MOST_CONTEXTS, MOST_RATIOS, MOST_BASELINES = 24, 3, 12
"""Labels and divisors of the amount that are tried on the sample, and baselines kept. Each costs a grouped median."""
BASELINE = SignalKind("own baseline")
RATIO = SignalKind("ratio", Picture.RELATION)

FAR = 2.0
"""Beside a few rows, a value is told if it is so many times their highest, or as far below their lowest."""


@dataclass(frozen=True)
class Quantity:
    """A column, or the amount for each unit of another, on a scale where it is roughly symmetric."""

    columns: tuple[str, ...]
    values: Scores
    unit: float

    @classmethod
    def of(cls, batch: Batch, columns: tuple[str, ...]) -> "Quantity":
        values = raw_values(batch.known, columns)
        usual = values[batch.sample]
        sizes = np.abs(usual[np.isfinite(usual) & (usual != 0)])
        if not len(sizes):
            return cls(columns, values, 1.0)
        low, middle, high = np.quantile(sizes, [0.05, 0.5, 0.95])
        is_logged = bool(high - middle > 1.5 * (middle - low)) and (usual < 0).mean() < 0.1
        unit = float(low / 100 if len(columns) > 1 else low if is_logged else middle)
        with np.errstate(over="ignore"):
            scaled = (values / unit).clip(-1e30, 1e30)
        return cls(columns, np.arcsinh(scaled) if is_logged else scaled, unit)


def raw_values(rows: pd.DataFrame, columns: tuple[str, ...]) -> Scores:
    values = rows[columns[0]].to_numpy(float)
    if len(columns) == 1:
        return values
    with np.errstate(all="ignore"):
        ratios = values / rows[columns[1]].to_numpy(float)
    return np.where(np.isfinite(ratios), ratios, np.nan)


def baseline_signals(batch: Batch) -> Signals:
    roles, signals = batch.roles, Signals()
    if not roles.numbers:
        return signals
    labelled = (*roles.entities, *roles.categories)[:MOST_CONTEXTS]
    seasons = batch.clock.seasons() if batch.clock else {}
    contexts = {name: codes_of(batch.reference[name]) for name in labelled}
    contexts |= {name: codes[batch.sample] for name, codes in seasons.items()}
    ratios = _ratios(batch)
    quantity_of = cache(Quantity.of)
    for columns in ratios:
        quantity = quantity_of(batch, columns)
        signals.features[RATIO.of(*columns)] = batch.own(quantity.values + np.log(quantity.unit))
    wanted = [(columns, "") for columns in ratios]
    for columns, context in (
        *wanted,
        *_telling_contexts(batch, [*((name,) for name in roles.numbers), *ratios], contexts),
    ):
        part = batch.narrowed(context) if context in roles.entities else batch
        if context in seasons:
            codes = seasons[context]
        else:
            codes = part.codes(context) if context else np.ones(len(batch.known), np.int64)
        signals.update(_against_context(part, quantity_of(part, columns), context, codes))
    return signals


def _ratios(batch: Batch) -> list[tuple[str, ...]]:
    """The amount for each unit of a measure that it grows with, such as a price."""
    if not (amount := batch.roles.amount):
        return []
    reference = batch.reference[list(batch.roles.numbers)]
    positive = reference.loc[:, (reference > 0).sum() > 0.9 * reference.count()]
    if amount not in positive:
        return []
    logs = np.log(positive.where(positive > 0))
    tighter = logs.rsub(logs[amount], axis=0).drop(columns=amount).std() / logs[amount].std()
    ties = logs.drop(columns=amount).loc[:, tighter < 1.2].corrwith(logs[amount]) if len(logs) > 2 else tighter[:0]
    return [(amount, name) for name in ties[ties > tuning.entities.least_correlation].nlargest(MOST_RATIOS).index]


def _telling_contexts(
    batch: Batch, quantities: list[tuple[str, ...]], contexts: dict[str, Codes]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """The contexts are given as codes of the reference rows."""
    if not contexts:
        return
    values = np.column_stack([raw_values(batch.reference, columns) for columns in quantities])
    shares = pd.DataFrame(values).rank(pct=True)
    ranks = (shares - shares.mean()).fillna(0).to_numpy(np.float32)
    ties = np.column_stack([_likeness(ranks, codes) for codes in contexts.values()])
    amount = batch.roles.amount
    # The amount's contexts come first, and its entities' always count: that is the question an analyst asks.
    ties[[columns[0] == amount for columns in quantities]] *= 2
    if amount:
        ties[0, : len(batch.roles.entities)] += 1
    for place in np.argsort(-ties, axis=None, kind="stable")[:MOST_BASELINES]:
        quantity, context = divmod(int(place), len(contexts))
        if ties[quantity, context] > tuning.entities.least_correlation:
            yield quantities[quantity], list(contexts)[context]


def _likeness(ranks: Matrix, codes: Codes) -> Scores:
    """How much two rows of one context correlate in each quantity, less what chance could give."""
    order = np.argsort(codes, kind="stable")
    ordered = codes[order]
    pairs = np.flatnonzero((ordered[1:] == ordered[:-1]) & (ordered[1:] > 0))
    if not len(pairs):
        return np.zeros(ranks.shape[1])
    covariance = (ranks[order[pairs]] * ranks[order[pairs + 1]]).mean(axis=0)
    return covariance / (ranks.var(axis=0) + 1e-9) - 2 / np.sqrt(len(pairs))


def _against_context(batch: Batch, quantity: Quantity, context: str, codes: Codes) -> Signals:
    size = codes.max() + 1
    is_counted = batch.is_usual & np.isfinite(quantity.values) & (codes > 0)
    grouped = pd.Categorical.from_codes(np.where(is_counted, codes, -1), np.arange(size), validate=False)
    centres = pd.Series(quantity.values).groupby(grouped, observed=False).median().to_numpy()
    counts = np.bincount(codes, is_counted, size)
    errors = np.nan_to_num(quantity.values - centres[codes], copy=False)
    telling = np.abs(errors[batch.sample][(is_counted & (counts[codes] > 1))[batch.sample]])
    overall = float(np.minimum(telling, np.quantile(telling, 0.98)).mean()) if len(telling) else 0.0
    if not overall > 1e-9:
        overall = 0.01
    own = np.bincount(codes, is_counted * np.minimum(np.abs(errors), CLASSIC_Z * overall), size)
    spreads = (own + tuning.entities.borrowed_rows * overall) / (
        np.maximum(counts - 1, 0) + tuning.entities.borrowed_rows
    )
    spreads *= np.sqrt(1 + 2 / np.maximum(counts, 1))
    z = (errors / spreads[codes]).clip(-1e6, 1e6)
    low_weight = tuning.entities.low_amount_weight if quantity.columns == (batch.roles.amount,) else 1
    signal = BASELINE.of(context, *quantity.columns)
    return Signals(
        # The view allows for the context's own spread. The plain departure, "so many times the usual", can tell more.
        features={signal: soften(batch.own((errors / overall).clip(-1e6, 1e6)) / 2)},
        views={signal: batch.view(np.maximum(z, -low_weight * z))},
    )


def _explain_baseline(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    context, *others = signal.about
    columns, glossary = tuple(others), facts.glossary
    actual, name = float(raw_values(facts.row, columns)[0]), " per ".join(map(glossary.name, columns))
    is_column = context in facts.row
    if not np.isfinite(actual) or (is_column and facts.is_blank(context)):
        return
    whole = facts.sharing(context, *columns) if is_column else None
    peers = (_sampled_peers(facts, context) if whole is None else whole).drop(facts.key, errors="ignore")
    where = f" for {facts.named(context)}" if is_column else context
    about = (*columns, *filter(None, [context if is_column else context and facts.roles.time]))

    values = raw_values(peers, columns)
    usual, values = Usual.of(values), values[np.isfinite(values)]
    if usual:
        if usual.excludes(actual):
            yield usual.reason(glossary, actual, about, name, where)
        return
    if whole is None or not len(values):
        return
    # Too few rows to call anything usual, so say what they hold.
    earlier = raw_values(facts.before(peers), columns)
    text = f"{name} is {glossary.value(columns[0], actual)}"
    if np.isfinite(earlier).any() and 0 < FAR * (highest := float(np.nanmax(earlier))) <= actual:
        text += f", {multiple(actual / highest)} the earlier highest{where}, {glossary.value(columns[0], highest)}"
        yield Reason(text, about, actual)
    elif values.min() > 0 and not values.min() / FAR < actual < values.max() * FAR:
        span = glossary.range(columns[0], values.min(), values.max())
        yield Reason(f"{text}, against {span} in {glossary.rows(len(values), 'other')}{where}", about, actual)


def _sampled_peers(facts: RowFacts, context: str) -> pd.DataFrame:
    reference = facts.background.reference
    if context in facts.row:
        return reference[reference[context] == facts.cell(context)]
    if not context:
        return reference
    clock = Clock.of(pd.concat([facts.row[facts.roles.time], reference[facts.roles.time]]))
    seasons = clock.seasons().get(context) if clock else None
    if seasons is None or not seasons[0]:
        return reference.iloc[:0]
    return reference[seasons[1:] == seasons[0]]


def _explain_ratio(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    return _explain_baseline(facts, BASELINE.of("", *signal.about))


FAMILY = Family(baseline_signals, {BASELINE: _explain_baseline, RATIO: _explain_ratio})
