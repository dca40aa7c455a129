"""What a message says. Cells, notes and errors are read as it is sent, so no delivery keeps a copy of them."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize

from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import shown
from triage.models import Dataset, Delivery, Event, EventType, Verdict

ROWS_IN_A_NOTIFICATION = 3
WORDING = {
    EventType.ALERT_URGENT: ("Urgent alert", "{count:,} urgent alert{s} came in."),
    EventType.QUEUE_READY: ("Today's queue is ready", "{count:,} alert{s} to review on {date}."),
    EventType.ASSIGNED: ("Assigned to you", "{by} assigned {work} to you."),
    EventType.MENTIONED: ("You were mentioned", "{by} mentioned you in {work}."),
    EventType.CASE_DUE: ("A case is due", "Case {case} is due on {due}."),
    EventType.ACTOR_ACTIVE: (
        "New activity",
        "Actors that you follow have {count:,} new row{s}, {suspicious:,} suspicious.",
    ),
    EventType.UPLOAD_FAILED: ("An upload failed", "{count:,} upload{s} failed. The page gives the cause."),
    EventType.PULL_FAILED: ("A pull failed", 'The pull from "{name}" failed. {cause}'),
    EventType.WEBHOOK_FAILING: ("A webhook keeps failing", "Webhook {webhook} takes no messages. Its page says why."),
    EventType.FEED_LATE: ("A feed is late", "{text}"),
    EventType.DRIFT_NOTICED: ("Drift", "The data or the precision has moved. The dashboard says how."),
    EventType.THRESHOLD_PROPOSED: ("A threshold awaits approval", "Version {version} awaits your approval."),
    EventType.ACCESS_LAPSING: ("Sign in soon", "Your API tokens and notifications stop on {date}, unless you sign in."),
    EventType.WEEKLY_SUMMARY: ("Weekly summary", "{text}"),
}
"""A notification's title and first line. The blanks name the event's data."""

Cells = dict[str, Any]


@dataclass(frozen=True)
class Notification:
    title: str
    """Holds none of the users' text."""
    text: str
    link: str
    is_urgent: bool = False


def payload_of(event: Event, *, with_cells: bool) -> dict[str, Any]:
    """A webhook's body, in the shape that Standard Webhooks recommends."""
    dataset, reader = event.dataset, Reader(event.dataset)
    data = event.data | {"dataset": dataset.pk, "url": link_to(event.link)}
    match event.type:
        case EventType.VERDICT_CREATED:
            verdicts = Verdict.objects.select_related("alert")
            verdict = shown(verdicts.filter(pk=data["id"], alert=data["alert"]).first(), reader)
            data |= _about_row(dataset, verdict.alert.cells if verdict else {}, with_cells=with_cells)
            if verdict and verdict.alert.is_outage:
                data |= {"row_id": None, "entities": {}}  # The receiver would block whoever came next.
            data["reason"] = verdict.reason if verdict else ""
            if with_cells:
                data["note"] = verdict.note if verdict else ""
        case EventType.ALERT_URGENT:
            cells = _cells_by_key(reader, data["rows"])
            data["rows"] = [
                row | _about_row(dataset, cells.get(row["key"], {}), with_cells=with_cells) for row in data["rows"]
            ]
        case EventType.UPLOAD_FAILED if with_cells:
            data["error"] = _upload_error(event, reader)
    return {"type": event.type, "timestamp": event.created_at.isoformat(), "data": data}


def notification_of(delivery: Delivery, *, with_cells: bool) -> Notification:
    event = delivery.event
    title, sentence = WORDING[EventType(event.type)]
    sentence = sentence.format_map(_blanks(event, delivery.others))
    lines = [f"{event.dataset.name}: {sentence}", *(_details(event, Reader(event.dataset)) if with_cells else [])]
    return Notification(title, "\n".join(lines), link_to(event.link), event.type == EventType.ALERT_URGENT)


def link_to(path: str) -> str:
    return (settings.PUBLIC_URL or settings.LOCAL_URL) + path


def _blanks(event: Event, others: int) -> dict[str, Any]:
    """What the sentences are filled in with."""
    data = event.data
    count = data.get("count", 1) + others
    work = f"case {data['case']}" if "case" in data else f"{count:,} alert{pluralize(count)}"
    return data | {"count": count, "s": pluralize(count), "work": work}


def _details(event: Event, reader: Reader) -> list[str]:
    """The lines that quote the data."""
    match event.type:
        case EventType.ALERT_URGENT:
            rows = _cells_by_key(reader, event.data["rows"][:ROWS_IN_A_NOTIFICATION]).values()
            return [", ".join(f"{name}: {value}" for name, value in row.items() if value is not None) for row in rows]
        case EventType.UPLOAD_FAILED:
            return [_upload_error(event, reader)]
    return []


def _about_row(dataset: Dataset, cells: Cells, *, with_cells: bool) -> dict[str, Any]:
    """Enough for another system to find the row and to block its card, and the rest only when asked for."""
    roles = dataset.roles
    about = {"row_id": cells.get(roles.row_id or ""), "entities": {name: cells.get(name) for name in roles.entities}}
    return about | {"cells": cells} if with_cells else about


def _cells_by_key(reader: Reader, rows: list[dict[str, Any]]) -> dict[int, Cells]:
    return {key: row.cells for key, row in reader.rows([row["key"] for row in rows]).items()}


def _upload_error(event: Event, reader: Reader) -> str:
    upload = shown(event.dataset.uploads.filter(pk=event.data["upload"]).first(), reader)
    return upload.error if upload else ""
