"""A figure with its uncertainty. Every interval in the reports has the same confidence."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from detection.arrays import Scores

CONFIDENCE = 0.90
TAIL = (1 - CONFIDENCE) / 2
Z = NormalDist().inv_cdf(1 - TAIL)
DRAWS = 2000
"""Of a figure that is worked out by simulation. More make its interval steadier, and each page slower."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Range:
    """An interval that has a best guess only if it is narrow enough to act on."""

    low: float
    high: float
    value: float | None = None

    @classmethod
    def of(cls, estimate: Estimate, *, widest: float) -> "Range":
        return cls(estimate.low, estimate.high, estimate.value if estimate.high - estimate.low <= widest else None)

    @classmethod
    def between(cls, low: float, high: float) -> "Range":
        return cls(low, high, low if low == high else None)

    @property
    def estimate(self) -> Estimate | None:
        return None if self.value is None else Estimate(self.value, self.low, self.high)

    def scaled(self, factor: float) -> "Range":
        return Range.between(self.low * factor, self.high * factor)


def central(draws: Scores) -> Estimate:
    low, median, high = np.quantile(draws, [TAIL, 0.5, 1 - TAIL]).tolist()
    return Estimate(median, low, high)


def proportion(hits: float, trials: float) -> Estimate | None:
    """The share of hits with its Wilson interval, or None when there were no trials."""
    if trials == 0:
        return None
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(hits / trials, centre - margin if hits else 0.0, centre + margin if hits < trials else 1.0)
