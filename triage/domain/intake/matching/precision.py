"""What saving through a spreadsheet does to a cell: seconds are dropped, numbers rounded, and ids damaged."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.tables.cells import matches
from triage.domain.store.storage.versions import differ

TIME_UNITS = ("day", "minute", "second", "millisecond", "microsecond")
MOST_DECIMALS = 15
TELLING_IDS = 3
"""Fewer may end in a zero by chance."""
_LEADING_ZEROS = r"^0+(\d+)$"
_DAMAGED_ID = r"^\d(?:[.,]\d+)?[eE]\+\d\d$|^\d{15}0+$"
"""A spreadsheet keeps 15 digits of a whole number, and from 12 on may write only 6, as 4.21323E+15."""


def precision_of(cells: pa.ChunkedArray, zone: str) -> int:
    """Higher is finer: the place of a time's unit, a number's decimals, or whether text has leading zeros."""
    if pa.types.is_string(cells.type):
        return int(bool(pc.any(matches(cells, _LEADING_ZEROS)).as_py()))
    finest = len(TIME_UNITS) - 1 if pa.types.is_timestamp(cells.type) else MOST_DECIMALS
    exact = coarsened(cells, finest, zone)
    return next(level for level in range(finest + 1) if not differ(exact, coarsened(cells, level, zone)).any())


def coarsened(cells: pa.ChunkedArray, precision: int, zone: str, *, rounds_up: bool = False) -> pa.ChunkedArray:
    """Programs differ in whether they cut or round a time, and in which way they round half a digit."""
    if pa.types.is_string(cells.type):
        return cells if precision else pc.replace_substring_regex(cells, _LEADING_ZEROS, r"\1")
    if pa.types.is_timestamp(cells.type):
        clock = pc.local_timestamp(cells.cast(pa.timestamp("us", zone)))
        return (pc.round_temporal if rounds_up else pc.floor_temporal)(clock, unit=TIME_UNITS[precision])
    numbers = cells.cast(pa.float64(), safe=False).to_numpy()
    with np.errstate(all="ignore"):
        rounded = np.round(numbers + (1e-6 if rounds_up else -1e-6) / 10**precision, precision)
    return pa.chunked_array([pa.array(rounded, from_pandas=True)])


def are_coarse_copies(copies: pa.ChunkedArray, originals: pa.ChunkedArray, zone: str) -> Mask:
    """Which cells are their originals with less precision."""
    precision = precision_of(copies, zone)
    coarse = coarsened(copies, precision, zone)
    is_copy = ~differ(coarse, coarsened(originals, precision, zone))
    is_copy |= ~differ(coarse, coarsened(originals, precision, zone, rounds_up=True))
    if pa.types.is_floating(copies.type):  # A long fraction is written with ten digits or more.
        these, those = copies.to_numpy(), originals.to_numpy()
        is_copy |= np.isclose(these, those, rtol=1e-9, atol=0) & (np.round(those, 4) != those)
    return is_copy


def are_damaged_ids(ids: pa.ChunkedArray) -> bool:
    """Whether the long ids have lost their last digits, so that equal ones may be of different rows."""
    if not pa.types.is_string(ids.type):
        return False
    long = ids.filter(matches(ids, r"^\d{16}|[eE]\+"))
    return len(long) >= TELLING_IDS and pc.all(matches(long, _DAMAGED_ID)).as_py()
