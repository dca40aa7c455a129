"""A figure with its uncertainty. Every interval in the reports has the same confidence."""

import math
from dataclasses import dataclass
from statistics import NormalDist

CONFIDENCE = 0.90
TAIL = (1 - CONFIDENCE) / 2
Z = NormalDist().inv_cdf(1 - TAIL)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def proportion(hits: float, trials: float) -> Estimate | None:
    """The share of hits with its Wilson interval, or None when there were no trials."""
    if trials == 0:
        return None
    centre = (hits + Z**2 / 2) / (trials + Z**2)
    margin = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4) / (trials + Z**2)
    return Estimate(hits / trials, centre - margin if hits else 0.0, centre + margin if hits < trials else 1.0)
