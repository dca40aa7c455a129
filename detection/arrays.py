"""The arrays that modules pass to each other."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Matrix = NDArray[np.floating]
Scores = NDArray[np.floating]
Mask = NDArray[np.bool_]
Keys = NDArray[np.int64]
"""Each row's lasting identity. Only the order of keys may affect a result, never their values."""


def among(keys: ArrayLike, others: ArrayLike) -> Mask:
    """`numpy.isin` for keys, which lie too far apart for its table and so would make it sort millions together."""
    keys, others = np.asarray(keys, np.int64), np.sort(np.asarray(others, np.int64))
    return others.take(np.searchsorted(others, keys), mode="clip") == keys if len(others) else np.zeros(len(keys), bool)
