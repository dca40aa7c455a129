"""Giving, correcting and undoing verdicts. Each adds a record, and none changes an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from django.db.models import FloatField, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from detection.errors import InputError
from triage.domain.errors import Conflict
from triage.domain.locks import locked
from triage.domain.permissions import Permission, permissions_of, require
from triage.domain.queues.slots import alert_for_row
from triage.domain.queues.today import open_queue, request_rerank
from triage.domain.review.claims import GONE, NOT_HELD, lease, obstacle_to, reread, serve
from triage.domain.review.second_reviews import is_drawn_for_second_review
from triage.domain.storage.rows import fetch_rows
from triage.models import DECIDED, NO_DECISION, Alert, AlertSlot, Dataset, Decision, User, Verdict

MAX_NOTE_LENGTH = 10_000


@dataclass(frozen=True)
class BulkResult:
    done: int
    skipped: dict[int, str]
    """Why each of these alerts was left as it was, by id."""


def record_verdict(user: User, alert: Alert, decision: str, reason: str = "", note: str = "") -> Alert:
    result = record_verdicts(user, alert.dataset, [alert.pk], decision, reason, note)
    if result.skipped:
        raise Conflict(result.skipped[alert.pk])
    return reread(alert)


def record_verdicts(
    user: User, dataset: Dataset, alert_ids: Sequence[int], decision: str, reason: str = "", note: str = ""
) -> BulkResult:
    """Decide or correct the alerts. One that already has this very verdict counts as done, and gets no new record."""
    require(user, Permission.REVIEW, dataset)
    verdict = Verdict(user=user, decision=decision, reason=reason, note=note.strip())
    _check(verdict, dataset)
    is_lead = Permission.MANAGE in permissions_of(user, dataset)
    with locked(dataset):
        found = dataset.alerts.filter(pk__in=alert_ids).defer("cells", "reasons").select_related("queue")
        alerts = list(found.order_by("position"))
        skipped = dict.fromkeys(set(alert_ids) - {alert.pk for alert in alerts}, GONE)
        changing = [alert for alert in alerts if not _repeats_latest(verdict, alert)]
        skipped |= {alert.pk: obstacle for alert in changing if (obstacle := _obstacle(user, alert, is_lead=is_lead))}
        if accepted := [alert for alert in changing if alert.pk not in skipped]:
            _record(verdict, dataset, accepted)
    return BulkResult(len(set(alert_ids)) - len(skipped), skipped)


def undo_verdict(user: User, alert: Alert) -> Alert:
    """Reopen the alert. If it is today's, the user holds it again; if not, its row returns to the pool."""
    dataset = alert.dataset
    require(user, Permission.REVIEW, dataset)
    with locked(dataset):
        alert = reread(alert)
        if not alert.decision:
            return alert
        if obstacle := _obstacle(user, alert, is_lead=Permission.MANAGE in permissions_of(user, dataset)):
            raise Conflict(obstacle)
        _record(Verdict(user=user, decision=NO_DECISION), dataset, [alert])
        alert = reread(alert)
        return lease(alert, user) if alert.queue.date == dataset.today else alert


def flag_row(user: User, dataset: Dataset, key: int, note: str = "") -> Alert:
    """Confirm a row that the ranking missed. It teaches the ranker, and counts neither in capacity nor in precision."""
    require(user, Permission.REVIEW, dataset)
    row = fetch_rows(dataset, [key]).get(key)
    if row is None:
        raise InputError("This dataset has no such row.")
    with locked(dataset):
        queue, alerts = open_queue(dataset), dataset.alerts.first_reviews().filter(key=key)
        alert = alerts.exclude(decision=NO_DECISION).first() or alerts.filter(queue=queue).first()
        if alert is None:
            alert = alert_for_row(queue, key, row, slot=AlertSlot.FLAGGED, served_at=timezone.now())
            alert.save()
        return record_verdict(user, alert, Decision.CONFIRM, note=note)


