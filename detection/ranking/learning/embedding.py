"""Assessed rows as points on one scale, for telling which are alike."""

from functools import cached_property

import numpy as np

from detection import tuning
from detection.arrays import Keys, Matrix, Scores
from detection.ranking.assessment import Assessment
from detection.ranking.learning.quantiles import EVEN_SCORES, QuantileScale
from detection.signals.signal import Signal
from detection.signals.space import Space
from detection.tables.roles import Roles


class Standardised:
    """Scales signals by their mean and spread in a sample. What a batch lacked becomes the mean."""

    def __init__(self, values: dict[Signal, Scores], sample: Keys) -> None:
        self.signals, self._values = list(values), list(values.values())
        seen = np.ma.masked_invalid(np.reshape([each[sample] for each in self._values], (-1, len(sample))))
        self._means = seen.mean(axis=1).filled(0).astype(np.float32)
        self._spreads = seen.std(axis=1, dtype=float).filled(0).clip(min=0.01).astype(np.float32)

    def at(self, positions: Keys) -> Matrix:
        lines, limit = np.empty((len(self.signals), len(positions)), np.float32), tuning.encoding.clipped_at
        for line, values, mean, spread in zip(lines, self._values, self._means, self._spreads, strict=True):
            np.clip((values[positions] - mean) / spread, -limit, limit, out=line)
            line[np.isnan(line)] = 0
        return lines


class Embedding:
    """The data's own columns and then the derived features, one line for each."""

    def __init__(self, assessment: Assessment, sample: Keys) -> None:
        roles, features = assessment.roles, assessment.features
        self._rows, self._sample = assessment.rows, sample
        # A series keeps no reference: its features say how each reading departs from its own past.
        self.space = Space.of(assessment.reference, Roles() if roles.series else roles)
        self.features = Standardised({signal: features[signal].to_numpy() for signal in sorted(features)}, sample)

    def columns_at(self, positions: Keys) -> Matrix:
        return self.space.points(self._rows.iloc[positions])

    def at(self, positions: Keys) -> Matrix:
        return np.vstack([self.columns_at(positions), tuning.encoding.derived_weight * self.features.at(positions)])

    def evenly_at(self, positions: Keys) -> Matrix:
        """With each number spread evenly, so that dense regions take as much room as their rows."""
        return self._even.apply(self.at(positions))

    @cached_property
    def _even(self) -> QuantileScale:
        return QuantileScale(self.columns_at(self._sample)[: len(self.space.numbers)], EVEN_SCORES)
