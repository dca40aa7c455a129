"""Relations between two columns that tell confirmed rows from others far better than either column does alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np
import pandas as pd

from detection.arrays import Mask, Scores
from detection.signals.signal import Signal, SignalKind
from detection.tables.roles import Roles

LEARNED_RELATION = SignalKind("learned relation")

MOST_COLUMNS, MOST_ROWS, MOST_RELATIONS = 12, 1_000, 4
"""The pairs among so many numbers are tried on so many rows of each outcome. The cost grows with the square."""
LEAD = 1.5
"""A relation tells so many times what the best column does. Less would mistake two plain causes for one relation."""


class Operation(StrEnum):
    EQUALS = "equals"
    MINUS = "minus"
    PER = "per"


@dataclass(frozen=True)
class Relation:
    """It holds for a row whose figure lies from `low` to `high`."""

    first: str
    operation: Operation
    second: str
    low: float = -np.inf
    high: float = np.inf

    @property
    def signal(self) -> Signal:
        return LEARNED_RELATION.of(self.first, self.second, self.operation)

    def figures(self, rows: pd.DataFrame) -> Scores:
        """An equality is 1 or 0. Blanks give NaN, and so do two zeros, which are equal for no reason."""
        first, second = rows[self.first], rows[self.second]
        if isinstance(first.dtype, pd.CategoricalDtype):
            same_codes = np.append(second.cat.categories.get_indexer(first.cat.categories), -1)[first.array.codes]
            return np.where(first.isna() | second.isna(), np.nan, same_codes == second.array.codes)
        one, other = first.to_numpy(float), second.to_numpy(float)
        if self.operation is Operation.EQUALS:
            return np.where(np.abs(one) + np.abs(other) > 0, one == other, np.nan)
        with np.errstate(all="ignore"):
            figures = one - other if self.operation is Operation.MINUS else one / other
        return np.where(np.isfinite(figures), figures, np.nan)

    def holds(self, rows: pd.DataFrame) -> Mask:
        figures = self.figures(rows)
        return (figures >= self.low) & (figures <= self.high)


def find_relations(confirmed: pd.DataFrame, ordinary: pd.DataFrame, roles: Roles) -> tuple[Relation, ...]:
    """Each leads by more than the best of so many tries would by chance. One pair of columns gives one at most."""
    rows = pd.concat([confirmed.iloc[-MOST_ROWS:], ordinary.iloc[-MOST_ROWS:]])
    is_confirmed = np.arange(len(rows)) < min(len(confirmed), MOST_ROWS)
    alone = {name: _best_cut(rows[name].to_numpy(float), is_confirmed)[0] for name in sorted(roles.numbers)}
    numbers = sorted(sorted(alone, key=lambda name: -alone[name])[:MOST_COLUMNS])
    tries = list(_tries(numbers, sorted((*roles.entities, *roles.categories))[:MOST_COLUMNS], rows))

    gains = {}
    for relation in tries:
        gain, low, high = _best_cut(relation.figures(rows), is_confirmed)
        gains[replace(relation, low=low, high=high)] = gain
    bar = LEAD * max(alone.values(), default=0) + np.log(max(len(tries), 1) * is_confirmed.sum())
    best: dict[frozenset[str], Relation] = {}
    for relation in sorted(gains, key=lambda relation: -gains[relation]):
        if gains[relation] > bar:
            best.setdefault(frozenset((relation.first, relation.second)), relation)
    return tuple(best.values())[:MOST_RELATIONS]


def _tries(numbers: Sequence[str], labels: Sequence[str], rows: pd.DataFrame) -> Iterator[Relation]:
    for first, second in combinations(numbers, 2):
        yield from (Relation(first, operation, second) for operation in Operation)
    seen = {name: set(rows[name].dropna().unique().tolist()) for name in labels}
    for first, second in combinations(labels, 2):
        if seen[first] & seen[second]:
            yield Relation(first, Operation.EQUALS, second)


def _best_cut(figures: Scores, is_confirmed: Mask) -> tuple[float, float, float]:
    """The log likelihood that the best threshold gains, and the range on its riskier side."""
    order = np.argsort(figures)[: np.count_nonzero(~np.isnan(figures))]
    rising, finds = figures[order], is_confirmed[order].cumsum()
    cuts = np.flatnonzero(rising[1:] > rising[:-1])
    if not len(cuts):
        return 0, np.inf, np.inf
    below, above = (finds[cuts], cuts + 1), (finds[-1] - finds[cuts], len(order) - cuts - 1)
    gains = _log_likelihood(*below) + _log_likelihood(*above) - _log_likelihood(finds[-1], len(order))
    best = gains.argmax()
    threshold = float(rising[cuts[best]] / 2 + rising[cuts[best] + 1] / 2)
    is_riskier_below = below[0][best] / below[1][best] > above[0][best] / above[1][best]
    return (float(gains[best]), -np.inf, threshold) if is_riskier_below else (float(gains[best]), threshold, np.inf)


def _log_likelihood(finds: np.ndarray, rows: np.ndarray | int) -> Scores:
    share = finds / rows
    return finds * np.log(share + 1e-12) + (rows - finds) * np.log(1 - share + 1e-12)
