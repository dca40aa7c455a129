"""Labels that a number explains, such as the director who approves everything from 10,000 up."""

import numpy as np

from detection.arrays import Codes, Scores

FEWEST_ROWS = 5
"""Fewer rows of a label could hold the highest numbers because they are incidents, and then show no limit."""
LEAST_SHARE = 0.8
"""A label must hold this share of the rows from its lowest number up. The rest may be mistakes."""


def top_band_starts(codes: Codes, numbers: Scores, fewest_rows: int = FEWEST_ROWS) -> Scores:
    """For each code, the number from which rows have it and below which none does. NaN where there is none."""
    is_known = np.isfinite(numbers) & (codes > 0)
    lowest = np.full(codes.max(initial=0) + 1, np.inf)
    np.minimum.at(lowest, codes[is_known], numbers[is_known])
    rows = np.bincount(codes[is_known], minlength=len(lowest))

    ascending = np.sort(numbers[is_known])
    rows_from_there = len(ascending) - np.searchsorted(ascending, lowest)
    is_band = (rows >= fewest_rows) & (rows >= LEAST_SHARE * rows_from_there) & (rows_from_there < len(ascending) / 2)
    return np.where(is_band, lowest, np.nan)
