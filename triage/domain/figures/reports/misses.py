"""The incidents that a period is known to have missed, and a one-off sample for those that are not known."""

from dataclasses import dataclass
from datetime import date

import pandas as pd
from django.db.models import F

from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.reports.report import Report
from triage.domain.ranking.queues.today import open_queue, request_rerank
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import Cell
from triage.models import AlertSlot, Dataset, Queue, User

MAX_SAMPLE = 2000
"""A sample is part of one day's queue."""


@dataclass(frozen=True)
class KnownMiss:
    key: int
    upload: int
    row: int
    cells: dict[str, Cell]
    found_later: bool
    rule: int | None
    """The id of a rule that hid it."""
    place: int | None
    """Its best in any of the period's rankings. None if it came with its label, or never stood among the best."""
    date: date | None


def describe_misses(report: Report, misses: pd.DataFrame) -> list[KnownMiss]:
    """`misses` are some of `PeriodRows.known_misses`."""
    if misses.empty:
        return []
    rows = reader_of(report.dataset).rows(misses.index)
    places = {key: (int(place), day) for key, place, day in misses[["place", "date"]].dropna().itertuples()}
    rules = {key: rule.pk for rule, keys in report.hidden_misses.items() for key in keys.tolist()}
    return [
        KnownMiss(key, row.upload_id, row.row, row.cells, later, rules.get(key), *places.get(key, (None, None)))
        for key, later in zip(misses.index.tolist(), misses["found_later"].tolist(), strict=True)
        if (row := rows.get(key))
    ]


def draw_sample(user: User, dataset: Dataset, size: int) -> None:
    """Make so many extra slots of today's queue random audits. Asking again replaces the size, and adds no second."""
    require(user, Permission.MANAGE, dataset)
    if not 0 <= size <= MAX_SAMPLE:
        raise Conflict(f"A sample can have at most {MAX_SAMPLE:,} rows. Ask for a less exact answer.")
    with locked(dataset):
        queue = open_queue(dataset)
        Queue.objects.filter(pk=queue.pk).update(sample=size, extra=F("extra") + size - queue.sample, is_filled=False)
        if size < queue.sample:  # A ranking keeps waiting audits, and would drop better alerts to make room.
            queue.alerts.waiting().filter(slot=AlertSlot.AUDIT, assignee=None).delete()
        if size != queue.sample:
            record_change(dataset, user, f"Random sample on {queue.date}", queue.sample, size)
        request_rerank(dataset)
