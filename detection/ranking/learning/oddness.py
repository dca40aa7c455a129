"""How odd rows are before any verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Keys, Matrix, Scores
from detection.signals.families.geometry import EXTREME
from detection.signals.signal import SignalKind

CEILING, HALFWAY = 0.5, 11
"""Oddness alone makes a row an even bet at best, and half of that at this surprise. Neither changes the order."""


@dataclass(frozen=True)
class Oddness:
    kinds: tuple[SignalKind, ...]
    surprises: tuple[Scores, ...]
    """By kind, and then by assessed row. Unlike one matrix, they fit into the memory that assessing left free."""

    @classmethod
    def of(cls, views: pd.DataFrame) -> Self:
        kinds = kinds_of(views)
        return cls(kinds, tuple(_highest_by_kind(views, kinds, slice(None))))

    def at(self, rows: Keys) -> Matrix:
        return np.array([view.take(rows) for view in self.surprises])

    def chances(self, rows: Keys | slice = slice(None)) -> Scores:
        """The strongest view counts twice as much as the mean of all. The ceiling is never reached."""
        first, *others = (view[rows] for view in self.surprises)
        highest, total = first.copy(), first.astype(float)
        for view in others:
            np.maximum(highest, view, out=highest)
            total += view
        surprise = (2 * highest + total / len(self.kinds)) / 3
        ratios = HALFWAY / (surprise + 1e-9)
        return CEILING / (1 + ratios * ratios * ratios)


def kinds_of(views: pd.DataFrame) -> tuple[SignalKind, ...]:
    return tuple(sorted({signal.kind for signal in views})) or (EXTREME,)


def surprises_by_kind(views: pd.DataFrame, kinds: Sequence[SignalKind], rows: Keys | slice = slice(None)) -> Matrix:
    highest = _highest_by_kind(views, kinds, rows)
    return np.array(highest, np.float32).reshape(len(kinds), len(views.index[rows]))


def _highest_by_kind(views: pd.DataFrame, kinds: Sequence[SignalKind], rows: Keys | slice) -> list[Scores]:
    """Views of one kind count once, by their highest, so that many columns do not outvote the other kinds."""
    by_kind = {kind: np.zeros(len(views.index[rows]), np.float32) for kind in kinds}
    for signal, view in views.items():
        if (highest := by_kind.get(signal.kind)) is not None:
            np.fmax(highest, view.to_numpy()[rows], out=highest)
    return list(by_kind.values())
