"""The audit log: who did what that a security team would ask about."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Q, QuerySet

from detection.account_numbers import mask_account_numbers
from triage.domain.core.permissions import require_admin
from triage.domain.core.visits import current_visit
from triage.models import AuditAction, AuditEvent, Dataset, User

LONGEST_DETAIL = 1000


@dataclass(frozen=True)
class AuditSearch:
    q: str = ""
    action: str = ""
    since: date | None = None
    until: date | None = None


def audit(action: AuditAction, user: User | None, detail: str = "", dataset: Dataset | None = None) -> None:
    """Call it in the transaction of the deed. The log is never erased, so `detail` must hold no cell or secret."""
    printable = "".join(char if char.isprintable() else " " for char in detail[:LONGEST_DETAIL])
    AuditEvent.objects.create(
        action=action,
        actor=user.username if user else "",
        address=current_visit().address,
        dataset=f"{dataset.name} ({dataset.pk})" if dataset else "",
        detail=mask_account_numbers(printable),
    )


def find_events(admin: User, search: AuditSearch) -> QuerySet[AuditEvent]:
    """Newest first. Dates are in UTC."""
    require_admin(admin)
    events = AuditEvent.objects.order_by("-pk")
    for word in search.q.split():
        fields = (Q((f"{name}__icontains", word)) for name in ("actor", "address", "dataset", "detail"))
        events = events.filter(Q(*fields, _connector=Q.OR))
    limits = {"action": search.action, "created_at__date__gte": search.since, "created_at__date__lte": search.until}
    return events.filter(**{name: value for name, value in limits.items() if value})
