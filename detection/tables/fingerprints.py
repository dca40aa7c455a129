"""Telling which rows are the same, by 64-bit hashes of their typed values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Fingerprints = NDArray[np.uint64]
_BLOCK_ROWS = 2**19
"""Text is hashed as Python strings, this many at a time."""


def fingerprints(values: pa.Table, columns: Sequence[str]) -> Fingerprints:
    """Equal for rows with equal values in these columns, however the values were spelled."""
    combined = np.zeros(len(values), np.uint64)
    for name in sorted(columns):
        combined = pd.util.hash_array(combined) ^ _hashes(values[name])
    return combined


def pair_by_count(these: Fingerprints, those: Fingerprints) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Positions of equal rows, each used once: the second of three equal rows pairs with the second of two."""
    places = pd.Index(_numbered(those)).get_indexer(pd.Index(_numbered(these)))
    paired = np.flatnonzero(places >= 0)
    return paired, places[paired]


def _numbered(prints: Fingerprints) -> Fingerprints:
    occurrence = pd.Series(prints).groupby(prints, sort=False).cumcount().to_numpy(np.uint64)
    return prints ^ pd.util.hash_array(occurrence)


def _hashes(column: pa.ChunkedArray) -> Fingerprints:
    if pa.types.is_string(column.type):
        blocks = [_text_hashes(column.slice(start, _BLOCK_ROWS)) for start in range(0, len(column), _BLOCK_ROWS)]
        return np.concatenate([np.empty(0, np.uint64), *blocks])
    if pa.types.is_timestamp(column.type):
        return pd.util.hash_array(column.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy())
    # Adding zero turns -0.0 into 0.0. No stored number is infinite, so that can stand for a blank.
    return pd.util.hash_array(column.cast(pa.float64(), safe=False).fill_null(np.inf).to_numpy() + 0.0)


def _text_hashes(column: pa.ChunkedArray) -> Fingerprints:
    coded = pc.dictionary_encode(column.fill_null("").combine_chunks())
    return pd.util.hash_array(coded.dictionary.to_numpy(zero_copy_only=False), categorize=False)[coded.indices]
