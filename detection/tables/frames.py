"""Typed rows in the shape that the ranking reads."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.arrays import THREADS
from detection.stacking import as_categorical
from detection.tables.cells import finite, in_one_piece
from detection.tables.roles import Roles

THREADED_ROWS = 250_000
_NOBODY = pa.array(["null", "(null)", "<null>", "nil", "none", "undefined", "unknown", "n/a", "-", "--", "?", "\\n"])
"""What systems write where there is no host or user. The rows that have it do not belong together."""


def to_frame(values: pa.Table, roles: Roles, keys: NDArray[np.int64]) -> pd.DataFrame:
    """The ranked columns, indexed by key: local times, float64 numbers with NaN for blanks, categories, and text."""
    names = list(roles.ranked_columns)
    convert = partial(_column, values, roles)
    with ThreadPoolExecutor(THREADS) as threads:
        columns = dict(zip(names, (threads.map if len(values) > THREADED_ROWS else map)(convert, names), strict=True))
    return pd.DataFrame(columns, index=pd.RangeIndex(len(values)), copy=False).set_axis(pd.Index(keys, name="key"))


def _column(values: pa.Table, roles: Roles, name: str) -> pd.Series:
    column = values[name]
    if name in roles.times:
        return column.cast(pa.timestamp("us", "UTC")).to_pandas().dt.tz_convert(roles.timezone)
    if name in roles.entities:
        return _entities(column.cast(pa.string()))
    if name in roles.categories or name == roles.currency:
        return pd.Series(with_one_spelling(as_categorical(pc.dictionary_encode(column.cast(pa.string())))))
    if name == roles.reference or name in roles.texts:
        return in_one_piece(column.cast(pa.string())).to_pandas()
    return pd.Series(finite(column.cast(pa.float64(), safe=False)).to_numpy(), copy=False)


def with_one_spelling(labels: pd.Categorical) -> pd.Categorical:
    """Values that differ only in letter case or in their kind of space become the commonest of them."""
    values = pa.array(labels.categories, pa.large_string())
    plain = pc.dictionary_encode(pc.replace_substring_regex(pc.utf8_lower(values), r"[\s\pZ]+", " "))
    if len(plain.dictionary) == len(values):
        return labels
    counts = pd.Series(np.bincount(labels.codes + 1, minlength=len(values) + 1)[1:])
    commonest = counts.groupby(plain.indices.to_numpy()).transform("idxmax").to_numpy()
    return pd.Categorical.from_codes(np.r_[commonest, -1][labels.codes], dtype=labels.dtype).remove_unused_categories()


def _entities(names: pa.ChunkedArray) -> pd.Series:
    entities = pd.Series(as_categorical(pc.dictionary_encode(names)))
    known = pa.array(entities.array.categories, pa.large_string())
    nobody = known.filter(pc.is_in(pc.ascii_lower(known), _NOBODY))
    return entities.cat.remove_categories(nobody.to_pylist()) if len(nobody) else entities
