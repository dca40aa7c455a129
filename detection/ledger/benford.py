"""Benford's first-digit test."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import chisquare

from detection.arrays import Scores
from detection.currencies import unit_of

DIGITS = np.arange(1, 10)
EXPECTED_SHARES = np.log10(1 + 1 / DIGITS)
FEWEST_AMOUNTS = 110
"""With fewer, the digit 9 is expected less than five times, and the test does not hold."""
FEWEST_DECADES = 1.2
"""Amounts that lie closer together than so many powers of ten do not follow the law, however honest."""
LARGEST_DEVIATION = 0.015
"""Nigrini's bound on the mean absolute deviation of the shares. In a large ledger any deviation is significant."""


@dataclass(frozen=True)
class FirstDigits:
    counts: tuple[int, ...]
    """Of the digits 1 to 9."""
    decades: float
    """The powers of ten that the middle 90% of the amounts span."""
    currency: str = ""
    """Of several, the one whose amounts were tested."""

    @classmethod
    def of(cls, amounts: Scores, currencies: pd.Series | None = None) -> Self:
        """Only the commonest currency counts, since narrow ranges in two would pass for a wide one."""
        if currencies is not None and currencies.nunique() > 1:
            commonest = currencies.mode()[0]
            return replace(cls.of(amounts[(currencies == commonest).to_numpy()]), currency=unit_of(commonest))
        sizes = np.abs(amounts[np.isfinite(amounts) & (amounts != 0)])
        # Without the nudge, rounding would give 0.3 the first digit 2.
        logs = np.log10(sizes) + 1e-12
        digits = (10 ** (logs % 1)).astype(np.int64)
        decades = float(np.ptp(np.quantile(logs, [0.05, 0.95]))) if len(logs) else 0.0
        return cls(tuple(np.bincount(digits, minlength=10)[1:10].tolist()), decades)

    @property
    def amounts(self) -> int:
        return sum(self.counts)

    @property
    def shares(self) -> Scores:
        return np.array(self.counts) / max(self.amounts, 1)

    @property
    def conclusion(self) -> str:
        if self.amounts < FEWEST_AMOUNTS:
            return f"Too few amounts to tell: the test needs {FEWEST_AMOUNTS}."
        if self.decades < FEWEST_DECADES:
            return "These amounts lie too close together for Benford's law to apply."
        excess = self.shares - EXPECTED_SHARES
        is_significant = chisquare(self.counts, EXPECTED_SHARES * self.amounts).pvalue < 0.01
        if not is_significant or np.abs(excess).mean() <= LARGEST_DEVIATION:
            return "The first digits are as Benford's law expects."
        place = int(excess.argmax())
        return (
            f"The first digits depart from Benford's law: {self.shares[place]:.0%} begin with {DIGITS[place]}, "
            f"where it expects {EXPECTED_SHARES[place]:.0%}."
        )
