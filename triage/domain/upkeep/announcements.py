"""The notifications that the clock causes. The scheduler asks every minute, and each is recorded once."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta

from django.urls import reverse
from django.utils.timezone import now

from triage.domain.desk.cases.history import link_to
from triage.domain.desk.deciding.following import Activity, activities_among
from triage.domain.figures.reports.drift import follow_late_feed
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.summary import summary_of
from triage.domain.outgoing.events import record_event
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD
from triage.models import Dataset, EventType, MemberRole, User

SUMMARY_TIME = time(7)
"""On Monday, in the dataset's zone."""


def announce_routine(dataset: Dataset) -> None:
    _todays_queue(dataset)
    _late_feed(dataset)
    _due_cases(dataset)
    _new_activity(dataset)
    _weekly_summary(dataset)


def _todays_queue(dataset: Dataset) -> None:
    today = dataset.today.isoformat()
    if dataset.events.filter(type=EventType.QUEUE_READY, once=today).exists():
        return
    if count := dataset.alerts.in_slots().open().filter(queue__date=today).count():
        link = reverse("alerts", args=[dataset.pk])
        record_event(dataset, EventType.QUEUE_READY, {"date": today, "count": count}, link=link, once=today)


def _late_feed(dataset: Dataset) -> None:
    """Once for each silence, which is known by the upload before it."""
    if notice := follow_late_feed(dataset):
        link, last = reverse("uploads", args=[dataset.pk]), dataset.uploads.live().latest("pk")
        record_event(dataset, EventType.FEED_LATE, {"text": notice.text}, link=link, once=str(last.pk))


def _due_cases(dataset: Dataset) -> None:
    """On the day, to its owner, or to the leads if it has none."""
    told = set(dataset.events.filter(type=EventType.CASE_DUE).values_list("once", flat=True))
    leads = User.objects.filter(memberships__dataset=dataset, memberships__role=MemberRole.LEAD)
    for case in dataset.cases.active().filter(due=dataset.today).select_related("owner"):
        if (occasion := f"{case.pk} {case.due}") not in told:
            facts, people = {"case": case.pk, "due": str(case.due)}, [case.owner] if case.owner else list(leads)
            record_event(dataset, EventType.CASE_DUE, facts, link=link_to(case), to=people, once=occasion)


def _new_activity(dataset: Dataset) -> None:
    """At most once a day to each owner, about the rows that have come since they last heard."""
    by_owner: dict[User, list[Activity]] = defaultdict(list)
    for activity in activities_among(dataset, dataset.alerts.all()):
        if activity.keys and (owner := activity.incident.owner):
            by_owner[owner].append(activity)
    for owner, activities in by_owner.items():
        last = dataset.events.filter(type=EventType.ACTOR_ACTIVE, once__startswith=f"{owner.pk} ").order_by("pk").last()
        occasion = f"{owner.pk} {dataset.today}"
        if last and last.once == occasion:
            continue
        newest_told = last.data["newest"] if last else 0
        if new := {key for key in _arrived_later(dataset, activities) if key > newest_told}:
            suspicious = new.intersection(key for each in activities for key in each.suspicious)
            data = {"count": len(new), "suspicious": len(suspicious), "newest": max(new)}
            link = reverse("following", args=[dataset.pk])
            record_event(dataset, EventType.ACTOR_ACTIVE, data, link=link, to=[owner], once=occasion)


def _arrived_later(dataset: Dataset, activities: list[Activity]) -> Iterator[int]:
    """The rows that were not there yet when their actor was confirmed."""
    senders = {key // KEYS_AN_UPLOAD for activity in activities for key in activity.keys}
    arrivals = dict(dataset.uploads.filter(id__among=senders).values_list("pk", "created_at"))
    for activity in activities:
        confirmed_at = activity.incident.alert.decided_at or now()
        yield from (key for key in activity.keys if arrivals.get(key // KEYS_AN_UPLOAD, confirmed_at) > confirmed_at)


def _weekly_summary(dataset: Dataset) -> None:
    monday = dataset.today - timedelta(days=dataset.today.weekday())
    first, last = monday - timedelta(days=7), monday - timedelta(days=1)
    is_due = now() >= datetime.combine(monday, SUMMARY_TIME, dataset.zone)
    if not is_due or dataset.events.filter(type=EventType.WEEKLY_SUMMARY, once=str(monday)).exists():
        return
    if dataset.queues.filter(date__range=(first, last)).exists():
        text = "\n".join(summary_of(Report(dataset, since=first, until=last)))
        link = f"{reverse('dashboard', args=[dataset.pk])}?since={first}&until={last}"
        record_event(dataset, EventType.WEEKLY_SUMMARY, {"text": text}, link=link, once=str(monday))
