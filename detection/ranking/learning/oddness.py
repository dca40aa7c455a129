"""How odd rows are before any verdict."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Matrix, Scores, in_pieces
from detection.signals.families.geometry import EXTREME
from detection.signals.signal import SignalKind


@dataclass(frozen=True)
class Oddness:
    """Views of one kind count once, by their highest, so that many columns do not outvote the other kinds."""

    kinds: tuple[SignalKind, ...]
    surprises: Matrix
    """One line for each kind, and one column for each assessed row."""

    @classmethod
    def of(cls, views: pd.DataFrame) -> Self:
        kinds = tuple(sorted({signal.kind for signal in views})) or (EXTREME,)
        surprises = np.zeros((len(kinds), len(views)), np.float32)
        for signal in views:
            line = surprises[kinds.index(signal.kind)]
            np.fmax(line, views[signal].to_numpy(), out=line)
        return cls(kinds, surprises)

    def scores(self, rows: Keys) -> Scores:
        """Slow to reach the ceiling, so that the oddest rows keep their order."""
        tuned, scores = tuning.oddness, np.empty(len(rows))
        for piece, own in zip(in_pieces(scores), in_pieces(rows), strict=True):
            surprises = self.surprises.take(own, axis=1)
            highest, mean = surprises.max(axis=0), surprises.mean(axis=0, dtype=float)
            surprise = (highest + tuned.consensus * mean) / (1 + tuned.consensus)
            piece[:] = tuned.ceiling / (1 + (tuned.halfway / (surprise + 1e-9)) ** tuned.steepness)
        return scores
