"""Short conditions that part confirmed alerts from rejected ones: drawn from earlier verdicts, tested on later ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Mask
from detection.evaluation.precision import Tally
from detection.tables.conditions import Condition, Operator

DRAWN_SHARE = 2 / 3
MOST_CONDITIONS, MOST_RULES = 3, 3
LEAST_ALERTS = 8
"""That a rule holds for, in each part."""
WATCH_PRECISION, MUTE_PRECISION = 0.7, 0.03
LEAST_GAIN = 0.1
"""In precision, over the other alerts. Several rules are tried, so one may seem a little better by luck."""
VALUES_TRIED = 10
"""The commonest of each category or entity."""


@dataclass(frozen=True)
class SuggestedRule:
    conditions: tuple[Condition, ...]
    is_mute: bool
    drawn: Tally
    tested: Tally
    """The later alerts that it holds for."""
    others: Tally
    """The later alerts that it does not hold for."""


def suggest_rules(rows: pd.DataFrame, real: Mask) -> list[SuggestedRule]:
    """`rows` come in the order of their verdicts. The rules that held for most come first, and overlap little."""
    from sklearn.tree import DecisionTreeClassifier  # Slow to load, and few pages need it.

    is_drawn = np.arange(len(real)) < DRAWN_SHARE * len(real)
    tests = dict(_tests(rows, is_drawn))
    if not tests or len(set(real[is_drawn])) < 2:
        return []
    matrix = np.column_stack(list(tests.values()))
    tree = DecisionTreeClassifier(max_depth=MOST_CONDITIONS, min_samples_leaf=LEAST_ALERTS, random_state=0)
    nodes = tree.fit(matrix[is_drawn], real[is_drawn]).tree_

    def tally(chosen: Mask) -> Tally:
        return Tally(int(real[chosen].sum()), int((~real[chosen]).sum()))

    def below(node: int, conditions: tuple[Condition, ...], holds: Mask) -> Iterator[SuggestedRule]:
        drawn, tested, others = tally(holds & is_drawn), tally(holds & ~is_drawn), tally(~holds & ~is_drawn)
        if conditions and (is_mute := _holds_up(drawn, tested, others)) is not None:
            yield SuggestedRule(conditions, is_mute, drawn, tested, others)
        elif nodes.children_left[node] >= 0:
            test, passes = list(tests.items())[nodes.feature[node]]
            # A column that is one value is none of the others.
            kept = tuple(each for each in conditions if (each.column, each.operator) != (test.column, Operator.IS_NOT))
            yield from below(nodes.children_right[node], (*kept, test), holds & passes)
            is_filled = rows[test.column].notna().to_numpy()
            yield from below(nodes.children_left[node], (*conditions, _opposite(test)), holds & ~passes & is_filled)

    found = sorted(below(0, (), np.ones(len(real), bool)), key=lambda each: -each.tested.reviewed)
    return found[:MOST_RULES]


def _tests(rows: pd.DataFrame, is_drawn: Mask) -> Iterator[tuple[Condition, Mask]]:
    """Numbers are cut at their deciles, rounded as a person would write them."""
    for name, values in rows.items():
        earlier = values[is_drawn].dropna()
        if isinstance(values.dtype, pd.CategoricalDtype):
            for value in earlier.value_counts().loc[lambda counts: counts >= LEAST_ALERTS].index[:VALUES_TRIED]:
                yield Condition(str(name), Operator.IS, str(value)), (values == value).to_numpy()
        elif len(earlier):
            for cut in sorted({float(f"{each:.2g}") for each in earlier.quantile(np.arange(1, 10) / 10)}):
                text = np.format_float_positional(cut, trim="-")
                yield Condition(str(name), Operator.IS_ABOVE, text), (values > cut).to_numpy()


def _opposite(test: Condition) -> Condition:
    return Condition(test.column, Operator.IS_NOT if test.operator is Operator.IS else Operator.IS_AT_MOST, test.value)


def _holds_up(drawn: Tally, tested: Tally, others: Tally) -> bool | None:
    """True for a mute, false for a watchlist, and None for neither. Later alerts must surely differ from the others."""
    before, after, rest = drawn.precision, tested.precision, others.precision
    if not (before and after and rest) or tested.reviewed < LEAST_ALERTS:
        return None
    if max(before.value, after.value) <= MUTE_PRECISION and after.high < rest.low:
        return True
    is_worth_watching = min(before.value, after.value) >= WATCH_PRECISION and after.low > rest.high + LEAST_GAIN
    return False if is_worth_watching else None
