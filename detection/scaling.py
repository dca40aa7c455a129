"""Put columns on one scale, so that no detector depends on units or overflows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from detection.arrays import Mask, Matrix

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
        columns = np.asarray(reference, np.float64).T / 2
        centre, spread = np.reshape([_centre_and_spread(c[np.isfinite(c)]) for c in columns], (-1, 2)).T
        return cls(centre, spread)

    def of_columns(self, columns: slice | Mask) -> "Scale":
        return Scale(self.centre[columns], self.spread[columns])

    def apply(self, rows: Matrix) -> Matrix:
        """Spreads from the centre, in float64. A blank or infinite cell lands on the centre."""
        halves = np.asarray(rows, np.float64) / 2
        with np.errstate(all="ignore"):
            scaled = (halves - self.centre) / self.spread
        is_ordinary = (np.abs(scaled).max(axis=0, initial=0) <= LINEAR_UP_TO) & (
            self.spread > COARSE * np.abs(self.centre)
        )
        if not is_ordinary.all():
            scaled[:, ~is_ordinary] = self.of_columns(~is_ordinary)._with_care(halves[:, ~is_ordinary])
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


def _offset(values: Matrix, centre: Matrix | float) -> Matrix:
    offset = values - centre
    return np.where(np.isfinite(offset) & (np.abs(offset) > ROUNDING * np.abs(centre)), offset, 0.0)


def _centre_and_spread(values: Matrix) -> tuple[float, float]:
    if not len(values):
        return np.nan, 0.0
    rising = np.sort(values)
    centre = float(rising[(len(rising) - 1) // 2] + rising[len(rising) // 2]) / 2
    offset = _offset(rising, centre)
    cut = min(int(np.ceil(TAIL * len(offset))), (len(offset) - 1) // 2)
    for kept in (np.clip(offset, offset[cut], offset[-1 - cut]), offset):
        if kept[0] < kept[-1]:
            size = np.abs(kept).max()
            return centre, float(size * (kept / size).std())
    return centre, 0.0
