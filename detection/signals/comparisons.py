"""Reasons about a row's own cells: against the column, against the other columns, or against its neighbours."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from detection.arrays import Matrix
from detection.reasons import Reason
from detection.signals.ranks import Ranks
from detection.signals.signal import VALUE
from detection.signals.space import Space, commonest, residual_weights
from detection.wording import number, quoted, span

MOST_REASONS = 3
USUAL = (0.05, 0.5, 0.95)
"""The quantiles of the usual range and of the expected value."""
CLASSIC_Z, CLASSIC_FENCE = 3.0, 1.5
PLAINLY_EXTREME = 4.0
"""Beyond so many spreads a value explains its row's oddness better than any subtler account."""
LEAST_PULL = 0.15
"""A number whose prediction moves less than this with any other has no relation to speak of."""
NEIGHBOURS, SUSPECTS = 12, 8


class Comparisons:
    """For any of the given `rows`, each passed as a frame of one row."""

    def __init__(self, reference: pd.DataFrame, space: Space, rows: pd.DataFrame) -> None:
        self._reference, self._space, self._keys = reference, space, rows.index
        self._spreads = space.spreads(rows)
        self._own_points = space.points(rows, self._spreads)

    def against_column(self, row: pd.DataFrame, column: str) -> Reason:
        actual, usual = float(row[column].iloc[0]), self._reference[column].dropna().to_numpy()
        if np.isnan(actual) or not len(usual):
            return Reason(f"{column} is {'blank' if np.isnan(actual) else number(actual)}", (column,))
        low, expected, high = np.quantile(usual, USUAL, method="nearest").tolist()
        side = "above" if actual > high else "below" if actual < low else "within"
        marks = "" if side == "within" else _marks(actual, usual)
        text = f"{column} is {number(actual, expected)}, {side} the usual {span(low, high)}{marks}"
        return Reason(text, (column,), actual, expected, low, high)

    def extremes(self, row: pd.DataFrame, beyond: float) -> list[Reason]:
        spreads = np.abs(self._spreads[:, self._place(row)])
        lines = np.argsort(-spreads, kind="stable")[: min(int((spreads > beyond).sum()), MOST_REASONS)]
        return [self.against_column(row, self._space.numbers[line]) for line in lines]

    def against_relation(self, row: pd.DataFrame, beyond: float) -> Iterator[Reason]:
        """The number that the others predict worst, with what they predict, if its error is beyond so many spreads."""
        if len(self._space.numbers) < 2 or len(self._reference) < 3:
            return
        own_scores, means, weights = self._relations
        scores = own_scores[:, self._place(row)] - means
        errors = weights @ scores
        line = int(np.abs(errors).argmax())
        column, pulls = self._space.numbers[line], np.abs(weights[line]) / weights[line, line]
        pulls[line] = 0
        actual, usual = float(row[column].iloc[0]), self._reference[column].dropna().to_numpy()
        if abs(errors[line]) <= beyond or pulls.max() < LEAST_PULL or np.isnan(actual) or not len(usual):
            return
        others = [self._space.numbers[other] for other in np.argsort(-pulls)[:2] if pulls[other] > pulls.max() / 2]
        fitted = means[line] + scores[line] + (np.array([-2, 0, 2]) - errors[line]) / weights[line, line]
        low, expected, high = np.quantile(usual, Ranks.share_of(fitted), method="nearest").tolist()
        given = " and ".join(f"{other} {number(row[other].iloc[0])}" for other in others)
        text = f"{column} is {number(actual, expected)}, where rows with {given} have {span(low, high)}"
        yield Reason(text, (column, *others), actual, expected, low, high)

    def against_neighbours(self, row: pd.DataFrame) -> Iterator[Reason]:
        """The cells without which the row would be nearest to others, with what those others have there."""
        others = np.flatnonzero(self._reference.index != row.index[0])
        gaps = (self._points[:, others] - self._own_points[:, [self._place(row)]]) ** 2
        if not gaps.size:
            return
        whole, count = gaps.sum(axis=0), min(NEIGHBOURS, len(others))
        suspects = np.argsort(-gaps[:, np.argpartition(whole, count - 1)[:count]].sum(axis=1), kind="stable")[:SUSPECTS]
        rest = whole - gaps[suspects]
        nearest = np.argpartition(rest, count - 1, axis=1)[:, :count]
        blame = np.take_along_axis(gaps[suspects], nearest, axis=1).mean(axis=1)
        blamed: set[str] = set()
        for place in np.argsort(-blame, kind="stable")[: int((blame > blame.max() / 2).sum())]:
            suspect = self._space.signals[suspects[place]]
            column, tell = suspect.about[0], self._unlike if suspect.kind == VALUE else _other_label
            theirs = self._reference[column].iloc[others[nearest[place]]]
            if column not in blamed and (reason := tell(row, theirs)):
                blamed.add(column)
                yield reason

    def _unlike(self, row: pd.DataFrame, theirs: pd.Series) -> Reason | None:
        column = str(theirs.name)
        plain = self.against_column(row, column)
        if plain.actual is None or plain.low is None or plain.high is None or theirs.isna().all():
            return None
        low, expected, high = np.quantile(theirs.dropna(), USUAL, method="nearest").tolist()
        if not plain.low <= plain.actual <= plain.high:
            return plain
        if low <= plain.actual <= high:
            return None
        text = f"{column} is {number(plain.actual, expected)}, where the rows most like it have {span(low, high)}"
        return Reason(text, (column,), plain.actual, expected, low, high)

    def _place(self, row: pd.DataFrame) -> int:
        return self._keys.get_loc(row.index[0])

    @cached_property
    def _points(self) -> Matrix:
        return self._space.points(self._reference)

    @cached_property
    def _relations(self) -> tuple[Matrix, Matrix, Matrix]:
        numbers = self._points[: len(self._space.numbers)]
        ranks = Ranks(numbers)
        scores = ranks.normal_scores(numbers)
        return ranks.normal_scores(self._own_points[: len(numbers)]), scores.mean(axis=1), residual_weights(scores)


def _other_label(row: pd.DataFrame, theirs: pd.Series) -> Reason | None:
    column, usual = str(theirs.name), next(iter(commonest(theirs, 1)), None)
    own = quoted(row[column].iloc[0])
    if own == quoted(usual):
        return None
    return Reason(f"{column} is {own}, where the rows most like it mostly have {quoted(usual)}", (column,))


@np.errstate(all="ignore")
def _marks(actual: float, usual: np.ndarray) -> str:
    """The textbook tests that the value fails."""
    first, third = np.quantile(usual, [0.25, 0.75])
    z, reach = (actual - usual.mean()) / usual.std(), CLASSIC_FENCE * (third - first)
    marks = [f"z = {z:,.1f}"] if CLASSIC_Z < abs(z) < 1e6 else []
    if reach and (actual < first - reach or actual > third + reach):
        marks.append(f"beyond {CLASSIC_FENCE} IQR")
    return f" ({', '.join(marks)})" if marks else ""
