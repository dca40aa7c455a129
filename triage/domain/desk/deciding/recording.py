"""Adding verdicts to the record, once they have been allowed. Call these under the dataset's lock."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import F, FloatField, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from triage.domain.desk.cases.contents import withdraw_related
from triage.domain.desk.review.claims import NOT_HELD, NOT_SNOOZED, is_lead_of, serve
from triage.domain.desk.review.second_reviews import is_drawn_for_second_review
from triage.domain.desk.review.versions import check_related
from triage.domain.outgoing.events import record_verdict_events
from triage.domain.ranking.queues.today import request_rerank
from triage.models import DECIDED, NO_DECISION, Alert, Dataset, Decision, User, Verdict


def add_verdicts(dataset: Dataset, verdicts: Sequence[Verdict], given_at: datetime | None = None) -> None:
    """One person's decision on one or more alerts. A verdict that counts again keeps the time it was `given_at`."""
    if not verdicts:
        return
    user, decision, now = verdicts[0].user, verdicts[0].decision, timezone.now()
    alerts = [verdict.alert for verdict in verdicts]
    if waiting := [alert for alert in alerts if alert.is_waiting]:
        serve(waiting[0].queue, waiting)
    for verdict in verdicts:
        verdict.created_at = now
    Verdict.objects.bulk_create(verdicts)
    record_verdict_events(dataset, verdicts)
    seconds = _review_seconds(alerts[0], now) if len(alerts) == 1 else None
    Alert.objects.filter(pk__in=[alert.pk for alert in alerts]).update(
        decision=decision,
        decided_by=user if decision else None,
        decided_at=(given_at or now) if decision else None,
        review_seconds=Coalesce("review_seconds", Value(seconds, FloatField())),
        second_review_due=False,
        follows=F("follows") if decision == Decision.CONFIRM else None,
        confirmed_with=None,
        assignee=None,
        **NOT_SNOOZED,
        **NOT_HELD,
    )
    if decision in DECIDED and (drawn := [alert.pk for alert in alerts if is_drawn_for_second_review(alert, dataset)]):
        Alert.objects.filter(pk__in=drawn).update(second_review_due=True)
    if late := [alert.key for alert in alerts if alert.queue.date != dataset.today]:
        free_slots(dataset, late)
    request_rerank(dataset)


def reopen(user: User, dataset: Dataset, alerts: Sequence[Alert]) -> None:
    add_verdicts(dataset, [Verdict(alert=alert, user=user, decision=NO_DECISION) for alert in alerts])


def related_by(user: User, alert: Alert) -> list[Alert]:
    """The rows confirmed with the alert that this person may take back: their own, and for a lead anyone's."""
    related = list(alert.related.defer("cells", "reasons").with_queue())
    if related and is_lead_of(user, alert.dataset):
        return related
    return [each for each in related if each.decided_by_id == user.pk]


def reopen_related(user: User, alert: Alert, seen: int | None = None) -> int:
    """Of which the user has `seen` so many. They leave the cases that they followed the alert into."""
    related = related_by(user, alert)
    check_related(related, seen)
    withdraw_related(user, alert, related)
    reopen(user, alert.dataset, related)
    return len(related)


def free_slots(dataset: Dataset, keys: Sequence[int]) -> None:
    """Take these rows out of today's waiting slots, which the next ranking fills."""
    dataset.alerts.waiting().filter(queue__date=dataset.today, key__in=keys).delete()
    dataset.queues.filter(date=dataset.today).update(is_filled=False)


def _review_seconds(alert: Alert, now: datetime) -> float | None:
    """Unknown once the lease has run out, since that time was most likely spent away from the desk."""
    if alert.claimed_at and alert.lease_until and alert.lease_until > now:
        return (now - alert.claimed_at).total_seconds()
    return None
