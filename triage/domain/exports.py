"""Alerts and verdicts as tables, each line followed by the row's own cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import OuterRef, Subquery

from detection.tables.export import Cell
from triage.domain.search import Search, disclosed_slot, find_alerts, find_verdicts
from triage.models import Alert, AlertSlot, Dataset, User, Verdict

RECORDS_AT_ONCE = 1000  # Bounds memory.


@dataclass(frozen=True)
class Export:
    header: list[str]
    rows: Iterator[list[Cell]]


def export_alerts(user: User, dataset: Dataset, search: Search) -> Export:
    latest = Verdict.objects.filter(alert=OuterRef("pk")).order_by("-pk")[:1]
    alerts = find_alerts(user, dataset, search).select_related("queue", "upload", "decided_by")
    alerts = alerts.annotate(reason=Subquery(latest.values("reason")), note=Subquery(latest.values("note")))
    header = ["alert", "date", "rank", "slot", "score", "reasons", "verdict", "by", "at", "reason", "note"]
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
            *_row(alert, dataset),
        ]
        for alert in alerts.iterator(RECORDS_AT_ONCE)
    )
    return Export(header + _row_header(dataset), rows)


def export_verdicts(user: User, dataset: Dataset, search: Search) -> Export:
    verdicts = find_verdicts(user, dataset, search).select_related("user", "alert__upload").reverse()
    rows = (
        [
            verdict.alert_id,
            verdict.decision or "undo",
            verdict.user.username,
            _local(verdict.created_at, dataset),
            verdict.reason,
            verdict.note,
            verdict.alert.slot == AlertSlot.SECOND,
            *_row(verdict.alert, dataset),
        ]
        for verdict in verdicts.iterator(RECORDS_AT_ONCE)
    )
    return Export(["alert", "verdict", "by", "at", "reason", "note", "second_review", *_row_header(dataset)], rows)


EXPORTS = {"alerts": export_alerts, "verdicts": export_verdicts}


def _row_header(dataset: Dataset) -> list[str]:
    return ["upload", "row", "rows_covered", *(column["name"] for column in dataset.columns)]


def _row(alert: Alert, dataset: Dataset) -> list[Cell]:
    cells = (alert.cells.get(column["name"]) for column in dataset.columns)
    return [alert.upload.name, alert.row, len(alert.keys), *cells]


def _local(moment: datetime | None, dataset: Dataset) -> datetime | None:
    return moment and moment.astimezone(dataset.zone).replace(microsecond=0)
