"""A dataset's stored rows, as the source that assessments read their rows and their history from."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.history.ordering import in_event_order
from detection.history.periods import UNDATED, periods_of
from detection.ranking.assessment import HISTORY_ROWS
from detection.signals.known_rows import RowSource
from detection.stacking import stack
from detection.tables.fingerprints import fingerprints
from detection.tables.frames import to_frame
from detection.tables.roles import Roles
from triage.domain.ranking.scoring.recipes import digest_of
from triage.domain.store.storage.filters import Filter, between, blank
from triage.domain.store.storage.rows import (
    StoredRows,
    as_stored_rows,
    at_one_moment,
    count_rows,
    read_keys,
    read_rows,
    recall_entity,
    recall_newest,
)
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, OpenSegment
from triage.models import Dataset, Segment

EPOCH = date(1970, 1, 1)


class StoredHistory:
    """Where rows have no time, a row's period is the id of the upload that first brought it."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self.roles = dataset, dataset.roles

    @cached_property
    def count(self) -> int:
        return count_rows(self._dataset)

    @cached_property
    def periods(self) -> pd.DataFrame:
        counted = at_one_moment(self._dataset, self._periods_in)
        table = pd.DataFrame(np.array(counted, np.int64).reshape(-1, 3), columns=["period", "rows", "digest"])
        return table.groupby("period").sum()

    def frame(self, first: int, last: int, newest: int | None = None) -> pd.DataFrame:
        if not self.roles.time:
            return self.read(between(KEY, first * KEYS_AN_UPLOAD, (last + 1) * KEYS_AN_UPLOAD), newest)
        dated = self.read(between(self.roles.time, self._start_of(first), self._start_of(last + 1)), newest)
        if last < UNDATED or UNDATED not in self.periods.index:
            return dated
        undated = self.read(blank(self.roles.time), newest)
        return undated if first == UNDATED else stack([dated, undated]).sort_index()

    def periods_at(self, keys: Keys) -> pd.Series:
        stored = read_keys(self._dataset, keys, self._time_columns)
        return pd.Series(self._periods_of(stored), stored.keys)

    def read(self, where: Filter, newest: int | None = None) -> pd.DataFrame:
        dataset, columns = self._dataset, self.roles.ranked_columns
        stored = recall_newest(dataset, newest, columns, where) if newest else read_rows(dataset, columns, where)
        return to_frame(stored.values, self.roles, stored.keys)

    def known_normal(self, keys: Keys) -> pd.DataFrame | None:
        """The newest of these rows, and of those on the dates that are known to be normal."""
        dataset, frames = self._dataset, []
        if len(keys):
            stored = read_keys(dataset, keys[-HISTORY_ROWS:], self.roles.ranked_columns)
            frames.append(to_frame(stored.values, self.roles, stored.keys))
        if dates := normal_dates(dataset):
            frames.append(self.frame(*dates, HISTORY_ROWS))
        if not any(map(len, frames)):
            return None
        rows = stack(frames)
        return in_event_order(rows[~rows.index.duplicated()], self.roles).iloc[-HISTORY_ROWS:]

    @property
    def _time_columns(self) -> list[str]:
        return [self.roles.time] if self.roles.time else []

    def _start_of(self, period: int) -> datetime | None:
        """None for a period beyond the calendar, which leaves that end of a span open."""
        if not (date.min - EPOCH).days + 1 < period < (date.max - EPOCH).days:
            return None
        return self._dataset.start_of(EPOCH + timedelta(days=period))

    def _periods_of(self, stored: StoredRows) -> Keys:
        if not self.roles.time:
            return stored.keys // KEYS_AN_UPLOAD
        alone = Roles(self.roles.time, timezone=self.roles.timezone)
        return periods_of(to_frame(stored.values, alone, stored.keys)[self.roles.time])

    def _periods_in(self, segments: Sequence[Segment]) -> list[list[int]]:
        """Each segment is counted once for a set of roles, and its record keeps the result."""
        roles, columns = self.roles, self._dataset.added.own_columns(self.roles.ranked_columns)
        basis = digest_of(roles.time, roles.timezone, columns)
        counted = Segment.objects.filter(dataset=self._dataset, periods__basis=basis)
        known: dict[int, Any] = dict(counted.values_list("pk", "periods"))
        for segment in (segment for segment in segments if segment.pk not in known):
            stored = as_stored_rows(OpenSegment(segment).read(columns), columns, self._dataset)
            prints = pd.util.hash_array(fingerprints(stored.values, columns) + stored.keys.view(np.uint64))
            # Sums of 32 bits add up across segments without overflowing.
            totals = pd.Series((prints >> 32).astype(np.int64)).groupby(self._periods_of(stored)).agg(["size", "sum"])
            known[segment.pk] = {"basis": basis, "counts": totals.reset_index().to_numpy().tolist()}
            Segment.objects.filter(pk=segment.pk).update(periods=known[segment.pk])
        return [count for segment in segments for count in known[segment.pk]["counts"]]


def rows_for_reasons(dataset: Dataset) -> RowSource:
    def having(column: str, values: list[str], roles: Roles) -> pd.DataFrame:
        stored = recall_entity(dataset, column, values, roles.ranked_columns)
        return to_frame(stored.values, roles, stored.keys)

    return RowSource(count_rows(dataset), having)


def normal_dates(dataset: Dataset) -> tuple[int, int] | None:
    """The first and last period that are known to be normal."""
    if not (dataset.roles.time and (dataset.normal_from or dataset.normal_until)):
        return None
    return period_on(dataset.normal_from or date.min), period_on(dataset.normal_until or date.max)


def period_on(day: date) -> int:
    return (day - EPOCH).days
