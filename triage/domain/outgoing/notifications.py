"""What each person chooses to be told, and telling them."""

import smtplib
from collections.abc import Collection

from django.core.mail import EmailMessage
from django.db.models import OuterRef, Subquery

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.clearance import refuse_while_paused
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.outgoing.audiences import MAILED_UNASKED, can_be_mailed, check_events, notifications_for
from triage.domain.outgoing.contents import Notification, link_to
from triage.domain.outgoing.services import send_through, service_name
from triage.infrastructure.logs import describe
from triage.infrastructure.outbound import CallFailed
from triage.infrastructure.sealing import seal, unseal
from triage.models import Attempt, AuditAction, Dataset, Subscription, User

MAX_SUBSCRIPTIONS = 10
"""For one person and dataset."""


def subscriptions_of(user: User, dataset: Dataset) -> list[Subscription]:
    """Mail comes first, and is unsaved until it is chosen or used. Each has the `error` of its latest attempt."""
    latest = Attempt.objects.filter(delivery__subscription=OuterRef("pk")).order_by("-pk").values("error")[:1]
    saved = list(dataset.subscriptions.filter(user=user).annotate(error=Subquery(latest)).order_by("service", "pk"))
    if saved and saved[0].is_mail:
        return list(saved)
    # An admin sees every dataset, and gets mail unasked only from those that they are a member of.
    offered = notifications_for(user, dataset) if dataset.memberships.filter(user=user).exists() else []
    usual = [type for type in MAILED_UNASKED if type in offered]
    return [Subscription(dataset=dataset, user=user, events=usual), *saved]


def subscribe(
    user: User, dataset: Dataset, events: Collection[str], *, url: str = "", with_cells: bool = False
) -> Subscription:
    """Choose what comes by mail or, with an Apprise URL, what goes there. The same URL replaces its earlier choice."""
    require(user, Permission.VIEW, dataset)
    service = service_name(url) if url else ""
    with locked(dataset):
        own = dataset.subscriptions.filter(user=user)
        subscription = next((each for each in own.filter(service=service) if _goes_to(each, url)), None)
        if subscription is None and url and own.count() >= MAX_SUBSCRIPTIONS:
            raise InputError(f"You can have {MAX_SUBSCRIPTIONS} addresses for one dataset. Remove one first.")
        subscription = subscription or Subscription(
            dataset=dataset, user=user, service=service, sealed_url=seal(url) if url else ""
        )
        choose(subscription, events, with_cells=with_cells)
    return subscription


def choose(subscription: Subscription, events: Collection[str], *, with_cells: bool) -> None:
    check_events(events, notifications_for(subscription.user, subscription.dataset))
    subscription.events, subscription.with_cells = sorted(set(events)), with_cells
    subscription.save()
    if with_cells:
        audit(
            AuditAction.SETTING, subscription.user, f"Notifications by {subscription} quote rows", subscription.dataset
        )


def unsubscribe(subscription: Subscription) -> None:
    """Mail keeps its record, or the usual choice would come back."""
    if subscription.is_mail:
        choose(subscription, [], with_cells=False)
    else:
        subscription.delete()


def send_test(subscription: Subscription) -> None:
    refuse_while_paused()
    text = f"{subscription.dataset.name}: your notifications will arrive here."
    send(subscription, Notification("A test from Triage", text, link_to("/")))


def send(subscription: Subscription, notification: Notification) -> None:
    """Raises InputError unless it was taken."""
    if subscription.is_mail:
        _mail(subscription, notification)
    else:
        send_through(unseal(subscription.sealed_url), notification)


def _mail(subscription: Subscription, notification: Notification) -> None:
    if not can_be_mailed(subscription.user):
        raise InputError("Mail needs an address on your account, and an admin to set TRIAGE_EMAIL_URL.")
    dataset_name = " ".join(subscription.dataset.name.split())  # A header has one line.
    message = EmailMessage(
        subject=f"{notification.title}: {dataset_name}",
        body=f"{notification.text}\n\n{notification.link}\n",
        to=[subscription.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
    try:
        message.send()
    except smtplib.SMTPResponseException as error:
        raise CallFailed(f"The mail server answered {error.smtp_code}.") from None
    except OSError as error:
        raise CallFailed(f"The mail server did not take it ({describe(error)}).") from None


def _goes_to(subscription: Subscription, url: str) -> bool:
    try:
        return subscription.is_mail or unseal(subscription.sealed_url) == url
    except InputError:
        return False
