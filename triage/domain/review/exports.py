"""Alerts and verdicts as tables, each line followed by the row's own cells."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import OuterRef, Subquery

from detection.tables.export import Cell
from triage.domain.review.search import Search, disclosed_slot, find_alerts, find_verdicts
from triage.domain.storage.rows import KEYS_AN_UPLOAD
from triage.models import Alert, AlertSlot, Dataset, User, Verdict

RECORDS_AT_ONCE = 1000  # Bounds memory.


@dataclass(frozen=True)
class Export:
    header: list[str]
    rows: Iterator[list[Cell]]


def export_alerts(user: User, dataset: Dataset, search: Search) -> Export:
    latest = Verdict.objects.filter(alert=OuterRef("pk")).order_by("-pk")[:1]
    alerts = find_alerts(user, dataset, search).select_related("queue", "decided_by")
    alerts = alerts.annotate(reason=Subquery(latest.values("reason")), note=Subquery(latest.values("note")))
    header = ["alert", "date", "rank", "slot", "score", "reasons", "verdict", "by", "at", "reason", "note"]
    row_of = _RowCells(dataset)
    rows = (
        [
            alert.pk,
            alert.queue.date,
            alert.rank,
            disclosed_slot(alert),
            alert.score,
            "; ".join(reason["text"] for reason in alert.reasons),
            alert.decision,
            alert.decided_by.username if alert.decided_by else None,
            _local(alert.decided_at, dataset),
            alert.reason,
            alert.note,
            *row_of(alert),
        ]
        for alert in alerts.iterator(RECORDS_AT_ONCE)
    )
    return Export(header + row_of.header, rows)


def export_verdicts(user: User, dataset: Dataset, search: Search) -> Export:
    verdicts = find_verdicts(user, dataset, search).select_related("user", "alert").reverse()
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
            *row_of(verdict.alert),
        ]
        for verdict in verdicts.iterator(RECORDS_AT_ONCE)
    )
    return Export(["alert", "verdict", "by", "at", "reason", "note", "second_review", *row_of.header], rows)


EXPORTS = {"alerts": export_alerts, "verdicts": export_verdicts}


class _RowCells:
    """Where an alert's row came from, which rows its verdict covers, and the row itself."""

    def __init__(self, dataset: Dataset) -> None:
        self._columns = [column["name"] for column in dataset.columns]
        self._uploads = dict(dataset.uploads.values_list("pk", "name"))
        self.header = ["upload", "row", "covers", *self._columns]

    def __call__(self, alert: Alert) -> list[Cell]:
        covers = self._in_words(alert.keys) if alert.covers else None
        return [self._uploads.get(alert.upload_id), alert.row, covers, *map(alert.cells.get, self._columns)]

    def _in_words(self, keys: list[int]) -> str:
        """As in "a.csv rows 3, 7-9; b.csv rows 1", by the file in which each row first arrived."""
        runs: dict[int, list[str]] = defaultdict(list)
        ordered = np.sort(keys)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1):
            upload, first = divmod(int(run[0]), KEYS_AN_UPLOAD)
            runs[upload].append(f"{first}-{first + len(run) - 1}" if len(run) > 1 else str(first))
        return "; ".join(f"{self._uploads.get(pk, 'A removed file')} rows {', '.join(its)}" for pk, its in runs.items())


def _local(moment: datetime | None, dataset: Dataset) -> datetime | None:
    return moment and moment.astimezone(dataset.zone).replace(microsecond=0)
