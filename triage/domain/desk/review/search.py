"""Finding alerts, verdicts and changes. Nothing here shows anyone a verdict that they are to review blind."""

from dataclasses import dataclass
from datetime import date, datetime

from django.db.models import F, Q, QuerySet, TextChoices
from django.utils import timezone

from triage.domain.desk.review.needles import Needle
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import read_keys
from triage.models import NO_DECISION, Alert, AlertSlot, Change, Dataset, Decision, Note, User, Verdict

# Any time zone can be applied to a date between these without leaving the calendar.
FIRST_DATE, LAST_DATE = date(1970, 1, 1), date(9998, 1, 1)


class AlertState(TextChoices):
    OPEN = "open"
    SNOOZED = "snoozed"
    CONFIRMED = Decision.CONFIRM.value
    REJECTED = Decision.REJECT.value
    UNSURE = Decision.UNSURE.value


@dataclass(frozen=True)
class Search:
    """Whatever is left blank does not narrow the search."""

    text: str = ""
    state: str = ""
    person: str = ""
    """A user name."""
    since: date | None = None
    until: date | None = None


def find_alerts(user: User, dataset: Dataset, search: Search) -> QuerySet[Alert]:
    """Today's, and those of earlier days that anyone saw. The newest date comes first, in its order of serving."""
    # Reached through their queues, one day's alerts are found without reading every other day's.
    alerts = Alert.objects.filter(
        _given(queue__dataset=dataset, queue__date__gte=search.since, queue__date__lte=search.until)
    )
    alerts = alerts.blind_for(user).filter(Q(served_at__isnull=False) | Q(queue__date=dataset.today))
    alerts = alerts.exclude(slot=AlertSlot.FLAGGED, decision=NO_DECISION)
    if search.state == AlertState.SNOOZED:
        alerts = alerts.filter(snoozed_until__gt=timezone.now())
    elif search.state == AlertState.UNSURE:
        alerts = alerts.awaiting_lead()
    elif search.state:
        alerts = alerts.filter(decision=NO_DECISION if search.state == AlertState.OPEN else search.state)
    if name := search.person:
        alerts = alerts.filter(Q(decided_by__username=name) | Q(assignee__username=name) | Q(holder__username=name))
    if search.text:
        needle = Needle(search.text, dataset)
        found = _about(needle, dataset, alerts)
        for notes in (Verdict.objects.filter(alert__in=alerts), Note.objects.filter(alert__in=alerts)):
            found.update(_saying(needle, dataset, notes).values())
        alerts = alerts.filter(pk__among=found)
    return alerts.order_by("-queue__date", F("rank").asc(nulls_last=True), F("position").asc(nulls_last=True), "pk")


def find_verdicts(user: User, dataset: Dataset, search: Search) -> QuerySet[Verdict]:
    """Every verdict, correction and undo, newest first."""
    alerts = Alert.with_withdrawn.filter(dataset=dataset)
    verdicts = Verdict.objects.filter(_by_and_when(search, dataset), alert__in=alerts.blind_for(user))
    if search.state:
        verdicts = verdicts.filter(decision=search.state)
    if search.text:
        needle = Needle(search.text, dataset)
        about = _about(needle, dataset, alerts.filter(pk__in=verdicts.values("alert")))
        verdicts = verdicts.filter(Q(alert__id__among=about) | Q(pk__among=_saying(needle, dataset, verdicts)))
    return verdicts.order_by("-pk")


def find_changes(dataset: Dataset, search: Search) -> QuerySet[Change]:
    changes = dataset.changes.filter(_by_and_when(search, dataset))
    if search.text:
        needle, reader = Needle(search.text, dataset), reader_of(dataset)
        lines = changes.values_list("pk", "subject", "before", "after")
        found = [pk for pk, *texts in lines if any(needle.is_in(reader.setting(text)) for text in texts)]
        changes = changes.filter(pk__among=found)
    return changes.order_by("-pk")


def disclosed_slot(alert: Alert) -> str:
    """Why the alert got its slot. An audit or a second review is told apart only once it has been decided."""
    return alert.slot if alert.decision or alert.slot == AlertSlot.WATCHLIST else ""


def disclosed_score(alert: Alert) -> float | None:
    """No open alert shows its score, since an audit's is far below its neighbours'."""
    return alert.score if alert.decision else None


def _about(needle: Needle, dataset: Dataset, alerts: QuerySet[Alert]) -> set[int]:
    """The alerts that show it in their row, in a row that they cover or in a reason."""
    records = list(alerts.values_list("pk", "cells", "reasons", "covers"))
    found = needle.find_cells((pk, cells) for pk, cells, _, _ in records)
    reader = reader_of(dataset)
    found.update(
        pk for pk, _, reasons, _ in records if any(needle.is_in(each.text) for each in reader.reasons(reasons))
    )
    if groups := {pk: covers for pk, _, _, covers in records if covers}:
        covered = [key for covers in groups.values() for key in covers]
        keys = set(needle.find_rows(read_keys(dataset, covered, list(dataset.column_types))).tolist())
        found.update(pk for pk, covers in groups.items() if not keys.isdisjoint(covers))
    return found


def _saying(needle: Needle, dataset: Dataset, entries: QuerySet[Verdict] | QuerySet[Note]) -> dict[int, int]:
    """The ids of the entries with it in their reason or note, each with its alert's."""
    written = entries.exclude(reason="", note="").values_list("pk", "alert", "reason", "note")
    reader = reader_of(dataset)
    return {pk: alert for pk, alert, reason, note in written if needle.is_in(reason) or needle.is_in(reader.text(note))}


def local_period(dataset: Dataset, since: date | None, until: date | None) -> tuple[datetime, datetime]:
    """The first and last instant of these local dates. None leaves that end open."""
    first, last = (min(max(day, FIRST_DATE), LAST_DATE) for day in (since or FIRST_DATE, until or LAST_DATE))
    return dataset.start_of(first), dataset.end_of(last)


def _by_and_when(search: Search, dataset: Dataset) -> Q:
    return _given(user__username=search.person, created_at__range=local_period(dataset, search.since, search.until))


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value})
