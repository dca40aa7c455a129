"""Finding alerts, verdicts and changes."""

from dataclasses import dataclass
from datetime import date, datetime

from django.db.models import F, Q, QuerySet, TextChoices
from django.utils import timezone

from triage.domain.desk.review.typed_search import TypedSearch
from triage.domain.store.privacy.blindness import alerts_for, verdicts_for
from triage.domain.store.storage.rows import read_keys
from triage.models import NO_DECISION, Alert, AlertSlot, Change, Dataset, Decision, Note, User, Verdict
from triage.models.alerts import AlertQuerySet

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


def find_alerts(user: User, dataset: Dataset, search: Search) -> AlertQuerySet:
    """Today's, and those of earlier days that anyone saw. The newest date comes first, in its order of serving."""
    # Reached through their queues, one day's alerts are found without reading every other day's.
    alerts = alerts_for(user).filter(
        _given(queue__dataset=dataset, queue__date__gte=search.since, queue__date__lte=search.until)
    )
    alerts = alerts.filter(Q(served_at__isnull=False) | Q(queue__date=dataset.today))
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
        typed = TypedSearch(search.text, dataset)
        found = _about(typed, dataset, alerts)
        for notes in (Verdict.objects.filter(alert__in=alerts), Note.objects.filter(alert__in=alerts)):
            found.update(_written(typed, notes).values_list("alert", flat=True))
        alerts = alerts.filter(pk__among=found)
    return alerts.order_by("-queue__date", F("rank").asc(nulls_last=True), F("position").asc(nulls_last=True), "pk")


def find_verdicts(user: User, dataset: Dataset, search: Search) -> QuerySet[Verdict]:
    """Every verdict, correction and undo, newest first."""
    verdicts = verdicts_for(user, dataset).filter(_by_and_when(search, dataset))
    if search.state:
        verdicts = verdicts.filter(decision=search.state)
    if search.text:
        typed = TypedSearch(search.text, dataset)
        about = _about(typed, dataset, Alert.with_withdrawn.filter(pk__in=verdicts.values("alert")))
        written = list(_written(typed, verdicts).values_list("pk", flat=True))
        verdicts = verdicts.filter(Q(alert__id__among=about) | Q(pk__among=written))
    return verdicts.order_by("-pk")


def find_changes(dataset: Dataset, search: Search) -> QuerySet[Change]:
    changes = dataset.changes.filter(_by_and_when(search, dataset))
    if search.text:
        changes = TypedSearch(search.text, dataset).find_records(changes, "subject", "before", "after")
    return changes.order_by("-pk")


def _about(typed: TypedSearch, dataset: Dataset, alerts: QuerySet[Alert]) -> set[int]:
    """The alerts that show it in their row, in a row that they cover or in a reason."""
    records = list(alerts.values_list("pk", "cells", "reasons", "covers"))
    found = typed.find_cells((pk, cells) for pk, cells, _, _ in records)
    found |= {pk for pk, _, reasons, _ in records if pk not in found and typed.is_in_reasons(reasons)}
    if groups := {pk: covers for pk, _, _, covers in records if covers}:
        covered = [key for covers in groups.values() for key in covers]
        keys = set(typed.find_rows(read_keys(dataset, covered, list(dataset.column_types))).tolist())
        found.update(pk for pk, covers in groups.items() if not keys.isdisjoint(covers))
    return found


def _written(typed: TypedSearch, entries: QuerySet) -> QuerySet:
    """The verdicts or notes with it in their reason or note."""
    return typed.find_records(entries.exclude(reason="", note=""), "reason", "note")


def local_period(dataset: Dataset, since: date | None, until: date | None) -> tuple[datetime, datetime]:
    """The first and last instant of these local dates. None leaves that end open."""
    first, last = (min(max(day, FIRST_DATE), LAST_DATE) for day in (since or FIRST_DATE, until or LAST_DATE))
    return dataset.start_of(first), dataset.end_of(last)


def _by_and_when(search: Search, dataset: Dataset) -> Q:
    return _given(user__username=search.person, created_at__range=local_period(dataset, search.since, search.until))


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value})
