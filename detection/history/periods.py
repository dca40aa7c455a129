"""Cutting rows into spans by their dates alone, so that it does not matter which file brought them, or when."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.clock import local_days
from detection.tables.roles import Roles

UNDATED = 2**24
"""A period is a local date, in days from 1970. Rows whose time is blank come after every date."""

SPAN_ROWS = 100_000
"""Larger spans show each row more of what followed it, and cost more to assess again."""
MONTH_ROWS = 100
"""A month with this many rows is judged against its past alone. A thinner one joins the month before."""


def periods_of(times: pd.Series) -> Keys:
    days = local_days(times)
    days[times.isna()] = UNDATED
    return days


def reach(counts: pd.Series, last: int, rows: int) -> int:
    """The latest period from which there are so many rows up to `last`, given the count for each."""
    backwards = counts.loc[:last].iloc[::-1].cumsum()
    enough = backwards.index[backwards >= rows]
    return int(enough[0]) if len(enough) else -UNDATED


def cut_into_spans(rows: pd.Series, roles: Roles) -> list[pd.Series]:
    """Parts of `rows`, the count for each period in rising order. A late row moves no cut but those near it."""
    # The readings of a series are compared with their neighbours on both sides, so it is cut as seldom as can be.
    months = _by_month(rows) if roles.time and not roles.series else [rows]
    return [span for month in months if len(month) for span in _halved(month)]


def _by_month(rows: pd.Series) -> list[pd.Series]:
    months = rows.index.to_numpy().astype("datetime64[D]").astype("datetime64[M]")
    starts = np.unique(months, return_index=True)[1]
    cuts, held = [0], 0
    for start, count in zip(starts, np.add.reduceat(rows.to_numpy(), starts), strict=True):
        if min(held, count) >= MONTH_ROWS:
            cuts, held = [*cuts, start], 0
        held += count
    return [rows.iloc[start:stop] for start, stop in pairwise([*cuts, len(rows)])]


def _halved(rows: pd.Series) -> Iterator[pd.Series]:
    """At the roundest period in binary, which stays the same as more periods come."""
    if rows.sum() <= SPAN_ROWS or len(rows) == 1:
        yield rows
        return
    first, last = int(rows.index[0]) + UNDATED, int(rows.index[-1]) + UNDATED
    shift = (first ^ last).bit_length() - 1
    is_early = rows.index + UNDATED < last >> shift << shift
    yield from _halved(rows[is_early])
    yield from _halved(rows[~is_early])
