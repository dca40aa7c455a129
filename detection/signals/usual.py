"""A number beside the same number in other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Scores
from detection.glossary import Glossary
from detection.reasons import Reason
from detection.wording import multiple

QUANTILES = (0.05, 0.5, 0.95)
FEWEST_ROWS = 6
"""Nothing is called usual on fewer rows."""
MARGIN = 0.1
"""As a share of the distance from the median to the end of the range."""


@dataclass(frozen=True)
class Usual:
    """The range that holds nine rows in ten, and their median. Each is a value that one of them has."""

    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, others: Scores) -> Self | None:
        others = others[np.isfinite(others)]
        if len(others) < FEWEST_ROWS:
            return None
        return cls(*np.quantile(others, QUANTILES, method="nearest").tolist())

    def excludes(self, actual: float) -> bool:
        """A value only just outside is no argument."""
        lowest = self.low - min(MARGIN * (self.middle - self.low), abs(self.low) / 2)
        return actual < lowest or actual > self.high + MARGIN * (self.high - self.middle)

    def reason(self, glossary: Glossary, actual: float, columns: Sequence[str], name: str, where: str = "") -> Reason:
        """For a value that it excludes. The first column gives the unit, and `where` says whose usual it is."""
        column = columns[0]
        is_high = actual > self.high
        usual = glossary.range(column, self.low, self.high, beside=actual)
        text = f"{name} is {glossary.value(column, actual, self.high if is_high else self.low)}, "
        if self.low == self.high:
            text += f"where it is usually {usual}{where}"
        elif is_high and self.low >= 0 and 0 < 2 * self.middle <= actual:
            middle = glossary.value(column, self.middle)
            text += f"{multiple(actual / self.middle)} the typical {middle}{where} (usually {usual})"
        else:
            text += f"{'above' if is_high else 'below'} the usual {usual}{where}"
        return Reason(text, tuple(columns), actual, self.middle, self.low, self.high)
