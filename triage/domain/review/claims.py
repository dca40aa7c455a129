"""Who holds which alert. A claim is a lease, and a person holds one alert of a dataset at a time."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count

from django.db.models import F, Max
from django.shortcuts import get_object_or_404
from django.utils import timezone

from detection.errors import InputError
from triage.domain.errors import Conflict
from triage.domain.locks import locked
from triage.domain.permissions import Permission, datasets_of, permissions_of, require
from triage.domain.queues.slots import trim_to_size
from triage.domain.queues.today import refill_queue, todays_queue
from triage.domain.review.second_reviews import add_second_review
from triage.models import Alert, AlertSlot, Dataset, Queue, User

NOT_HELD = {"holder": None, "claimed_at": None, "lease_until": None}
GONE = "This alert has left the queue: the ranking has found a better one for its slot."


def get_alert(user: User, alert_id: int, permission: Permission = Permission.VIEW) -> Alert:
    alerts = Alert.objects.filter(dataset__in=datasets_of(user)).select_related("dataset", "queue")
    alert = get_object_or_404(alerts, pk=alert_id)
    if permission != Permission.VIEW:
        require(user, permission, alert.dataset)
    return alert


def claim_next(user: User, dataset: Dataset) -> Alert | None:
    """Lease today's best waiting alert, or return the one that the user already holds."""
    require(user, Permission.REVIEW, dataset)
    queue = todays_queue(dataset)
    alert = _claim_from(queue, user)
    if alert is None and not queue.is_filled:
        alert = _claim_from(refill_queue(dataset), user)
    return alert


def claim(user: User, alert: Alert) -> Alert:
    """Lease a chosen alert of today's queue."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        alert = reread(alert)
        if alert.decision or alert.queue.date != dataset.today:
            raise Conflict("This alert is no longer open in today's queue.")
        if obstacle := obstacle_to(user, alert, is_lead=Permission.MANAGE in permissions_of(user, dataset)):
            raise Conflict(obstacle)
        return lease(alert, user)


def hand_back(user: User, alert: Alert) -> None:
    """The holder, or a lead, returns the alert to everyone. It keeps its slot."""
    is_own = user.pk in (alert.holder_id, alert.assignee_id) and not alert.is_held_by_another(user)
    require(user, Permission.REVIEW if is_own else Permission.MANAGE, alert.dataset)
    with locked(alert.dataset):
        Alert.objects.filter(pk=alert.pk, holder=alert.holder_id).update(assignee=None, **NOT_HELD)


def snooze(user: User, alert: Alert, minutes: int = 60) -> None:
    with locked(alert.dataset):
        claim(user, alert)
        until = timezone.now() + timedelta(minutes=minutes)
        Alert.objects.filter(pk=alert.pk).update(snoozed_until=until, **NOT_HELD)


def assign(user: User, dataset: Dataset, alert_ids: Sequence[int], assignee: User | None) -> int:
    """Reserve today's open alerts for one person, or with None for nobody. Returns how many were changed."""
    require(user, Permission.MANAGE, dataset)
    if assignee and not (assignee.is_active and Permission.REVIEW in permissions_of(assignee, dataset)):
        raise InputError(f"{assignee} does not review this dataset. Add them as an analyst first.")
    with locked(dataset):
        alerts = dataset.alerts.open().filter(pk__in=alert_ids, queue__date=dataset.today)
        if assignee:
            alerts = alerts.exclude(repeats__decided_by=assignee)
            alerts.exclude(holder=assignee).update(**NOT_HELD)
        return alerts.update(assignee=assignee)


def reread(alert: Alert) -> Alert:
    """The alert as it stands now. Call it, like everything below, under the dataset's lock."""
    current = Alert.objects.select_related("dataset", "queue").filter(pk=alert.pk).first()
    if current is None:
        raise Conflict(GONE)
    return current


def obstacle_to(user: User, alert: Alert, *, is_lead: bool) -> str | None:
    """Why this person may not work on the alert now, if there is a reason."""
    if alert.is_held_by_another(user):
        return "Someone else is reviewing this alert."
    if alert.assignee_id not in (None, user.pk) and not is_lead:
        return "This alert is assigned to someone else."
    if alert.repeats and alert.repeats.decided_by_id == user.pk:
        return "This is a second review of your own verdict, so it needs someone else."
    return None


def serve(queue: Queue, alerts: Sequence[Alert]) -> None:
    """Give each waiting alert the next rank, which uses its slot and freezes it."""
    if not alerts:
        return
    now, last = timezone.now(), queue.alerts.aggregate(rank=Max("rank", default=0), place=Max("place", default=0))
    ranks, places = count(last["rank"] + 1), count(last["place"] + 1)
    for alert in alerts:
        alert.rank, alert.served_at = next(ranks), now
        alert.place = None if alert.slot in (AlertSlot.AUDIT, AlertSlot.SECOND) else next(places)
    Alert.objects.bulk_update(alerts, ["rank", "place"])
    Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(served_at=now)


def lease(alert: Alert, user: User) -> Alert:
    now = timezone.now()
    if alert.is_waiting:
        serve(alert.queue, [alert])
    if alert.holder_id != user.pk:
        alert.queue.alerts.filter(holder=user).update(**NOT_HELD)
        alert.holder, alert.claimed_at = user, now
    alert.lease_until, alert.snoozed_until = now + timedelta(minutes=alert.dataset.lease_minutes), None
    alert.save(update_fields=[*NOT_HELD, "snoozed_until"])
    return alert


def _claim_from(queue: Queue, user: User) -> Alert | None:
    with locked(queue.dataset):
        alerts = queue.alerts.select_related("dataset")
        alert = alerts.held_by(user).first()
        if alert is None:
            order = (F("assignee").asc(nulls_last=True), F("rank").asc(nulls_last=True), "position")
            alert = alerts.available_to(user).order_by(*order).first()
        if (alert is None or alert.is_waiting) and (second := add_second_review(queue, user)):
            alert = lease(second, user)
            trim_to_size(queue)
            return alert
        return lease(alert, user) if alert else None
