"""Typed rows in the shape that the ranking reads."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.roles import Roles

_NOBODY = pa.array(["null", "(null)", "<null>", "nil", "none", "undefined", "unknown", "n/a", "-", "--", "?", "\\n"])
"""What systems write where there is no host or user. The rows that have it do not belong together."""


def to_frame(values: pa.Table, roles: Roles, keys: NDArray[np.int64]) -> pd.DataFrame:
    """The ranked columns, indexed by key: local times, float64 numbers with NaN for blanks, categories, and text."""
    columns: dict[str, pd.Series] = {}
    for name in roles.ranked_columns:
        column = values[name]
        if name in roles.times:
            columns[name] = column.cast(pa.timestamp("us", "UTC")).to_pandas().dt.tz_convert(roles.timezone)
        elif name in roles.entities:
            columns[name] = _entities(column.cast(pa.string()))
        elif name in roles.categories:
            columns[name] = pc.dictionary_encode(column.cast(pa.string())).to_pandas()
        elif name == roles.reference or name in roles.texts:
            columns[name] = column.cast(pa.string()).to_pandas()
        else:
            columns[name] = column.cast(pa.float64(), safe=False).to_pandas().replace([np.inf, -np.inf], np.nan)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(values)), copy=False).set_axis(pd.Index(keys, name="key"))


def _entities(names: pa.ChunkedArray) -> pd.Series:
    entities = pc.dictionary_encode(names).to_pandas()
    known = pa.array(entities.array.categories, pa.large_string())
    nobody = known.filter(pc.is_in(pc.ascii_lower(known), _NOBODY))
    return entities.cat.remove_categories(nobody.to_pylist()) if len(nobody) else entities
