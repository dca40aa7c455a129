"""Who holds which alert. A claim is a lease, and a person holds one alert of a dataset at a time."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from itertools import count

from django.db.models import F, Max
from django.urls import reverse
from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, datasets_of, permissions_of, require
from triage.domain.desk.review.bulk import GONE, NOT_THERE, BulkResult, find_many
from triage.domain.desk.review.notes import NO_WORDS, Words, leave_note
from triage.domain.desk.review.second_reviews import add_second_review
from triage.domain.desk.review.versions import Version, already_decided
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.slots import trim_to_size
from triage.domain.ranking.queues.today import fill_queue, todays_queue
from triage.domain.store.privacy.blindness import alerts_for, available_to
from triage.models import Alert, AlertSlot, Dataset, EventType, Queue, User

NOT_HELD = {"holder": None, "claimed_at": None, "lease_until": None}
NOT_SNOOZED = {"snoozed_until": None, "snoozed_by": None}
SERVING_ORDER = ("-is_urgent", F("assignee").asc(nulls_last=True), F("rank").asc(nulls_last=True), "position")
CHANGED_HANDS = "This alert has changed hands since you looked. Reload to see who has it."


def get_alert(user: User, alert_id: int, permission: Permission = Permission.VIEW) -> Alert:
    alerts = alerts_for(user).filter(dataset__in=datasets_of(user))
    alert = alerts.select_related("dataset", "queue").filter(pk=alert_id).first()
    if alert is None:
        raise NotFound(NOT_THERE)
    if permission != Permission.VIEW:
        require(user, permission, alert.dataset)
    return alert


def get_alert_of(user: User, dataset: Dataset, alert_id: int) -> Alert:
    """One that the user has had on a page."""
    alert = alerts_for(user, dataset).select_related("queue").filter(pk=alert_id).first()
    if alert is None:
        raise NotFound(GONE)
    return alert


def claim_next(user: User, dataset: Dataset) -> Alert | None:
    """Lease today's best waiting alert, or return the one that the user already holds."""
    require(user, Permission.REVIEW, dataset)
    queue = todays_queue(dataset)
    alert = _claim_from(queue, user)
    if alert is None and not queue.is_filled:
        alert = _claim_from(fill_queue(dataset), user)
    return alert


def claim(user: User, alert: Alert) -> Alert:
    """Lease a chosen alert of today's queue."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        alert = reread(user, alert)
        if obstacle := _why_closed(alert) or obstacle_to(user, alert, is_lead=is_lead_of(user, dataset)):
            raise Conflict(obstacle)
        return lease(alert, user)


def hand_back(user: User, alert: Alert, words: Words = NO_WORDS, seen: Version | None = None) -> None:
    """The holder, or a lead, returns the alert to everyone. It keeps its slot."""
    require(user, Permission.REVIEW, alert.dataset)
    with locked(alert.dataset):
        alert = reread(user, alert)
        if alert.decision:
            raise Conflict(already_decided(alert))
        has_someone_else = alert.is_held_by_another(user) or alert.assignee_id not in (None, user.pk)
        if has_someone_else and seen and not seen.has_holders_of(alert):
            raise Conflict(CHANGED_HANDS)
        if has_someone_else and alert.holder_id != user.pk:
            require(user, Permission.MANAGE, alert.dataset)
        leave_note(user, alert, words)
        Alert.objects.filter(pk=alert.pk).update(assignee=None, **NOT_HELD)


def snooze(user: User, alert: Alert, minutes: int = 60, words: Words = NO_WORDS) -> None:
    with locked(alert.dataset):
        claim(user, alert)
        leave_note(user, alert, words)
        until = timezone.now() + timedelta(minutes=minutes)
        Alert.objects.filter(pk=alert.pk).update(snoozed_until=until, snoozed_by=user, **NOT_HELD)


def assign(
    user: User,
    dataset: Dataset,
    alert_ids: Sequence[int],
    assignee: User | None,
    seen: Mapping[int, Version] | None = None,
    words: Words = NO_WORDS,
) -> BulkResult:
    """Reserve today's open alerts for one person, or with None for nobody. One that someone holds stays theirs."""
    require(user, Permission.MANAGE, dataset)
    if assignee and not (assignee.is_active and Permission.REVIEW in permissions_of(assignee, dataset)):
        raise InputError(f"{assignee} does not review this dataset. Add them as an analyst first.")
    seen, result = seen or {}, BulkResult()
    with locked(dataset):
        for alert in find_many(user, dataset, alert_ids, seen, result):
            if obstacle := _why_closed(alert):
                result.skipped[alert.pk] = obstacle
            elif alert.assignee_id == (assignee and assignee.pk):
                result.unchanged.append(alert.pk)
            elif alert.pk in seen and seen[alert.pk].assignee != Version.of(alert).assignee:
                result.skipped[alert.pk] = CHANGED_HANDS
            elif assignee and (obstacle := obstacle_to(assignee, alert, is_lead=True)):
                result.skipped[alert.pk] = obstacle
            else:
                result.changed.append(alert.pk)
            if alert.pk not in result.skipped:
                leave_note(user, alert, words)
        Alert.objects.filter(pk__in=result.changed).update(assignee=assignee)
        if assignee and assignee != user and result.changed:
            data = {"by": user.username, "count": len(result.changed)}
            record_event(dataset, EventType.ASSIGNED, data, link=reverse("review", args=[dataset.pk]), to=[assignee])
    return result


