"""The base-rate calculator."""

from dataclasses import dataclass

from detection.evaluation.basis import Basis
from detection.evaluation.confusion import Confusion, expect_confusion

ROWS = 100_000
"""The counts are given for this many rows, which makes rare incidents whole numbers."""
BASE_RATES = tuple(10 ** (step / 8) for step in range(-40, 1))
"""From one in 100,000 to all, evenly spaced on a logarithmic axis."""


@dataclass(frozen=True)
class PrecisionAtRate:
    base_rate: float
    precision: float | None


@dataclass(frozen=True)
class Expectation:
    basis: Basis
    rows: int
    confusion: Confusion
    by_base_rate: tuple[PrecisionAtRate, ...]


def expect(*, tpr: float, fpr: float, base_rate: float) -> Expectation:
    def at(rate: float) -> Confusion:
        return expect_confusion(tpr=tpr, fpr=fpr, base_rate=rate, rows=ROWS)

    return Expectation(
        Basis(base_rate, f"TPR {tpr:g} and FPR {fpr:g}"),
        ROWS,
        at(base_rate),
        tuple(PrecisionAtRate(rate, at(rate).precision) for rate in BASE_RATES),
    )
