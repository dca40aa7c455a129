"""Who may hear of which events, and who has asked to."""

from collections.abc import Collection

from django.conf import settings

from detection.errors import InputError
from triage.domain.core.permissions import Permission, granted_to
from triage.models import Dataset, EventType, Subscription, User

WEBHOOK_EVENTS = (
    EventType.VERDICT_CREATED,
    EventType.ALERT_URGENT,
    EventType.CASE_CREATED,
    EventType.CASE_UPDATED,
    EventType.CASE_CLOSED,
    EventType.UPLOAD_FINISHED,
    EventType.UPLOAD_FAILED,
    EventType.PULL_FAILED,
)
NOTIFICATIONS = {
    EventType.ALERT_URGENT: Permission.VIEW,
    EventType.QUEUE_READY: Permission.VIEW,
    EventType.ASSIGNED: Permission.REVIEW,
    EventType.MENTIONED: Permission.VIEW,
    EventType.CASE_DUE: Permission.REVIEW,
    EventType.ACTOR_ACTIVE: Permission.REVIEW,
    EventType.FEED_LATE: Permission.MANAGE,
    EventType.PULL_FAILED: Permission.MANAGE,
    EventType.WEBHOOK_FAILING: Permission.MANAGE,
    EventType.UPLOAD_FAILED: Permission.MANAGE,
    EventType.DRIFT_NOTICED: Permission.MANAGE,
    EventType.THRESHOLD_PROPOSED: Permission.MANAGE,
    EventType.WEEKLY_SUMMARY: Permission.MANAGE,
}
"""What people can be told, with the permission that it takes."""
MAILED_UNASKED = [type.value for type in NOTIFICATIONS if type != EventType.QUEUE_READY]


def notifications_for(user: User, dataset: Dataset) -> list[EventType]:
    granted = granted_to(user, dataset)
    return [type for type, needed in NOTIFICATIONS.items() if needed in granted]


def check_events(events: Collection[str], offered: Collection[str], *, at_least_one: bool = False) -> None:
    if not set(events) <= set(offered) or (at_least_one and not events):
        raise InputError(f"Choose among these events: {', '.join(offered)}.")


def can_be_mailed(user: User) -> bool:
    return bool(settings.EMAIL_HOST and user.email)


def wants(subscription: Subscription, type: str) -> bool:
    """Asked when a message is written and again when it is sent, so that none outlives its reader's role."""
    user = subscription.user
    is_reachable = can_be_mailed(user) or not subscription.is_mail
    if not is_reachable or user.has_lapsed:
        return False
    if type == EventType.ACCESS_LAPSING:  # Nobody has to ask for this warning.
        return True
    return type in subscription.events and type in notifications_for(user, subscription.dataset)


def subscribers(dataset: Dataset, type: EventType, people: Collection[User] | None) -> list[Subscription]:
    """The subscriptions that want this type: these people's, or everyone's."""
    if type not in (*NOTIFICATIONS, EventType.ACCESS_LAPSING):
        return []
    subscriptions = dataset.subscriptions.select_related("user")
    if people is None:
        _subscribe_by_default(dataset, User.objects.filter(memberships__dataset=dataset))
    else:
        _subscribe_by_default(dataset, people)
        subscriptions = subscriptions.filter(user__in=people)
    return [subscription for subscription in subscriptions if wants(subscription, type)]


def _subscribe_by_default(dataset: Dataset, people: Collection[User]) -> None:
    """Whoever has not chosen gets the usual mail."""
    chosen = set(dataset.subscriptions.filter(service="").values_list("user", flat=True))
    new = [user for user in people if user.pk not in chosen and user.is_active and can_be_mailed(user)]
    Subscription.objects.bulk_create(
        [Subscription(dataset=dataset, user=user, events=MAILED_UNASKED) for user in new], ignore_conflicts=True
    )
