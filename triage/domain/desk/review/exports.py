"""Alerts and verdicts as tables, each line followed by the row's own cells."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np

from detection.tables.export import Cell, Moment
from detection.tables.table import ColumnType
from triage.domain.desk.review.notes import WITH_NOTES, standing_notes
from triage.domain.desk.review.search import Search, find_alerts, find_verdicts
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD
from triage.models import Alert, AlertSlot, Dataset, User, Verdict

RECORDS_AT_ONCE = 1000  # Bounds memory.


@dataclass(frozen=True)
class Export:
    header: list[str]
    rows: Iterator[list[Cell]]


def export_alerts(user: User, dataset: Dataset, search: Search) -> Export:
    alerts = find_alerts(user, dataset, search).with_queue().select_related("decided_by").prefetch_related(*WITH_NOTES)
    row_of = _RowCells(dataset)

    def line(record: Alert) -> list[Cell]:
        *_, last = record.fetched_verdicts or [Verdict(alert=record)]
        noted = (entry for entry in standing_notes(record) if entry != last and entry.note)
        alert, latest, *earlier = map(Shown, (record, last, *noted))
        return [
            alert.pk,
            alert.queue.date,
            alert.rank,
            alert.slot,
            alert.score,
            alert.explanation,
            alert.decision,
            alert.decided_by.username if alert.decided_by else None,
            _local(alert.decided_at, dataset),
            latest.reason,
            latest.note,
            "\n".join(f"{verdict.user}: {verdict.note}" for verdict in earlier),
            *row_of(alert),
        ]

    header = ["alert", "date", "rank", "slot", "score", "reasons", "verdict", "by", "at", "reason", "note"]
    return Export([*header, "earlier_notes", *row_of.header], map(line, alerts.iterator(RECORDS_AT_ONCE)))


def export_verdicts(user: User, dataset: Dataset, search: Search) -> Export:
    verdicts = find_verdicts(user, dataset, search).select_related("user", "restored_by", "alert").reverse()
    row_of = _RowCells(dataset)
    rows = (
        [
            verdict.alert_id,
            verdict.decision or "undo",
            verdict.user.username,
            _local(verdict.created_at, dataset),
            verdict.reason,
            verdict.note,
            verdict.alert.slot == AlertSlot.SECOND,
            verdict.restored_by.username if verdict.restored_by else None,
            *row_of(verdict.alert),
        ]
        for verdict in map(Shown, verdicts.iterator(RECORDS_AT_ONCE))
    )
    header = ["alert", "verdict", "by", "at", "reason", "note", "second_review", "restored_by"]
    return Export([*header, *row_of.header], rows)


EXPORTS = {"alerts": export_alerts, "verdicts": export_verdicts}


def upload_names(dataset: Dataset) -> Callable[[int | None], str | None]:
    """A feed has very many uploads, so names are read a block at a time, when asked for. None for a removed one."""
    show = cache(reader_of(dataset).setting)

    @cache
    def names_from(first: int) -> dict[int, str]:
        return dict(dataset.uploads.filter(pk__range=(first, first + RECORDS_AT_ONCE - 1)).values_list("pk", "name"))

    def name_of(upload_id: int | None) -> str | None:
        name = upload_id and names_from(upload_id - upload_id % RECORDS_AT_ONCE).get(upload_id)
        return show(name) if name else None

    return name_of


class ExportedCells:
    """A row's own cells in the file's order, with times as times."""

    def __init__(self, dataset: Dataset) -> None:
        self.names = list(dataset.column_types)
        self._times = dataset.columns_of_type(ColumnType.TIME)

    def __call__(self, cells: Mapping[str, Cell]) -> list[Cell]:
        shown: dict[str, Any] = dict(cells)
        for name in self._times:
            with suppress(TypeError, ValueError):  # It is blank, masked, or from before the column was a time.
                shown[name] = Moment.fromisoformat(shown.get(name) or "")
        return [shown.get(name) for name in self.names]


class _RowCells:
    """Where an alert's row came from, which rows its verdict covers, and the row itself."""

    def __init__(self, dataset: Dataset) -> None:
        self._cells = ExportedCells(dataset)
        self._name_of = upload_names(dataset)
        self.header = ["upload", "row", "covers", *self._cells.names]

    def __call__(self, alert: Shown) -> list[Cell]:
        covers = self._in_words(alert.keys) if alert.covers else None
        return [self._name_of(alert.upload_id), alert.row, covers, *self._cells(alert.cells)]

    def _in_words(self, keys: list[int]) -> str:
        """As in "a.csv rows 3, 7-9; b.csv rows 1", by the file in which each row first arrived."""
        runs: dict[int, list[str]] = defaultdict(list)
        ordered = np.sort(keys)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1):
            upload, first = divmod(int(run[0]), KEYS_AN_UPLOAD)
            runs[upload].append(f"{first}-{first + len(run) - 1}" if len(run) > 1 else str(first))
        return "; ".join(f"{self._name_of(pk) or 'A removed file'} rows {', '.join(its)}" for pk, its in runs.items())


def _local(moment: datetime | None, dataset: Dataset) -> datetime | None:
    return moment and moment.astimezone(dataset.zone).replace(microsecond=0)
