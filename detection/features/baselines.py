"""A number against what is usual in its context: its entity, its peer group, or its hour and season."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from detection.arrays import Matrix, Scores, soften
from detection.features.clock import Clock
from detection.features.kinds import Kind
from detection.features.scene import Codes, Scene
from detection.features.signals import Signals

LEAST_TIE = 0.25
"""A context is used when rows that share it correlate this much. Less would add baselines that are only noise."""
MOST_BASELINES, MOST_CONTEXTS, MOST_RATIOS = 12, 24, 3
BORROWED_ROWS = 4
"""Each context's spread is shrunk toward the overall one, as if it had this many more rows."""
CLIPPED_AT = 3.0
"""An outlier widens its context's spread no more than a row this many overall spreads out."""
USUAL_SPREADS = 2.5
"""The usual range, in mean absolute deviations: about 95% of rows."""
LOW_AMOUNT_WEIGHT = 0.5
"""Less is at stake in an amount that is too low."""


class Edge(StrEnum):
    EXPECTED = "expected"
    LOW = "low"
    HIGH = "high"

    def of(self, baseline: str) -> str:
        return f"{self} {baseline}"


@dataclass(frozen=True)
class Quantity:
    """A column, or the amount for each unit of another, on a scale where it is roughly symmetric."""

    columns: tuple[str, ...]
    values: Scores
    unit: float
    is_logged: bool

    @classmethod
    def of(cls, scene: Scene, columns: tuple[str, ...]) -> "Quantity":
        values = raw_values(scene.known, columns)
        usual = values[scene.sample]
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


def baseline_signals(scene: Scene, clock: Clock | None) -> Signals:
    roles, signals = scene.roles, Signals()
    contexts = {name: scene.codes(name) for name in (*roles.entities, *roles.categories)[:MOST_CONTEXTS]}
    contexts |= clock.seasons() if clock else {}
    ratios = _ratios(scene)
    quantities = {columns: Quantity.of(scene, columns) for columns in ratios}
    for columns, quantity in quantities.items():
        signals.features[Kind.RATIO.of(*columns)] = scene.kept(quantity.values + np.log(quantity.unit))
    wanted = [(columns, "") for columns in ratios]
    for columns, context in (
        *wanted,
        *_telling_contexts(scene, [*((name,) for name in roles.numbers), *ratios], contexts),
    ):
        if columns not in quantities:
            quantities[columns] = Quantity.of(scene, columns)
        codes = contexts[context] if context else np.ones(len(scene.known), np.int64)
        signals.update(_against_context(scene, quantities[columns], context, codes))
    return signals


def _ratios(scene: Scene) -> list[tuple[str, ...]]:
    """The amount for each unit of a measure that it grows with, such as a price."""
    amount, reference = scene.roles.amount, scene.reference[list(scene.roles.numbers)]
    if not amount:
        return []
    positive = reference.loc[:, (reference > 0).sum() > 0.9 * reference.count()]
    if amount not in positive:
        return []
    logs = np.log(positive.where(positive > 0))
    tighter = logs.rsub(logs[amount], axis=0).drop(columns=amount).std() / logs[amount].std()
    ties = logs.drop(columns=amount).loc[:, tighter < 1.2].corrwith(logs[amount]) if len(logs) > 2 else tighter[:0]
    return [(amount, name) for name in ties[ties > LEAST_TIE].nlargest(MOST_RATIOS).index]


def _telling_contexts(
    scene: Scene, quantities: list[tuple[str, ...]], contexts: dict[str, Codes]
) -> Iterator[tuple[tuple[str, ...], str]]:
    if not quantities or not contexts:
        return
    table = pd.DataFrame(np.column_stack([raw_values(scene.reference, columns) for columns in quantities]))
    ranks = (table.rank(pct=True) - table.rank(pct=True).mean()).fillna(0).to_numpy(np.float32)
    ties = np.column_stack([_likeness(ranks, codes[scene.sample]) for codes in contexts.values()])
    amount = scene.roles.amount
    # The amount's contexts come first, and its entities' always count: that is the question an analyst asks.
    ties[[columns[0] == amount for columns in quantities]] *= 2
    if amount:
        ties[0, : len(scene.roles.entities)] += 1
    for place in np.argsort(-ties, axis=None, kind="stable")[:MOST_BASELINES]:
        line, column = divmod(int(place), len(contexts))
        if ties[line, column] > LEAST_TIE:
            yield quantities[line], list(contexts)[column]


def _likeness(ranks: Matrix, codes: Codes) -> Scores:
    """How much two rows of one context correlate in each quantity, less what chance could give."""
    order = np.argsort(codes, kind="stable")
    pairs = np.flatnonzero((codes[order][1:] == codes[order][:-1]) & (codes[order][1:] > 0))
    if not len(pairs):
        return np.zeros(ranks.shape[1])
    covariance = (ranks[order[pairs]] * ranks[order[pairs + 1]]).mean(axis=0)
    return covariance / (ranks.var(axis=0) + 1e-9) - 2 / np.sqrt(len(pairs))


def _against_context(scene: Scene, quantity: Quantity, context: str, codes: Codes) -> Signals:
    size = codes.max() + 1
    is_counted = scene.is_usual & np.isfinite(quantity.values) & (codes > 0)
    grouped = pd.Categorical.from_codes(np.where(is_counted, codes, -1), np.arange(size), validate=False)
    centres = pd.Series(quantity.values).groupby(grouped, observed=False).median().to_numpy()
    counts = np.bincount(codes, is_counted, size)
    errors = np.nan_to_num(quantity.values - centres[codes], copy=False)
    telling = np.abs(errors[scene.sample][(is_counted & (counts[codes] > 1))[scene.sample]])
    overall = float(np.minimum(telling, np.quantile(telling, 0.98)).mean()) if len(telling) else 0.0
    if not overall > 1e-9:
        overall = 0.01
    own = np.bincount(codes, is_counted * np.minimum(np.abs(errors), CLIPPED_AT * overall), size)
    spreads = (own + BORROWED_ROWS * overall) / (np.maximum(counts - 1, 0) + BORROWED_ROWS)
    spreads *= np.sqrt(1 + 2 / np.maximum(counts, 1))
    z = (errors / spreads[codes]).clip(-1e6, 1e6)
    low_weight = LOW_AMOUNT_WEIGHT if quantity.columns == (scene.roles.amount,) else 1
    name, batch = Kind.BASELINE.of(context, *quantity.columns), codes[-scene.size :]
    edges = {Edge.EXPECTED: 0, Edge.LOW: -USUAL_SPREADS, Edge.HIGH: USUAL_SPREADS}
    return Signals(
        # The view allows for the context's own spread. The plain departure, "so many times the usual", can tell more.
        features={name: soften(scene.kept((errors / overall).clip(-1e6, 1e6)) / 2)},
        views={name: scene.view(np.maximum(z, -low_weight * z))},
        evidence={
            edge.of(name): quantity.in_own_units(centres + reach * spreads)[batch] for edge, reach in edges.items()
        },
    )
