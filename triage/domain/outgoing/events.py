"""Recording an event, with a delivery to everyone who wants it, in the transaction that causes it."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F
from django.urls import reverse
from django.utils.timezone import now

from triage.domain.core.locks import locked
from triage.domain.outgoing.audiences import subscribers
from triage.models import AlertSlot, Dataset, Delivery, Event, EventType, Subscription, User, Verdict, Webhook

COME_IN_STORMS = (EventType.ALERT_URGENT, EventType.UPLOAD_FAILED, EventType.DRIFT_NOTICED)
STORM_PAUSE = timedelta(minutes=10)
"""The least time between two such notifications. Longer sends fewer, and delays word of a second incident."""


def record_event(
    dataset: Dataset,
    type: EventType,
    data: dict[str, Any],
    *,
    link: str,
    to: Collection[User] | None = None,
    once: str = "",
) -> None:
    """Nothing is sent unless the caller's transaction commits, and then it is sent at least once.

    `data` holds ids, counts and account names, and never a cell or a note. `link` is the path of the page to open.
    `to` narrows the notifications to these people. Events of one type that share `once` count as one.
    """
    with locked(dataset):
        if once and dataset.events.filter(type=type, once=once).exists():
            return
        webhooks, subscriptions = _webhooks_for(dataset, type), subscribers(dataset, type, to)
        if not (once or webhooks or subscriptions):
            return
        event = dataset.events.create(type=type, data=data, link=link, once=once)
        Delivery.objects.bulk_create(Delivery(event=event, webhook=webhook) for webhook in webhooks)
        for subscription in subscriptions:
            _notify(subscription, event)


@transaction.atomic(savepoint=False)
def record_verdict_events(dataset: Dataset, verdicts: Sequence[Verdict]) -> None:
    """An event for each of these saved verdicts, in a few queries however many there are."""
    if webhooks := _webhooks_for(dataset, EventType.VERDICT_CREATED):
        events = Event.objects.bulk_create(_verdict_event(dataset, verdict) for verdict in verdicts)
        Delivery.objects.bulk_create(Delivery(event=event, webhook=webhook) for event in events for webhook in webhooks)


def _webhooks_for(dataset: Dataset, type: EventType) -> list[Webhook]:
    return [webhook for webhook in dataset.webhooks.all() if type in webhook.events]


def _notify(subscription: Subscription, event: Event) -> None:
    """The first of a storm goes at once. Those that follow wait for the pause to end, as one message."""
    due_at = now()
    alike = subscription.deliveries.filter(event__type=event.type)
    if event.type in COME_IN_STORMS and (latest := alike.order_by("pk").last()):
        unsent = Delivery.objects.filter(pk=latest.pk, state=Delivery.State.WAITING, tries=0)
        if unsent.update(others=F("others") + event.data.get("count", 1)):
            return
        last_tried_at = latest.attempts.values_list("started_at", flat=True).last() or due_at
        due_at = max(due_at, last_tried_at + STORM_PAUSE)
    Delivery.objects.create(event=event, subscription=subscription, due_at=due_at)


def _verdict_event(dataset: Dataset, verdict: Verdict) -> Event:
    alert = verdict.alert
    data = {
        "id": verdict.pk,
        "alert": alert.pk,
        "verdict": verdict.decision or "undo",
        "user": verdict.user.username,
        "second_review": alert.slot == AlertSlot.SECOND,
        "key": alert.key,
        "upload": alert.upload_id,
        "row": alert.row,
    }
    link = reverse("alert", args=[dataset.pk, alert.pk])
    return Event(dataset=dataset, type=EventType.VERDICT_CREATED, data=data, link=link, created_at=verdict.created_at)
