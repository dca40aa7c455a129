"""The sign-on provider does not say who has left, so tokens and notifications lapse for whoever stops signing in."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from triage.domain.core.permissions import datasets_of
from triage.domain.outgoing.events import record_event
from triage.models import EventType, User

LAPSES_AFTER = timedelta(days=30)
WARNING = timedelta(days=7)


def renew_access(user: User) -> None:
    """At each sign-in. It also brings back what has lapsed."""
    uses_provider = settings.OIDC_ROLES and user.socialaccount_set.exists()  # type: ignore[attr-defined]
    user.lapses_at = timezone.now() + LAPSES_AFTER if uses_provider else None
    user.save(update_fields=["lapses_at"])


def warn_of_lapses() -> None:
    """Through each dataset that they hear from. An admin may belong to none, and is then told through any."""
    now = timezone.now()
    for user in User.objects.filter(is_active=True, lapses_at__range=(now, now + WARNING)):
        visible = datasets_of(user)
        own = visible.filter(Q(memberships__user=user) | Q(subscriptions__user=user)).distinct()
        day = f"{user.lapses_at:%Y-%m-%d}"
        for dataset in own or visible[:1]:
            link, occasion = reverse("account"), f"{user.pk} {day}"
            record_event(dataset, EventType.ACCESS_LAPSING, {"date": day}, link=link, to=[user], once=occasion)
