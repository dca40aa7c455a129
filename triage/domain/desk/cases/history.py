"""Changing a case under the lock, and the record that each change leaves."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q, QuerySet
from django.urls import reverse

from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, datasets_of, require
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.today import request_rerank
from triage.models import Case, CaseEntry, CaseStatus, Dataset, EntryKind, EventType, User

EVENTS = {EntryKind.OPENED: EventType.CASE_CREATED, EntryKind.CLOSED: EventType.CASE_CLOSED}


@contextmanager
def changing(user: User, case: Case, seen: int | None = None) -> Iterator[None]:
    """Bring `case` up to date under the lock. It is refused if that is not the version that the user has `seen`."""
    require(user, Permission.REVIEW, case.dataset)
    with locked(case.dataset):
        case.refresh_from_db(from_queryset=Case.objects.select_for_update(no_key=True))
        if case.status == CaseStatus.MERGED:
            raise Conflict(f"This case has been merged into case {case.merged_into_id}. Go on there.")
        require_seen(case, seen)
        yield


def require_seen(case: Case, seen: int | None) -> None:
    if seen not in (None, case.version):
        raise Conflict("This case has changed since you looked, so nothing was saved. Check it, then try again.")


def require_active(case: Case) -> None:
    if not case.is_active:
        raise Conflict(f"{case} is closed. Reopen it first.")


def save_change(user: User, case: Case, kind: EntryKind, text: str = "", rows_of: Dataset | None = None) -> CaseEntry:
    """Save the case as a new version, and tell whoever follows it from outside."""
    case.version += kind != EntryKind.OPENED
    case.full_clean()
    case.save()
    other_dataset = None if rows_of == case.dataset else rows_of
    entry = case.entries.create(user=user, kind=kind, text=text, other_dataset=other_dataset)
    data = {
        "case": case.pk,
        "status": case.status,
        "priority": case.priority,
        "owner": case.owner.username if case.owner else None,
        "outcome": case.outcome or None,
        "by": user.username,
    }
    record_event(case.dataset, EVENTS.get(kind, EventType.CASE_UPDATED), data, link=link_to(case))
    if kind in (EntryKind.CLOSED, EntryKind.REOPENED):
        for dataset in Dataset.objects.filter(pk__in=case.rows.values("dataset")).order_by("pk"):
            if dataset.ranking.follow:
                request_rerank(dataset)
    return entry


def entries_for(user: User) -> QuerySet[CaseEntry]:
    return CaseEntry.objects.filter(Q(other_dataset=None) | Q(other_dataset__in=datasets_of(user)))


def history_of(user: User, case: Case) -> QuerySet[CaseEntry]:
    """Oldest first, with that of the cases which were merged into it."""
    entries = entries_for(user).filter(Q(case=case) | Q(case__in=case.merged.all()))
    return entries.select_related("user").prefetch_related("case", "other_dataset").order_by("pk")


def link_to(case: Case) -> str:
    return reverse("case", args=[case.dataset_id, case.pk])
