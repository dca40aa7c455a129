"""Reasons about a row's own cells: against the column, against the other columns, or against its neighbours."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from detection.arrays import Mask, Matrix
from detection.glossary import Glossary
from detection.reasons import Reason
from detection.sentences import cell
from detection.signals.covariance import BlockDiagonal, residual_weights
from detection.signals.ranks import Ranks
from detection.signals.signal import VALUE
from detection.signals.space import Cloud, Space, commonest
from detection.signals.usual import Usual

MOST_REASONS = 3
CLASSIC_Z = 3.0
PLAINLY_EXTREME = 4.0
"""Beyond so many spreads a value explains its row's oddness better than any subtler account."""
LEAST_PULL = 0.15
"""A number whose prediction moves less than this with any other has no relation to speak of."""
NEIGHBOURS, SUSPECTS = 30, 8
CLEAR_MAJORITY = 0.75
"""Of a row's few neighbours. Even among three equally common labels, one often has half of them by chance."""
RARE_SHARE = 0.005
"""A combination is told if no more than this share of the rows has it."""


class Comparisons:
    """For any of the given `rows`, each passed as a frame of one row. The reference is a sample of `count` rows."""

    def __init__(
        self, reference: pd.DataFrame, space: Space, rows: pd.DataFrame, glossary: Glossary, count: int
    ) -> None:
        self._reference, self._space, self._keys, self._glossary = reference, space, rows.index, glossary
        self._which = "other" if len(reference) >= count else "sampled"
        cloud = Cloud(space, rows)
        self._spreads = cloud.spreads(slice(None))
        self._own_points = cloud.points(slice(None), self._spreads)

    def against_column(self, row: pd.DataFrame, column: str) -> Reason | None:
        """None for a value within the usual range."""
        actual, usual = float(row[column].iloc[0]), Usual.of(self._others(row, column))
        if not (usual and usual.excludes(actual)):
            return None
        return usual.reason(self._glossary, actual, (column,), self._glossary.name(column))

    def place_in_column(self, row: pd.DataFrame, column: str) -> Reason:
        """Where a value stands, however ordinary it is."""
        name, actual, others = self._glossary.name(column), float(row[column].iloc[0]), self._others(row, column)
        if np.isnan(actual):
            return Reason(f"{name} is blank", (column,))
        text, others = f"{name} is {self._glossary.value(column, actual)}", others[~np.isnan(others)]
        lower, higher = int((others < actual).sum()), int((others > actual).sum())
        if lower or higher:
            side, count = ("higher", lower) if lower >= higher else ("lower", higher)
            text += f", {side} than in {count:,} of {self._glossary.rows(len(others), self._which)}"
        return Reason(text, (column,), actual)

    def farthest_out(self, row: pd.DataFrame, beyond: float = 0) -> list[str]:
        """The few numbers that lie farthest from their columns' centres, if beyond so many spreads."""
        spreads = np.abs(self._spreads[:, self._place(row)])
        dimensions = np.argsort(-spreads, kind="stable")[: min(int((spreads > beyond).sum()), MOST_REASONS)]
        return [self._space.numbers[dimension] for dimension in dimensions]

    def extremes(self, row: pd.DataFrame, beyond: float) -> list[Reason]:
        return [*filter(None, (self.against_column(row, column) for column in self.farthest_out(row, beyond)))]

    def against_relation(self, row: pd.DataFrame, beyond: float) -> Iterator[Reason]:
        """The number that the others predict worst, if by more than so many spreads, beside rows alike in those."""
        numbers = self._space.numbers
        if len(numbers) < 2 or len(self._reference) <= 2 * NEIGHBOURS:
            return
        scores, own_scores, weights = self._relations
        own = own_scores[:, self._place(row)]
        errors = weights @ (own - scores.mean(axis=1))
        dimension = int(np.abs(errors).argmax())
        [predictors] = weights[np.array([dimension])]
        pulls = np.abs(predictors) / predictors[dimension]
        pulls[dimension] = 0
        if abs(errors[dimension]) <= beyond or pulls.max() < LEAST_PULL:
            return
        causes = [cause for cause in np.argsort(-pulls)[:2] if pulls[cause] > pulls.max() / 2]
        distances = np.abs(scores[causes] - own[causes, None]).max(axis=0)
        nearest = self._reference.iloc[np.argpartition(distances, NEIGHBOURS)[:NEIGHBOURS]]
        yield from self._among_alike(row, numbers[dimension], [numbers[cause] for cause in causes], nearest)

    def rare_combination(self, row: pd.DataFrame) -> Iterator[Reason]:
        """Two or three cells that are each common enough, and that hardly any other row has together."""
        is_other = self._reference.index != row.index[0]
        traits = {column: self._trait(row, column) for column in self._suspects(row)}
        rows, limit = int(is_other.sum()), RARE_SHARE * is_other.sum()
        matches = {column: has[is_other] for column, (_, has) in traits.items() if has[is_other].sum() > limit}
        for size in (2, 3):
            counts = {
                columns: int(np.logical_and.reduce([matches[column] for column in columns]).sum())
                for columns in combinations(matches, size)
            }
            # Of those that are equally rare, the one that chance would make commonest says most.
            by_chance = {columns: rows * np.prod([matches[name].mean() for name in columns]) for columns in counts}
            rare = [columns for columns, count in counts.items() if count <= limit]
            if rare:
                columns = max(rare, key=lambda columns: (by_chance[columns] + 1) / (counts[columns] + 1))
                cells = " with ".join(traits[column][0] for column in columns[:2])
                cells += "".join(f" and {traits[column][0]}" for column in columns[2:])
                how_many = f"only {counts[columns]:,}" if counts[columns] else "none"
                text = f"A rare combination: {cells}, as in {how_many} of {self._glossary.rows(rows, self._which)}"
                yield Reason(text, columns)
                return

    def against_neighbours(self, row: pd.DataFrame) -> Iterator[Reason]:
        """The cells without which the row would be nearest to others, with what those others have there."""
        others = np.flatnonzero(self._reference.index != row.index[0])
        gaps = (self._points[:, others] - self._own_points[:, [self._place(row)]]) ** 2
        if not gaps.size:
            return
        # A category's flags are left out together, or the neighbours would be chosen for having one of its labels.
        columns = [signal.about[0] for signal in self._space.signals]
        firsts = np.flatnonzero(~pd.Index(columns).duplicated())
        gaps = np.add.reduceat(gaps, firsts) if len(firsts) < len(columns) else gaps
        whole, count = gaps.sum(axis=0, dtype=float), min(NEIGHBOURS // 2, len(others))
        suspects = np.argsort(-gaps[:, np.argpartition(whole, count - 1)[:count]].sum(axis=1), kind="stable")[:SUSPECTS]
        # Rounded, so that what the subtraction leaves of a suspect does not choose among rows that are equally near.
        without = (whole - gaps[suspects]).round(6)
        nearest = np.argpartition(without, count - 1, axis=1)[:, :count]
        blame = np.take_along_axis(gaps[suspects], nearest, axis=1).mean(axis=1)
        for place in np.argsort(-blame, kind="stable")[: int((blame > blame.max() / 2).sum())]:
            suspect = self._space.signals[firsts[suspects[place]]]
            theirs = self._reference[suspect.about[0]].iloc[others[nearest[place]]]
            tell = self._other_number if suspect.kind == VALUE else self._other_label
            if reason := tell(row, theirs):
                yield reason

    def _among_alike(self, row: pd.DataFrame, column: str, causes: list[str], near: pd.DataFrame) -> Iterator[Reason]:
        is_alike, spans = self._reference.index != row.index[0], []
        for cause in causes:
            values = np.append(near[cause].dropna(), row[cause].iloc[0])
            if np.isnan(values).any():
                return
            is_alike &= self._reference[cause].between(values.min(), values.max()).to_numpy()
            spans.append(f"{self._glossary.name(cause)} of {self._glossary.range(cause, values.min(), values.max())}")
        actual, usual = float(row[column].iloc[0]), Usual.of(self._reference[column].to_numpy()[is_alike])
        if usual and usual.excludes(actual):
            where = f" for rows with {' and '.join(spans)}"
            yield usual.reason(self._glossary, actual, (column, *causes), self._glossary.name(column), where)

    def _suspects(self, row: pd.DataFrame) -> list[str]:
        """The columns in which the row is farthest from the average."""
        gaps = np.abs(self._own_points[:, self._place(row)] - self._points.mean(axis=1))
        signals = self._space.signals
        columns = dict.fromkeys(
            signals[dimension].about[0] for dimension in np.argsort(-gaps, kind="stable")[: 4 * SUSPECTS]
        )
        return [column for column in columns if pd.notna(row[column].iloc[0])][:SUSPECTS]

    def _trait(self, row: pd.DataFrame, column: str) -> tuple[str, Mask]:
        """A cell in words, and the reference rows that are like it: a label exactly, a number as far out or more."""
        actual, theirs = row[column].iloc[0], self._reference[column]
        if isinstance(actual, str):
            return self._glossary.label(column, actual, int(row.index[0])), (theirs == actual).to_numpy()
        at_least, at_most = theirs.to_numpy() >= actual, theirs.to_numpy() <= actual
        side, has = ("more", at_least) if at_least.sum() <= at_most.sum() else ("less", at_most)
        return f"{self._glossary.name(column)} of {self._glossary.value(column, actual)} or {side}", has

    def _other_number(self, row: pd.DataFrame, theirs: pd.Series) -> Reason | None:
        column = str(theirs.name)
        if plain := self.against_column(row, column):
            return plain
        actual, usual = float(row[column].iloc[0]), Usual.of(theirs.to_numpy())
        if not (usual and usual.excludes(actual)):
            return None
        where = " for rows that are otherwise like it"
        return usual.reason(self._glossary, actual, (column,), self._glossary.name(column), where)

    def _other_label(self, row: pd.DataFrame, theirs: pd.Series) -> Reason | None:
        column, usual = str(theirs.name), next(iter(commonest(theirs, 1)), None)
        own = row[column].iloc[0]
        if own == usual or (theirs == usual).mean() < CLEAR_MAJORITY:
            return None
        text = f"{self._glossary.name(column)} is {cell(column, own, int(row.index[0]))}"
        return Reason(f"{text}, where rows that are otherwise like it mostly have {cell(column, usual)}", (column,))

    def _others(self, row: pd.DataFrame, column: str) -> np.ndarray:
        return self._reference[column].to_numpy()[self._reference.index != row.index[0]]

    def _place(self, row: pd.DataFrame) -> int:
        return self._keys.get_loc(row.index[0])

    @cached_property
    def _points(self) -> Matrix:
        return self._space.points(self._reference)

    @cached_property
    def _relations(self) -> tuple[Matrix, Matrix, BlockDiagonal]:
        numbers = self._points[: len(self._space.numbers)]
        ranks = Ranks(numbers)
        scores = ranks.normal_scores(numbers)
        return scores, ranks.normal_scores(self._own_points), residual_weights(scores)
