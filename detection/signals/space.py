"""Rows as points: numbers on one scale, and the commonest categories as flags."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import PIECE_CELLS, Matrix, in_pieces, soften
from detection.scaling import Scale
from detection.signals.signal import LEVEL, VALUE, Signal
from detection.tables.roles import Roles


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
        each = min(tuning.geometry.levels_a_column, max(tuning.geometry.most_levels // max(len(categories), 1), 1))
        levels = [(name, level) for name in categories for level in commonest(reference[name], each)]
        return cls(numbers, Scale.of(reference[list(numbers)].to_numpy(float)), tuple(levels))

    @property
    def signals(self) -> list[Signal]:
        return [*map(VALUE.of, self.numbers), *(LEVEL.of(*level) for level in self.levels)]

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
            piece[:] = tuning.geometry.logarithmic_from * soften(piece / tuning.geometry.logarithmic_from)
        labels = {name: rows[name].array for name in dict(self.levels)}
        for line, (name, level) in enumerate(self.levels, len(self.numbers)):
            values = labels[name].categories
            np.multiply(
                level in values and labels[name].codes == values.get_loc(level),
                tuning.geometry.flag_size,
                out=points[line],
                casting="unsafe",
            )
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


def residual_weights(reference: Matrix) -> Matrix:
    """Turns centred points into each dimension's error, in spreads, when it is predicted from the others."""
    covariance = np.cov(reference, dtype=float)
    precision = np.linalg.inv(covariance + tuning.geometry.ridge * np.eye(len(reference)))
    spread = np.sqrt(np.einsum("ij,ij->i", precision @ covariance, precision).clip(min=0))
    return (precision / np.maximum(spread, 0.3 * np.sqrt(np.diag(precision)))[:, None]).astype(np.float32)


def whitening(reference: Matrix) -> Matrix:
    """Turns points so that their dimensions are uncorrelated, and equally spread."""
    if min(reference.shape) < 2:
        return np.eye(len(reference), dtype=np.float32)
    variances, axes = np.linalg.eigh(np.cov(reference, dtype=float))
    scale = np.sqrt(variances.clip(min=0) + tuning.geometry.whitening_ridge * max(variances.mean(), 1e-3))
    return (axes / scale).T.astype(np.float32)
