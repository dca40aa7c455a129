"""What saving through a spreadsheet does to a cell: seconds are dropped, numbers rounded, and long ids cut short."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.arrays import Mask, Scores
from detection.tables.cells import matches

MINUTE, SECOND, MILLISECOND = 60_000_000, 1_000_000, 1_000
"""In microseconds, as times are stored."""
MOST_DECIMALS = 9
TELLING_VALUES = 3
"""With fewer distinct values, a file may be round by chance, and counts as exact."""
SHOWN_DIGITS = 1e-9
"""A spreadsheet writes a long fraction with ten digits or more, and is then out by this share at most."""
EXACT_DIGITS = 15
"""Of a whole number, a spreadsheet keeps this many digits. From twelve on it may write only six, as 4.21323E+15."""

_DIGITS = r"^\d+$"
_SCIENTIFIC = r"^\d(?:[.,]\d+)?[eE]\+\d\d$"
_CUT_SHORT = rf"^\d{{{EXACT_DIGITS}}}0+$"


def as_numbers(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    """Times as microseconds, and NaN for a blank."""
    counted = cells.cast(pa.int64()) if pa.types.is_timestamp(cells.type) else cells
    return counted.cast(pa.float64(), safe=False).to_numpy()


def grains(cells: pa.ChunkedArray, files: NDArray[np.int64]) -> Scores:
    """For each number or time, the step that its file wrote the column in, such as 0.01 or a minute. 0 is exact."""
    values = as_numbers(cells)
    is_time = pa.types.is_timestamp(cells.type)
    steps = [MILLISECOND, SECOND, MINUTE] if is_time else [10.0**-places for places in range(MOST_DECIMALS, -1, -1)]
    own = np.where(np.isnan(values), np.nan, 0)
    for step in steps:
        own[values % step == 0 if is_time else _is_multiple(values, step)] = step
    by_file = pd.DataFrame({"step": own, "value": values}).groupby(files)
    is_telling = by_file["value"].transform("nunique") >= TELLING_VALUES
    return by_file["step"].transform("min").where(is_telling, 0).to_numpy()


def is_rounded(copy: Scores, original: Scores, grain: Scores) -> Mask:
    # A tie may go either way.
    return np.abs(copy - original) <= grain / 2 * (1 + 1e-6)


def is_same_fraction(these: Scores, those: Scores) -> Mask:
    """Equal but for the last digits of a long fraction. Two large sums that differ by a cent are not."""
    is_long = ~(_is_multiple(these, 1e-4) & _is_multiple(those, 1e-4))
    return np.abs(these - those) <= np.where(is_long, SHOWN_DIGITS, 1e-14 * (these % 1 != 0)) * np.abs(those)


def is_truncated(copy: Scores, original: Scores, grain: Scores) -> Mask:
    """For times. Seconds are dropped, and parts of a second dropped or rounded."""
    lost = original - copy
    return (lost < grain) & (lost >= np.where(grain < MINUTE, -grain / 2, 0))


def is_damaged_id(copy: pa.ChunkedArray, original: pa.ChunkedArray) -> Mask:
    """Digits that lost their leading zeros or their last places."""
    if not pc.any(is_digits := matches(original, _DIGITS)).as_py():
        return np.zeros(len(copy), bool)
    lost_zeros = pc.equal(copy, pc.utf8_ltrim(original, "0")).fill_null(False).to_numpy()
    error = np.abs(_as_magnitudes(copy) / np.fmax(_as_magnitudes(original), 1) - 1)
    lost_places = matches(copy, _CUT_SHORT).to_numpy() & (error < 1e-14)
    lost_most = matches(copy, _SCIENTIFIC).to_numpy() & (error < 5.1e-6)
    return is_digits.to_numpy() & (lost_zeros | lost_places | lost_most)


def are_damaged_ids(ids: pa.ChunkedArray) -> bool:
    """Whether a whole column shows it, so that equal ids may be of different rows."""
    if not pa.types.is_string(ids.type):
        return False
    long = ids.filter(pc.greater(pc.binary_length(ids), EXACT_DIGITS))
    is_cut_short = len(long) >= TELLING_VALUES and pc.all(matches(long, _CUT_SHORT)).as_py()
    return bool(is_cut_short or pc.any(matches(ids, _SCIENTIFIC)).as_py())


def coarsest(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times and text in a form that a cell shares with all its damaged copies."""
    if pa.types.is_timestamp(cells.type):
        return pc.floor_temporal(cells, unit="minute")
    if not pa.types.is_string(cells.type) or np.isnan(sizes := _as_magnitudes(cells)).all():
        return cells
    with np.errstate(all="ignore"):
        leading = np.round(sizes / 10 ** (np.floor(np.log10(sizes)) - 5))
    spelled = pa.array(np.where(sizes >= 1e11, leading, sizes)).cast(pa.string())
    return pc.if_else(np.isnan(sizes), cells, spelled)


def _as_magnitudes(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    """NaN for text that is not an id of digits."""
    numeric = pc.if_else(matches(cells, f"{_DIGITS}|{_SCIENTIFIC}"), cells, None)
    return as_numbers(pc.replace_substring(numeric, ",", "."))


def _is_multiple(values: Scores, step: float) -> Mask:
    with np.errstate(all="ignore"):
        steps = values / step
        return np.abs(steps - np.round(steps)) <= 1e-15 * np.abs(steps)
