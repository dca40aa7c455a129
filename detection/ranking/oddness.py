"""How odd rows are before any verdict."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection.arrays import Matrix, Scores
from detection.features.kinds import Kind, parse

CONSENSUS = 2.0
"""What the mean of the views adds to the highest. More trusts agreement, and overlooks what one view alone can see."""
CEILING, HALFWAY, STEEPNESS = 0.5, 9.0, 3.0
"""Oddness alone makes a row an even bet at best, so that scores mean about the same once the learner takes over.
Half of that is reached at this surprise, and until then the score grows by this power of it."""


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
        """Slow to reach the ceiling, so that the oddest rows keep their order."""
        surprise = (self.surprises.max(axis=0) + CONSENSUS * self.surprises.mean(axis=0, dtype=float)) / (1 + CONSENSUS)
        return CEILING / (1 + (HALFWAY / (surprise + 1e-9)) ** STEEPNESS)
