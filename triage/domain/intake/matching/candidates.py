"""The stored rows that a delivery's lines could be, found without reading the others."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Keys, Mask, last_of_each
from detection.tables.fingerprints import fingerprints
from detection.tables.table import take_rows
from triage.domain.intake.matching.matches import Delivery
from triage.domain.intake.matching.pairing import SAMPLE_ROWS
from triage.domain.intake.matching.precision import coarsened, precision_of
from triage.domain.store.storage.filters import Filter, between, blank, one_of
from triage.domain.store.storage.rows import at_one_moment, read_newest, select, with_keys
from triage.domain.store.storage.segments import KEY, ORIGIN, UNSENT, joined, read_file, with_columns
from triage.models import Dataset, Segment

RECENT_ROWS = 20_000
"""Without a time, so many of the newest rows, or twice the file's, show how often rows match by chance."""
SIFTED_COLUMNS = 3
"""Without a time, these are read of every row. More cost time, and let fewer other rows through."""
ROUNDED_BY = timedelta(days=1)
"""A copy's times may be cut to their date."""


def with_same_values(values: pa.Table, columns: Sequence[str], *, with_blanks: bool) -> list[Filter]:
    """They pass at least the rows that agree with one of these in all the columns."""
    varied = _most_varied(values, columns)[0]
    return [one_of(varied, values[varied]), *([blank(varied)] if with_blanks and values[varied].null_count else [])]


def nearby(dataset: Dataset, delivery: Delivery) -> list[Filter]:
    """They pass the rows that equal one of these, and those that may nearly do so."""
    values, compared, time = delivery.table.values, delivery.compared, dataset.roles.time
    if time and time in values.column_names and values[time].null_count < len(values):
        ends = pc.min_max(values[time]).as_py()
        days = between(time, ends["min"] - ROUNDED_BY, ends["max"] + ROUNDED_BY)
        return [days, *([blank(time)] if values[time].null_count else [])]
    newest = read_newest(dataset, max(RECENT_ROWS, 2 * len(values)), []).keys
    if delivery.is_exact:
        return [with_keys(newest), *with_same_values(values, compared, with_blanks=True)]
    telling = values.select(_most_varied(values, compared)[:SIFTED_COLUMNS])

    def sift(segments: list[Segment]) -> list[Keys]:
        parts = (read_file(segment, telling.column_names, None) for segment in segments)
        return [_keys_like(telling, part, dataset.roles.timezone) for part in parts]

    return [with_keys(np.unique(np.concatenate([newest, *at_one_moment(dataset, sift)])))]


def read_candidates(dataset: Dataset, filters: Sequence[Filter], like: pa.Table) -> pa.Table:
    """The rows that pass any filter, in order of key, with at least the columns of `like`."""
    rows = joined(select(dataset, [ORIGIN, UNSENT, *dataset.column_names], where) for where in filters)
    places = last_of_each(rows[KEY].to_numpy())
    rows = rows if isinstance(places, slice) else take_rows(rows, places)
    return _with_columns_of(like, rows)


def _most_varied(values: pa.Table, columns: Sequence[str]) -> list[str]:
    return sorted(columns, key=lambda name: -pc.count_distinct(values[name][:SAMPLE_ROWS]).as_py())


def _keys_like(values: pa.Table, stored: pa.Table, zone: str) -> Keys:
    """Of the stored rows whose cells are all among these values, but for one and for their precision."""
    stored = _with_columns_of(values, stored)
    agreeing = np.sum([_are_among(stored[name], values[name], zone) for name in values.column_names], axis=0)
    return stored[KEY].to_numpy()[agreeing >= max(values.num_columns - 1, 1)]


def _are_among(cells: pa.ChunkedArray, others: pa.ChunkedArray, zone: str) -> Mask:
    sides = [cells, others]
    levels = {precision_of(side[:SAMPLE_ROWS], zone) for side in sides}
    roundings = (False, True) if len(levels) > 1 else ()
    coarse = [[coarsened(side, min(levels), zone, rounds_up=up) for side in sides] for up in roundings]
    prints = ([fingerprints(pa.table({"cell": side}), ["cell"]) for side in pair] for pair in coarse or [sides])
    return np.any([pd.Index(these).isin(those) for these, those in prints], axis=0)


def _with_columns_of(like: pa.Table, rows: pa.Table) -> pa.Table:
    lacking = [field for field in like.schema if field.name not in rows.column_names]
    return with_columns(rows, {field.name: pa.nulls(len(rows), field.type) for field in lacking})
