"""What waits for one person, across their datasets."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Q, QuerySet

from triage.domain.core.permissions import datasets_of
from triage.domain.desk.cases.finding import in_order
from triage.domain.desk.review.all_datasets import by_local_date, todays_queues
from triage.domain.store.privacy.blindness import alerts_for, cases_for
from triage.models import Alert, Case, MemberRole, Mention, User

DUE_SOON = timedelta(days=1)


@dataclass(frozen=True)
class Inbox:
    assigned: QuerySet[Alert]
    """Today's open alerts that are reserved for them."""
    mentions: QuerySet[Mention]
    """Those that they have not read."""
    unsure: QuerySet[Alert]
    """In the datasets that they lead."""
    due: QuerySet[Case]
    """Overdue, or due by tomorrow: their own cases, and all of the datasets that they lead."""
    cases: QuerySet[Case]
    """The other open cases that they own."""


def inbox_of(user: User) -> Inbox:
    datasets = list(datasets_of(user))
    led = datasets_of(user)
    if not user.is_admin:
        led = led.filter(memberships__user=user, memberships__role=MemberRole.LEAD)
    is_due = by_local_date(datasets, lambda today: Q(due__lte=today + DUE_SOON))
    alerts = alerts_for(user).select_related("dataset", "queue", "decided_by")
    cases = cases_for(user)
    due = cases.active().filter(is_due, Q(owner=user) | Q(dataset__in=led))
    mentions = user.mentions.filter(is_read=False, entry__case__in=cases)
    return Inbox(
        assigned=alerts.open().filter(queue__in=todays_queues(datasets), assignee=user).order_by("dataset", "position"),
        mentions=mentions.select_related("entry__user", "entry__case__dataset").order_by("-pk"),
        unsure=alerts.filter(dataset__in=led).awaiting_lead().order_by("decided_at"),
        due=in_order(due, user),
        cases=in_order(cases.active().filter(owner=user).exclude(pk__in=due), user),
    )
