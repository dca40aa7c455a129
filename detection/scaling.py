"""Put columns on one scale, so that no detector depends on units or overflows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Mask, Matrix, bands

TAIL = 0.01
"""The share of values at each end that is left out of the spread. More resists outliers but inflates heavy tails."""
ROUNDING = 8 * np.finfo(np.float64).eps
"""Relative differences below this come from floating-point arithmetic, not from the data."""
COARSE = 1e-6
"""A spread of this share of the centre is far beyond them."""
BROKEN_CONSTANT = 10.0
"""Any departure from a constant counts as this many spreads, since the data offers no unit for it."""
LINEAR_UP_TO = 1e4
"""Beyond this many spreads values grow logarithmically: they keep their order, and their squares fit in float32."""


@dataclass(frozen=True)
class Scale:
    """Each column's centre and spread, both halved so that no difference overflows. A constant has spread 0."""

    centre: Matrix
    spread: Matrix

    @classmethod
    def of(cls, reference: Matrix) -> Self:
        columns = np.asarray(reference, np.float64).T
        centre, spread = np.full(len(columns), np.nan), np.zeros(len(columns))
        counts = np.isfinite(columns).sum(axis=1)
        # Columns with equally many values are worked out together.
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for band in bands(len(alike), count):
                values = columns[alike[band]] / 2
                values = values[np.isfinite(values)].reshape(-1, count)
                centre[alike[band]], spread[alike[band]] = _centres_and_spreads(values)
        return cls(centre, spread)

    def of_columns(self, columns: slice | Mask) -> "Scale":
        return Scale(self.centre[columns], self.spread[columns])

    def apply(self, rows: Matrix) -> Matrix:
        """Spreads from the centre, in float64. A blank or infinite cell lands on the centre."""
        rows = np.asarray(rows, np.float64)
        with np.errstate(all="ignore"):
            scaled = rows - 2 * self.centre
            scaled /= 2 * self.spread
            farthest = np.maximum(scaled.max(axis=0, initial=0), -scaled.min(axis=0, initial=0))
            has_room = (self.spread > COARSE * np.abs(self.centre)) & np.isfinite(2 * self.spread)
        if (needs_care := ~((farthest <= LINEAR_UP_TO) & has_room)).any():
            scaled[:, needs_care] = self.of_columns(needs_care)._with_care(rows[:, needs_care] / 2)
        return scaled

    def _with_care(self, halves: Matrix) -> Matrix:
        """For columns with a blank, a far value, or so little spread that rounding could matter."""
        offset = _offset(halves, self.centre)
        constant = self.spread == 0
        with np.errstate(over="ignore"):
            scaled = np.nan_to_num(offset / np.where(constant, 1, self.spread), copy=False)
        scaled[:, constant] = BROKEN_CONSTANT * np.sign(offset[:, constant])
        far = np.abs(scaled) > LINEAR_UP_TO
        scaled[far] = np.sign(scaled[far]) * LINEAR_UP_TO * (1 + np.log(np.abs(scaled[far]) / LINEAR_UP_TO))
        return scaled


def _offset(values: Matrix, centre: Matrix) -> Matrix:
    offset = values - centre
    return np.where(np.isfinite(offset) & (np.abs(offset) > ROUNDING * np.abs(centre)), offset, 0.0)


def _centres_and_spreads(columns: Matrix) -> tuple[Matrix, Matrix]:
    """The spread leaves out the tails, unless the rest is constant."""
    rising, count = np.sort(columns), columns.shape[1]
    centres = (rising[:, (count - 1) // 2] + rising[:, count // 2]) / 2
    offsets = _offset(rising, centres[:, None])
    cut = min(int(np.ceil(TAIL * count)), (count - 1) // 2)
    has_bulk = offsets[:, [cut]] < offsets[:, [-1 - cut]]
    lows, highs = (
        np.where(has_bulk, offsets[:, [inner]], offsets[:, [end]]) for inner, end in ((cut, 0), (-1 - cut, -1))
    )
    sizes = np.where(lows < highs, np.maximum(-lows, highs), 1)
    return centres, sizes[:, 0] * (offsets.clip(lows, highs) / sizes).std(axis=1)
