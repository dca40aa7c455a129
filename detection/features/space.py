"""Rows as points: numbers on one scale, and the commonest categories as flags."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import PIECE_CELLS, Matrix, in_pieces, soften
from detection.detectors.scaling import Scale
from detection.features.kinds import Kind
from detection.tables.roles import Roles

SOFT_FROM = 1.5
"""Spreads from the centre at which a value starts to count logarithmically, so that no skewed column rules."""
FLAG = 1.5
"""A differing category counts as about two spreads of distance."""
LEVELS_A_COLUMN, MOST_LEVELS = 12, 192
"""Rarer categories are left to the views and the verdicts that are made for them."""


@dataclass(frozen=True)
class Space:
    """Points are float32, with one line for each dimension and one column for each row."""

    numbers: tuple[str, ...]
    scale: Scale
    levels: tuple[tuple[str, str], ...]
    """Columns with one of their values."""

    @classmethod
    def of(cls, reference: pd.DataFrame, roles: Roles) -> Self:
        numbers = tuple(sorted(roles.numbers))
        categories = [name for name in sorted(roles.categories) if reference[name].nunique(dropna=False) > 1]
        each = min(LEVELS_A_COLUMN, max(MOST_LEVELS // max(len(categories), 1), 1))
        levels = [(name, level) for name in categories for level in commonest(reference[name], each)]
        return cls(numbers, Scale.of(reference[list(numbers)].to_numpy(float)), tuple(levels))

    @property
    def names(self) -> list[str]:
        return [*map(Kind.VALUE.of, self.numbers), *(Kind.LEVEL.of(*level) for level in self.levels)]

    def spreads(self, rows: pd.DataFrame) -> Matrix:
        """How far each number is from its column's centre."""
        spreads = np.empty((len(self.numbers), len(rows)), np.float32)
        columns = [rows[name].to_numpy(float) for name in self.numbers]
        step = max(PIECE_CELLS // max(len(columns), 1), 512)
        for start in range(0, len(rows) if columns else 0, step):
            spreads[:, start : start + step] = self.scale.apply(
                np.array([c[start : start + step] for c in columns]).T
            ).T
        return spreads

    def points(self, rows: pd.DataFrame, spreads: Matrix | None = None) -> Matrix:
        points = np.empty((len(self.numbers) + len(self.levels), len(rows)), np.float32)
        points[: len(self.numbers)] = self.spreads(rows) if spreads is None else spreads
        for piece in in_pieces(points[: len(self.numbers)].reshape(-1)):
            piece[:] = SOFT_FROM * soften(piece / SOFT_FROM)
        for line, (name, level) in enumerate(self.levels, len(self.numbers)):
            np.multiply(rows[name].array == level, FLAG, out=points[line], casting="unsafe")
        return points


def commonest(labels: pd.Series, count: int) -> list[str]:
    """Between equally common values the first met wins, so that the order in which a file codes them has no say."""
    codes, firsts, counts = np.unique(labels.array.codes, return_index=True, return_counts=True)
    best = [code for code in codes[np.lexsort((firsts, -counts))][: count + 1] if code >= 0][:count]
    return list(labels.array.categories[best])


def squared_distances(some: Matrix, others: Matrix) -> Matrix:
    """One line for each of `some` points, and one column for each of the `others`."""
    squares = some.T @ others
    squares *= -2
    squares += np.einsum("ij,ij->j", others, others)
    squares += np.einsum("ij,ij->j", some, some)[:, None]
    return np.maximum(squares, 0, out=squares)