def verdicts_after(user: User, dataset: Dataset, verdict_id: int, limit: int) -> list[Verdict]:
    """Ids rise in the order of commits, since verdicts are added under the lock, so a follower misses none."""
    later = Verdict.objects.filter(alert__dataset=dataset, pk__gt=verdict_id).select_related("user", "alert")
    hidden = set(dataset.alerts.filter(holder=user, slot=AlertSlot.SECOND).values_list("repeats", flat=True))
    # The page ends before a verdict that the user is reviewing blind, so that the cursor does not pass it.
    return list(takewhile(lambda verdict: verdict.alert_id not in hidden, later.order_by("pk")[:limit]))


def _check(verdict: Verdict, dataset: Dataset) -> None:
    if verdict.decision not in Decision.values:
        raise InputError("A verdict is confirm, reject or unsure.")
    if verdict.reason and verdict.reason not in dataset.verdict_reasons:
        raise InputError("This reason is not on the dataset's list. Choose another, or put it in the note.")
    if len(verdict.note) > MAX_NOTE_LENGTH or "\0" in verdict.note:
        raise InputError(f"A note is plain text of at most {MAX_NOTE_LENGTH:,} characters.")


def _repeats_latest(verdict: Verdict, alert: Alert) -> bool:
    if alert.decision != verdict.decision:
        return False
    if not (verdict.reason or verdict.note):
        return True
    return alert.verdicts.order_by("pk").values_list("reason", "note").last() == (verdict.reason, verdict.note)


def _obstacle(user: User, alert: Alert, *, is_lead: bool) -> str | None:
    if alert.decision and alert.decided_by_id != user.pk and not is_lead:
        return "Someone else has decided this alert. Only they or a lead can correct it."
    # A verdict that arrives after midnight still counts, unless the row has been served again.
    if not alert.decision and alert.queue.date != alert.dataset.today and _has_moved_on(alert):
        return "This alert's day is over, and its row went back to the pool."
    return obstacle_to(user, alert, is_lead=is_lead)


def _has_moved_on(alert: Alert) -> bool:
    twins = alert.dataset.alerts.first_reviews().filter(key=alert.key).exclude(pk__in=[alert.pk, alert.repeats_id or 0])
    return alert.is_waiting or twins.filter(served_at__gt=alert.served_at).exists()


def _record(verdict: Verdict, dataset: Dataset, alerts: Sequence[Alert]) -> None:
    user, decision, now = verdict.user, verdict.decision, verdict.created_at
    if waiting := [alert for alert in alerts if alert.is_waiting]:
        serve(waiting[0].queue, waiting)
    Verdict.objects.bulk_create(
        Verdict(alert=alert, user=user, created_at=now, decision=decision, reason=verdict.reason, note=verdict.note)
        for alert in alerts
    )
    seconds = _review_seconds(verdict, alerts[0]) if len(alerts) == 1 else None
    Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(
        decision=decision,
        decided_by=user if decision else None,
        decided_at=now if decision else None,
        review_seconds=Coalesce("review_seconds", Value(seconds, FloatField())),
        second_review_due=False,
        assignee=None,
        snoozed_until=None,
        **NOT_HELD,
    )
    if decision in DECIDED and (drawn := [alert.pk for alert in alerts if is_drawn_for_second_review(alert, dataset)]):
        Alert.objects.filter(pk__in=drawn).update(second_review_due=True)
    if late := [alert.key for alert in alerts if alert.queue.date != dataset.today]:
        dataset.alerts.waiting().filter(queue__date=dataset.today, key__in=late).delete()
        dataset.queues.filter(date=dataset.today).update(is_filled=False)
    request_rerank(dataset)


def _review_seconds(verdict: Verdict, alert: Alert) -> float | None:
    """Unknown once the lease has run out, since that time was most likely spent away from the desk."""
    if alert.claimed_at and alert.lease_until and alert.lease_until > verdict.created_at:
        return (verdict.created_at - alert.claimed_at).total_seconds()
    return None
