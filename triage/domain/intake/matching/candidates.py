"""The stored rows that a delivery's lines could be, found without reading the others."""

from collections.abc import Sequence
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import last_of_each
from detection.tables.table import take_rows
from triage.domain.store.storage.filters import Filter, between, blank, one_of
from triage.domain.store.storage.rows import read_newest, select, with_keys
from triage.domain.store.storage.segments import KEY, ORIGIN, UNSENT, joined, with_columns
from triage.models import Dataset

RECENT_ROWS = 20_000
"""Without a time to look them up by, near matches are sought among the newest rows: so many, or twice the file's."""
ROUNDED_BY = timedelta(days=1)
"""A copy's times may be cut to their date."""


def with_same_values(values: pa.Table, columns: Sequence[str], *, with_blanks: bool) -> list[Filter]:
    """They pass at least the rows that agree with one of these in all the columns."""
    varied = max(columns, key=lambda name: pc.count_distinct(values[name][:1000]).as_py())
    return [one_of(varied, values[varied]), *([blank(varied)] if with_blanks and values[varied].null_count else [])]


def nearby(dataset: Dataset, values: pa.Table, compared: Sequence[str]) -> list[Filter]:
    """They pass the rows that equal one of these, and those that may nearly do so."""
    time = dataset.roles.time
    if time and time in values.column_names and values[time].null_count < len(values):
        ends = pc.min_max(values[time]).as_py()
        days = between(time, ends["min"] - ROUNDED_BY, ends["max"] + ROUNDED_BY)
        return [days, *([blank(time)] if values[time].null_count else [])]
    newest = read_newest(dataset, max(RECENT_ROWS, 2 * len(values)), []).keys
    return [with_keys(newest), *with_same_values(values, compared, with_blanks=True)]


def read_candidates(dataset: Dataset, filters: Sequence[Filter], like: pa.Table) -> pa.Table:
    """The rows that pass any filter, in order of key, with at least the columns of `like`."""
    rows = joined(select(dataset, [ORIGIN, UNSENT, *dataset.column_names], where) for where in filters)
    places = last_of_each(rows[KEY].to_numpy())
    rows = rows if isinstance(places, slice) else take_rows(rows, places)
    lacking = [field for field in like.schema if field.name not in rows.column_names]
    return with_columns(rows, {field.name: pa.nulls(len(rows), field.type) for field in lacking})
