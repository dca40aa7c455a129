"""How odd rows are before any verdict."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Matrix, Scores
from detection.features.kinds import Kind, parse

CONSENSUS = 1.0
"""What the mean of the views adds to the highest. More trusts agreement, and overlooks what one view alone can see."""
EVEN_AT, STEEPNESS = 12.0, 3.0
"""The surprise that scores a half, and the power by which the odds rise with it: near the chance of an incident."""


@dataclass(frozen=True)
class Oddness:
    """Views of one kind count once, by their highest, so that many columns do not outvote the other kinds."""

    kinds: tuple[str, ...]
    surprises: Matrix
    """One line for each kind, and one column for each assessed row."""

    @classmethod
    def of(cls, views: pd.DataFrame) -> Self:
        kinds = tuple(sorted({parse(name)[0] for name in views})) or (str(Kind.EXTREME),)
        surprises = np.zeros((len(kinds), len(views)), np.float32)
        for name, values in views.items():
            line = surprises[kinds.index(parse(str(name))[0])]
            np.fmax(line, values.to_numpy(), out=line)
        return cls(kinds, surprises)

    def scores(self) -> Scores:
        """From 0 to 1, and slow to reach 1, so that the oddest rows keep their order."""
        surprise = (self.surprises.max(axis=0) + CONSENSUS * self.surprises.mean(axis=0, dtype=float)) / (1 + CONSENSUS)
        return 1 / (1 + (EVEN_AT / (surprise + 1e-9)) ** STEEPNESS)
