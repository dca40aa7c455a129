"""A number against what is usual in its context: its entity, its peer group, or its hour and season."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Matrix, Scores, soften
from detection.clock import TimeContext
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.wording import number, span

USUAL_SPREADS = 2.5
"""The usual range, in mean absolute deviations: about 95% of rows."""


BASELINE = SignalKind("own baseline")
RATIO = SignalKind("ratio", Picture.RELATION)
_EDGES = {SignalKind("expected"): 0, SignalKind("low"): -USUAL_SPREADS, SignalKind("high"): USUAL_SPREADS}


@dataclass(frozen=True)
class Quantity:
    """A column, or the amount for each unit of another, on a scale where it is roughly symmetric."""

    columns: tuple[str, ...]
    values: Scores
    unit: float
    is_logged: bool

    @classmethod
    def of(cls, batch: Batch, columns: tuple[str, ...]) -> "Quantity":
        values = raw_values(batch.known, columns)
        usual = values[batch.sample]
        sizes = np.abs(usual[np.isfinite(usual) & (usual != 0)])
        if not len(sizes):
            return cls(columns, values, 1.0, False)
        low, middle, high = np.quantile(sizes, [0.05, 0.5, 0.95])
        is_logged = bool(high - middle > 1.5 * (middle - low)) and (usual < 0).mean() < 0.1
        unit = float(low / 100 if len(columns) > 1 else low if is_logged else middle)
        with np.errstate(over="ignore"):
            scaled = (values / unit).clip(-1e30, 1e30)
        return cls(columns, np.arcsinh(scaled) if is_logged else scaled, unit, is_logged)

    def in_own_units(self, values: Scores) -> Scores:
        with np.errstate(over="ignore"):
            own = self.unit * (np.sinh(values) if self.is_logged else values)
            return (own if (self.values < 0).any() else own.clip(min=0)).astype(np.float32)


def raw_values(rows: pd.DataFrame, columns: tuple[str, ...]) -> Scores:
    values = rows[columns[0]].to_numpy(float)
    if len(columns) == 1:
        return values
    with np.errstate(all="ignore"):
        ratios = values / rows[columns[1]].to_numpy(float)
    return np.where(np.isfinite(ratios), ratios, np.nan)


def baseline_signals(batch: Batch) -> Signals:
    roles, signals = batch.roles, Signals()
    contexts = {
        name: batch.codes(name) for name in (*roles.entities, *roles.categories)[: tuning.baselines.most_contexts]
    }
    contexts |= batch.clock.seasons() if batch.clock else {}
    ratios = _ratios(batch)
    quantities = {columns: Quantity.of(batch, columns) for columns in ratios}
    for columns, quantity in quantities.items():
        signals.features[RATIO.of(*columns)] = batch.own(quantity.values + np.log(quantity.unit))
    wanted = [(columns, "") for columns in ratios]
    for columns, context in (
        *wanted,
        *_telling_contexts(batch, [*((name,) for name in roles.numbers), *ratios], contexts),
    ):
        if columns not in quantities:
            quantities[columns] = Quantity.of(batch, columns)
        codes = contexts[context] if context else np.ones(len(batch.known), np.int64)
        signals.update(_against_context(batch, quantities[columns], context, codes))
    return signals


def _ratios(batch: Batch) -> list[tuple[str, ...]]:
    """The amount for each unit of a measure that it grows with, such as a price."""
    amount, reference = batch.roles.amount, batch.reference[list(batch.roles.numbers)]
    if not amount:
        return []
    positive = reference.loc[:, (reference > 0).sum() > 0.9 * reference.count()]
    if amount not in positive:
        return []
    logs = np.log(positive.where(positive > 0))
    tighter = logs.rsub(logs[amount], axis=0).drop(columns=amount).std() / logs[amount].std()
    ties = logs.drop(columns=amount).loc[:, tighter < 1.2].corrwith(logs[amount]) if len(logs) > 2 else tighter[:0]
    return [
        (amount, name)
        for name in ties[ties > tuning.baselines.least_correlation].nlargest(tuning.baselines.most_ratios).index
    ]


def _telling_contexts(
    batch: Batch, quantities: list[tuple[str, ...]], contexts: dict[str, Codes]
) -> Iterator[tuple[tuple[str, ...], str]]:
    if not quantities or not contexts:
        return
    table = pd.DataFrame(np.column_stack([raw_values(batch.reference, columns) for columns in quantities]))
    ranks = (table.rank(pct=True) - table.rank(pct=True).mean()).fillna(0).to_numpy(np.float32)
    ties = np.column_stack([_likeness(ranks, codes[batch.sample]) for codes in contexts.values()])
    amount = batch.roles.amount
    # The amount's contexts come first, and its entities' always count: that is the question an analyst asks.
    ties[[columns[0] == amount for columns in quantities]] *= 2
    if amount:
        ties[0, : len(batch.roles.entities)] += 1
    for place in np.argsort(-ties, axis=None, kind="stable")[: tuning.baselines.most_baselines]:
        line, column = divmod(int(place), len(contexts))
        if ties[line, column] > tuning.baselines.least_correlation:
            yield quantities[line], list(contexts)[column]


def _likeness(ranks: Matrix, codes: Codes) -> Scores:
    """How much two rows of one context correlate in each quantity, less what chance could give."""
    order = np.argsort(codes, kind="stable")
    pairs = np.flatnonzero((codes[order][1:] == codes[order][:-1]) & (codes[order][1:] > 0))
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
    own = np.bincount(codes, is_counted * np.minimum(np.abs(errors), tuning.baselines.clipped_at * overall), size)
    spreads = (own + tuning.baselines.borrowed_rows * overall) / (
        np.maximum(counts - 1, 0) + tuning.baselines.borrowed_rows
    )
    spreads *= np.sqrt(1 + 2 / np.maximum(counts, 1))
    z = (errors / spreads[codes]).clip(-1e6, 1e6)
    low_weight = tuning.baselines.low_amount_weight if quantity.columns == (batch.roles.amount,) else 1
    signal, own_codes = BASELINE.of(context, *quantity.columns), codes[-batch.size :]
    return Signals(
        # The view allows for the context's own spread. The plain departure, "so many times the usual", can tell more.
        features={signal: soften(batch.own((errors / overall).clip(-1e6, 1e6)) / 2)},
        views={signal: batch.view(np.maximum(z, -low_weight * z))},
        details={
            edge.of(*signal.about): quantity.in_own_units(centres + reach * spreads)[own_codes]
            for edge, reach in _EDGES.items()
        },
    )


def _explain_baseline(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    context, *columns = signal.about
    actual = float(raw_values(facts.row, tuple(columns))[0])
    expected, low, high = (float(facts.details[edge.of(*signal.about)]) for edge in _EDGES)
    if not np.isfinite([actual, expected, low, high]).all():
        return
    is_column, time = context in facts.row, facts.roles.time
    where = f" for {facts.named(context)}" if is_column else context
    times = actual / expected if expected > 0 and low >= 0 else 0
    side = "above" if actual > high else "below" if actual < low else "within"
    text = f"{' per '.join(columns)} is {number(actual, expected)}, "
    if actual > high and times >= 2:
        text += f"{times:,.{int(times < 10)}f} times the usual {number(expected)}{where} ({span(low, high)})"
    else:
        text += f"{side} the usual {span(low, high)}{where}"
    related = (context,) if is_column else (time,) if context in set(TimeContext) and time else ()
    yield Reason(text, (*columns, *related), actual, expected, low, high)


def _explain_ratio(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    return _explain_baseline(facts, BASELINE.of("", *signal.about))


FAMILY = Family(baseline_signals, {BASELINE: _explain_baseline, RATIO: _explain_ratio})