def is_lead_of(user: User, dataset: Dataset) -> bool:
    return Permission.MANAGE in permissions_of(user, dataset)


def reread(user: User, alert: Alert) -> Alert:
    """The alert as it stands now. Call it, like everything below, under the dataset's lock."""
    current = alerts_for(user).select_related("dataset", "queue").filter(pk=alert.pk).first()
    if current is None:
        raise Conflict(GONE)
    return current


def obstacle_to(user: User, alert: Alert, *, is_lead: bool) -> str | None:
    """Why this person may not work on the alert now, if there is a reason."""
    if alert.is_held_by_another(user):
        return "Someone else is reviewing this alert."
    if alert.assignee_id not in (None, user.pk) and not is_lead:
        return "This alert is assigned to someone else."
    if alert.repeats and alert.repeats.verdicts.filter(user=user).exists():
        return "This is a second review, so it needs someone who had no part in the first."
    return None


def _why_closed(alert: Alert) -> str | None:
    if alert.decision:
        return already_decided(alert)
    if alert.queue.date != alert.dataset.today or alert.slot == AlertSlot.FLAGGED:
        return "This alert is no longer open in today's queue."
    return None


def serve(queue: Queue, alerts: Sequence[Alert]) -> None:
    """Give each waiting alert the next rank, which uses its slot and freezes it, and the place it was ranked at."""
    now, placed = timezone.now(), queue.alerts.in_slots().exclude(slot__in=(AlertSlot.AUDIT, AlertSlot.SECOND))
    places = dict(placed.order_by("position").values_list("pk", "place"))
    taken = set(places.values())
    free = (place for place in count(1) if place not in taken)
    due = {pk: next(free) for pk, place in places.items() if place is None}
    ranks = count(queue.alerts.aggregate(last=Max("rank", default=0))["last"] + 1)
    for alert in alerts:
        alert.rank, alert.place, alert.served_at = next(ranks), due.get(alert.pk), now
    Alert.objects.bulk_update(alerts, ["rank", "place"])
    Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(served_at=now)


def lease(alert: Alert, user: User) -> Alert:
    now = timezone.now()
    if alert.is_waiting:
        serve(alert.queue, [alert])
    if alert.holder_id != user.pk:
        alert.queue.alerts.filter(holder=user).update(**NOT_HELD)
        alert.holder, alert.claimed_at = user, now
    alert.lease_until = now + timedelta(minutes=alert.dataset.lease_minutes)
    alert.snoozed_until = alert.snoozed_by = None
    alert.save(update_fields=[*NOT_HELD, *NOT_SNOOZED])
    return alert


def _claim_from(queue: Queue, user: User) -> Alert | None:
    with locked(queue.dataset):
        alerts = queue.alerts.select_related("dataset")
        alert = alerts.held_by(user).first()
        if alert is None:
            alert = available_to(user, alerts).order_by(*SERVING_ORDER).first()
        may_wait = alert is None or (alert.is_waiting and not alert.is_urgent)
        if may_wait and (second := add_second_review(queue, user)):
            alert = lease(second, user)
            trim_to_size(queue)
            return alert
        return lease(alert, user) if alert else None
