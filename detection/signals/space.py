"""Rows as points: numbers on one scale, and the commonest categories as flags."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import THREADS, Keys, Matrix, Scores, bands, is_one_run, soften
from detection.scaling import Scale
from detection.signals.signal import LEVEL, VALUE, Signal
from detection.tables.roles import Roles

LEVELS_A_COLUMN, MOST_LEVELS = 12, 192
"""A category's commonest values get a flag each, up to so many in all, beside its blank. More slow every distance."""
CLOUD_PIECE_CELLS, LEAST_PIECE_ROWS = 2**19, 2_048


@dataclass(frozen=True)
class Space:
    """Points are float32 matrices of dimensions by rows."""

    numbers: tuple[str, ...]
    scale: Scale
    levels: tuple[tuple[str, str | None], ...]
    """Columns with one of their values, or with None for a blank."""

    @classmethod
    def of(cls, reference: pd.DataFrame, roles: Roles) -> Self:
        numbers = tuple(sorted(roles.numbers))
        categories = [name for name in sorted(roles.categories) if reference[name].nunique(dropna=False) > 1]
        each = min(LEVELS_A_COLUMN, max(MOST_LEVELS // max(len(categories), 1), 1))
        levels = [(name, level) for name in categories for level in _flagged_levels(reference[name], each)]
        return cls(numbers, Scale.of(reference[list(numbers)].to_numpy(float)), tuple(levels))

    @cached_property
    def signals(self) -> list[Signal]:
        return [*map(VALUE.of, self.numbers), *(LEVEL.of(name, level or "") for name, level in self.levels)]

    def points(self, rows: pd.DataFrame) -> Matrix:
        cloud = Cloud(self, rows)
        if len(pieces := cloud.pieces()) < 2:
            return cloud.points(slice(None))
        with ThreadPoolExecutor(THREADS) as threads:
            return np.hstack(list(threads.map(cloud.points, pieces)))


class Cloud:
    """Rows in a space. Their points are made as they are asked for, since all at once would outweigh the rows."""

    def __init__(self, space: Space, rows: pd.DataFrame, positions: Keys | None = None) -> None:
        """Of all the rows, or of those at these positions."""
        self._scale, self._positions = space.scale, np.arange(len(rows)) if positions is None else positions
        self._numbers = [rows[name].to_numpy(float) for name in space.numbers]
        self._labels = [rows[name].array for name in dict(space.levels)]
        levels = [[level for _, level in group] for _, group in groupby(space.levels, itemgetter(0))]
        self._flagged = list(map(_codes_of_levels, self._labels, levels))
        self.dimensions = len(space.numbers) + len(space.levels)

    def __len__(self) -> int:
        return len(self._positions)

    def pieces(self) -> list[slice]:
        """Runs of rows, each small enough that its points stay in the processor's cache."""
        step = max(CLOUD_PIECE_CELLS // max(self.dimensions, 1), LEAST_PIECE_ROWS)
        return [slice(start, min(start + step, len(self))) for start in range(0, len(self), step)]

    def spreads(self, at: Keys | slice) -> Matrix:
        """How far each number is from its column's centre."""
        spreads, rows = np.empty((len(self._numbers), len(self._positions[at])), np.float32), self._rows(at)
        for dimensions in bands(*spreads.shape):
            values = np.array([column[rows] for column in self._numbers[dimensions]])
            spreads[dimensions] = self._scale.of_columns(dimensions).apply(values.T).T
        return spreads

    def points(self, at: Keys | slice, spreads: Matrix | None = None) -> Matrix:
        tuned = tuning.geometry
        spreads = self.spreads(at) if spreads is None else spreads
        points = np.empty((self.dimensions, spreads.shape[1]), np.float32)
        dimension, rows = len(spreads), self._rows(at)
        for band in bands(*spreads.shape):
            np.multiply(soften(spreads[band] / tuned.logarithmic_from), tuned.logarithmic_from, out=points[band])
        for labels, flagged in zip(self._labels, self._flagged, strict=True):
            has_level = labels.codes[rows] == flagged[:, None]
            np.multiply(has_level, np.float32(tuned.flag_size), out=points[dimension : dimension + len(flagged)])
            dimension += len(flagged)
        return points

    def _rows(self, at: Keys | slice) -> Keys | slice:
        """A slice where they are one run, which is read without a copy."""
        rows = self._positions[at]
        return slice(rows[0], rows[-1] + 1) if is_one_run(rows) else rows


def _flagged_levels(labels: pd.Series, count: int) -> list[str | None]:
    """A blank often says that a step was skipped, and without a flag it would lie near every row."""
    return [*commonest(labels, count), *([None] if labels.hasnans else [])]


def _codes_of_levels(labels: pd.Categorical, levels: list[str | None]) -> np.ndarray:
    """A blank's code is -1. A level that these rows lack gets one that no row has."""
    known = labels.categories
    codes = [-1 if level is None else known.get_loc(level) if level in known else -2 for level in levels]
    return np.array(codes, labels.codes.dtype)


def commonest(labels: pd.Series, count: int) -> list[str]:
    """Between equally common values the first met wins, so that the order in which a file codes them has no say."""
    codes, firsts, counts = np.unique(labels.array.codes, return_index=True, return_counts=True)
    best = [code for code in codes[np.lexsort((firsts, -counts))][: count + 1] if code >= 0][:count]
    return list(labels.array.categories[best])


def squared_norms(points: Matrix) -> Scores:
    return np.einsum("ij,ij->j", points, points)


def squared_distances(some: Matrix, others: Matrix) -> Matrix:
    """A matrix of `some` points by the `others`."""
    squares = some.T @ others
    squares *= -2
    squares += squared_norms(others)
    squares += squared_norms(some)[:, None]
    return np.maximum(squares, 0, out=squares)
