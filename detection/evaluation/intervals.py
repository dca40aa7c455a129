"""A figure with its uncertainty. Every interval in the reports has the same confidence."""

import math
from dataclasses import dataclass
from statistics import NormalDist

CONFIDENCE = 0.90
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Range:
    """The least and the most that a figure can be. It has a value only where the two meet."""

    low: float
    high: float

    @property
    def value(self) -> float | None:
        return self.low if self.low == self.high else None

    @property
    def estimate(self) -> Estimate | None:
        return None if self.value is None else Estimate(self.value, self.low, self.high)

    def scaled(self, factor: float) -> "Range":
        return Range(self.low * factor, self.high * factor)


def proportion(hits: float, trials: float) -> Estimate | None:
    """The share of hits with its Wilson interval, or None when there were no trials."""
    if trials == 0:
        return None
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(hits / trials, centre - margin if hits else 0.0, centre + margin if hits < trials else 1.0)
