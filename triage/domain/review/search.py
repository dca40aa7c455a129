"""Finding alerts, verdicts and changes. Nothing here shows anyone a verdict that they are to review blind."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import F, Q, QuerySet, TextChoices, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from triage.models import NO_DECISION, Alert, AlertSlot, Change, Dataset, Decision, User, Verdict

REASONS_SEARCHED = 3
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
    if search.state == AlertState.SNOOZED:
        alerts = alerts.filter(snoozed_until__gt=timezone.now())
    elif search.state:
        alerts = alerts.filter(decision=NO_DECISION if search.state == AlertState.OPEN else search.state)
    if name := search.person:
        alerts = alerts.filter(Q(decided_by__username=name) | Q(assignee__username=name) | Q(holder__username=name))
    if text := search.text:
        noted = Q(pk__in=Verdict.objects.filter(_mentions(text, "note", "reason")).values("alert"))
        reasons = _mentions(text, *(f"reasons__{index}__text" for index in range(REASONS_SEARCHED)))
        alerts = alerts.alias(row_text=Cast("cells", TextField())).filter(_row_mentions(text) | reasons | noted)
    return alerts.order_by("-queue__date", F("rank").asc(nulls_last=True), F("position").asc(nulls_last=True), "pk")


def find_verdicts(user: User, dataset: Dataset, search: Search) -> QuerySet[Verdict]:
    """Every verdict, correction and undo, newest first."""
    verdicts = Verdict.objects.filter(_by_and_when(search, dataset), alert__in=dataset.alerts.blind_for(user))
    if search.state:
        verdicts = verdicts.filter(decision=search.state)
    if text := search.text:
        verdicts = verdicts.alias(row_text=Cast("alert__cells", TextField()))
        verdicts = verdicts.filter(_row_mentions(text) | _mentions(text, "note", "reason"))
    return verdicts.order_by("-pk")


def find_changes(dataset: Dataset, search: Search) -> QuerySet[Change]:
    changes = dataset.changes.filter(
        _by_and_when(search, dataset), _mentions(search.text, "subject", "before", "after")
    )
    return changes.order_by("-pk")


def disclosed_slot(alert: Alert) -> str:
    """Why the alert got its slot. An audit or a second review is told apart only once it has been decided."""
    return alert.slot if alert.decision or alert.slot == AlertSlot.WATCHLIST else ""


def _mentions(text: str, *fields: str) -> Q:
    return Q(*((f"{field}__icontains", text) for field in fields), _connector=Q.OR)


def _row_mentions(text: str) -> Q:
    # SQLite stores JSON with everything beyond ASCII escaped, and PostgreSQL does not.
    spellings = {json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (True, False)}
    return Q(*(("row_text__icontains", spelling) for spelling in spellings), _connector=Q.OR)


def _by_and_when(search: Search, dataset: Dataset) -> Q:
    def instant(day: date | None, clock: time) -> datetime | None:
        return datetime.combine(min(max(day, FIRST_DATE), LAST_DATE), clock, dataset.zone) if day else None

    since, until = instant(search.since, time.min), instant(search.until, time.max)
    return _given(user__username=search.person, created_at__gte=since, created_at__lte=until)


def _given(**lookups: object) -> Q:
    return Q(**{lookup: value for lookup, value in lookups.items() if value})
