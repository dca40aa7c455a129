"""Assessed rows as points on one scale, for telling which are alike. Every matrix is by feature, and then by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Matrix
from detection.ranking.assessment import Assessment
from detection.signals.signal import Signal
from detection.signals.space import Space
from detection.tables.roles import Roles

SAMPLE_ROWS = 2_000
"""Unreviewed rows that set the scales and show what is ordinary. More is slower."""
CLIPPED_AT = 8
"""Spreads at which a feature is cut off, so that one wild value cannot carry a row."""


@dataclass(frozen=True)
class Standardiser:
    means: Matrix
    spreads: Matrix

    @classmethod
    def fit(cls, sample: Matrix, least_spread: float = 0.01) -> Self:
        seen = np.ma.masked_invalid(sample)
        means, spreads = seen.mean(axis=1).filled(0), seen.std(axis=1, dtype=float).filled(0).clip(min=least_spread)
        return cls(means.astype(np.float32)[:, None], spreads.astype(np.float32)[:, None])

    def apply(self, features: Matrix) -> Matrix:
        """What a row lacks becomes the mean."""
        scaled = ((features - self.means) / self.spreads).clip(-CLIPPED_AT, CLIPPED_AT)
        scaled[np.isnan(scaled)] = 0
        return scaled


@dataclass(frozen=True)
class Embedding:
    """The data's own columns, and then the derived features."""

    space: Space
    derived: tuple[Signal, ...]
    scale: Standardiser

    @classmethod
    def fit(cls, assessment: Assessment, sample: Keys) -> Self:
        roles, derived = assessment.roles, tuple(sorted(assessment.features))
        # A series keeps no reference: its features say how each reading departs from its own past.
        space = Space.of(assessment.reference, Roles() if roles.series else roles)
        return cls(space, derived, Standardiser.fit(values_of(assessment.features, derived, sample)))

    def points(self, assessment: Assessment, rows: Keys) -> Matrix:
        derived = self.scale.apply(values_of(assessment.features, self.derived, rows))
        return np.vstack([self.space.points(assessment.rows.iloc[rows]), tuning.search.derived_weight * derived])


def values_of(table: pd.DataFrame, signals: Sequence[Signal], rows: Keys) -> Matrix:
    """NaN for a signal that the table lacks."""
    values = np.full((len(signals), len(rows)), np.nan, np.float32)
    for own, signal in zip(values, signals, strict=True):
        if signal in table:
            own[:] = table[signal].to_numpy()[rows]
    return values
