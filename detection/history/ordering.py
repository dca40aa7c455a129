"""The order in which rows are assessed and ranked. It follows from the rows, whatever keys their arrival gave them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.history.periods import SPAN_ROWS
from detection.tables.roles import Roles

SORTED_CELLS = 100 * SPAN_ROWS


def in_event_order(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """By time, then by values, then as they came. Past the size of a span, sorting by values would take too long."""
    if len(rows) > SPAN_ROWS or rows.size > SORTED_CELLS or (roles.time and rows[roles.time].is_unique):
        return in_time_order(rows, roles)
    names = sorted(rows.columns, key=lambda name: (name != roles.time, name))
    values = pa.table({str(place): _comparable(rows[name]) for place, name in enumerate(names)})
    return rows.iloc[pc.sort_indices(values, [(name, "ascending") for name in values.column_names]).to_numpy()]


def in_time_order(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    if not roles.time or rows[roles.time].is_monotonic_increasing:
        return rows
    return rows.sort_values(roles.time, kind="stable")


def _comparable(cells: pd.Series) -> pa.Array:
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        return pa.array(cells)
    places = np.append(cells.cat.categories.argsort().argsort(), -1)
    return pa.array(places[cells.cat.codes])
