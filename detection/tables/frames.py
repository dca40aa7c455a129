"""Typed rows in the shape that the ranking reads."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.roles import Roles


def to_frame(values: pa.Table, roles: Roles, keys: NDArray[np.int64]) -> pd.DataFrame:
    """The ranked columns, indexed by key: local times, float64 numbers with NaN for blanks, and categories of text."""
    columns: dict[str, pd.Series] = {}
    for name in roles.ranked_columns:
        column = values[name]
        if name == roles.time:
            columns[name] = column.cast(pa.timestamp("us", "UTC")).to_pandas().dt.tz_convert(roles.timezone)
        elif name in roles.entities or name in roles.categories:
            columns[name] = pc.dictionary_encode(column.cast(pa.string())).to_pandas()
        elif name == roles.reference:
            columns[name] = column.cast(pa.string()).to_pandas()
        else:
            columns[name] = column.cast(pa.float64(), safe=False).to_pandas().replace([np.inf, -np.inf], np.nan)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(values)), copy=False).set_axis(pd.Index(keys, name="key"))
