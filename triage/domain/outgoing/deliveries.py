"""Sending what is due: at least once, with back-off, and with a record of each attempt."""

import logging
import random
import time
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.db.models import F, Q, QuerySet
from django.urls import reverse
from django.utils.timezone import now

from detection.errors import InputError
from triage.domain.core.clearance import is_paused
from triage.domain.outgoing import notifications, webhooks
from triage.domain.outgoing.audiences import wants
from triage.domain.outgoing.contents import notification_of
from triage.domain.outgoing.events import record_event
from triage.infrastructure.logs import describe
from triage.models import Dataset, Delivery, Event, EventType

logger = logging.getLogger(__name__)

BACK_OFF = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 300, 1800)]
BACK_OFF += [timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)]
"""The wait after each failed attempt. Three days in all ride out a weekend.

Standard Webhooks suggests disabling a receiver that keeps failing. Here it stays on, to catch up unaided once mended.
"""
JITTER = 0.2
"""Each wait is up to this much shorter or longer, so that messages which failed together do not return together."""
TRIES_BEFORE_TELLING = 5
"""About eight minutes, which outlasts a receiver's restart."""
LEASE = timedelta(seconds=45)
"""An attempt that has not reported by then died with its process. It must outlast the slowest answer."""
LOG_LIFE = timedelta(days=30)
IS_WAITING = Q(state=Delivery.State.WAITING)


@dataclass(frozen=True)
class Receiver:
    """One of the two is set."""

    webhook: int | None
    subscription: int | None


def receivers_with_work() -> list[Receiver]:
    if is_paused():
        return []
    return [Receiver(*ids) for ids in _due().values_list("webhook", "subscription").distinct()]


def deliver_next(receiver: Receiver) -> bool:
    """Try this receiver's oldest message that is due. False if there is none."""
    due = _due().filter(webhook=receiver.webhook, subscription=receiver.subscription)
    delivery_id = due.order_by("pk").values_list("pk", flat=True).first()
    if delivery_id is None:
        return False
    # Of two schedulers that race, one changes the record. With a join, PostgreSQL would not check it again.
    still_due = Delivery.objects.filter(IS_WAITING, pk=delivery_id, due_at__lte=now())
    if still_due.update(due_at=now() + LEASE, tries=F("tries") + 1):
        claimed = Delivery.objects.select_related("event__dataset", "webhook", "subscription__user")
        if delivery := claimed.filter(pk=delivery_id).first():
            _attempt(delivery)
    return True


def forget_old_events() -> None:
    waiting = Delivery.objects.filter(IS_WAITING)
    Event.objects.filter(created_at__lt=now() - LOG_LIFE).exclude(pk__in=waiting.values("event")).delete()


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(IS_WAITING, due_at__lte=now()).exclude(webhook__held_until__gt=now())


def _attempt(delivery: Delivery) -> None:
    if delivery.subscription and not wants(delivery.subscription, delivery.event.type):
        delivery.delete()
        return
    started_at, stopwatch = now(), time.monotonic()
    error = _send(delivery)
    seconds = time.monotonic() - stopwatch
    if error is None:
        outcome: dict[str, object] = {"state": Delivery.State.DELIVERED}
    elif isinstance(error, webhooks.Gone) or delivery.tries > len(BACK_OFF):
        outcome = {"state": Delivery.State.FAILED}
    else:
        outcome = {"due_at": now() + BACK_OFF[delivery.tries - 1] * random.uniform(1 - JITTER, 1 + JITTER)}
    with transaction.atomic():
        # Its receiver may have been removed meanwhile, or a person may have asked for it to be sent again.
        if Delivery.objects.select_for_update().filter(pk=delivery.pk).exists():
            delivery.attempts.create(started_at=started_at, seconds=seconds, error=str(error or ""))
            Delivery.objects.filter(pk=delivery.pk, tries=delivery.tries).update(**outcome)
    if error and delivery.webhook and (isinstance(error, webhooks.Gone) or delivery.tries >= TRIES_BEFORE_TELLING):
        _tell_leads(delivery.event.dataset, delivery.webhook.pk)


def _tell_leads(dataset: Dataset, webhook_id: int) -> None:
    """At most once a day."""
    link, once = reverse("webhook", args=[dataset.pk, webhook_id]), f"{webhook_id} {dataset.today}"
    record_event(dataset, EventType.WEBHOOK_FAILING, {"webhook": webhook_id}, link=link, once=once)


def _send(delivery: Delivery) -> InputError | None:
    """Returns why it failed, if it did."""
    try:
        if delivery.webhook:
            webhooks.post(delivery.webhook, delivery)
        elif subscription := delivery.subscription:
            notifications.send(subscription, notification_of(delivery, with_cells=subscription.with_cells))
    except InputError as error:
        return error
    except DatabaseError:
        raise
    except Exception as error:
        logger.exception("Delivery %s failed.", delivery.pk)
        return InputError(f"It could not be sent ({describe(error)}). Ask an admin to read the log.")
    return None
