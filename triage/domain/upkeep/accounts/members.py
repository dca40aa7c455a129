"""A dataset's team."""

from typing import Any

from django.db.models import QuerySet

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.upkeep.accounts.leavers import follow_role
from triage.models import AuditAction, Dataset, MemberRole, Membership, User


def set_member(user: User, dataset: Dataset, member: User, **fields: Any) -> Membership:
    """Add a member, or change their role or their own capacity."""
    with locked(dataset):
        require(user, Permission.MANAGE, dataset)
        return save_membership(user, dataset, member, **fields)


def save_membership(by: User | None, dataset: Dataset, member: User, **fields: Any) -> Membership:
    """Call it under the dataset's lock, once the right to do so is checked."""
    membership = dataset.memberships.filter(user=member).first() or Membership(dataset=dataset, user=member)
    before = _summary(membership) if membership.pk else {}
    for name, value in fields.items():
        setattr(membership, name, value)
    membership.full_clean()
    membership.save()
    _after_change(by, dataset, member, before, _summary(membership))
    return membership


def remove_member(user: User, dataset: Dataset, member: User) -> None:
    """Their verdicts stay."""
    with locked(dataset):
        require(user, Permission.MANAGE, dataset)
        if membership := dataset.memberships.filter(user=member).first():
            membership.delete()
            _after_change(user, dataset, member, _summary(membership), {})


def datasets_without_lead() -> QuerySet[Dataset]:
    """No person who can sign in leads them, as after an admin has deactivated the last."""
    leads = Membership.objects.filter(role=MemberRole.LEAD, user__is_active=True, user__is_service=False)
    return Dataset.objects.exclude(pk__in=leads.values("dataset"))


def _after_change(
    by: User | None, dataset: Dataset, member: User, before: dict[str, object], after: dict[str, object]
) -> None:
    if before == after:
        return
    stops_leading = before.get("role") == MemberRole.LEAD != after.get("role")
    if stops_leading and not (by and by.is_admin) and datasets_without_lead().filter(pk=dataset.pk).exists():
        raise InputError("A dataset needs a lead who can sign in. Make someone else its lead first.")
    record_change(dataset, by, f"Member {member}", before, after)
    if _rights(before) != _rights(after):
        audit(AuditAction.ROLE, by, f"{member} went from {_rights(before)} to {_rights(after)}", dataset)
    follow_role(member, dataset, by=by)
    follow_settings(dataset)


def _summary(membership: Membership) -> dict[str, object]:
    names = ("role", "may_reveal", "capacity", "weekday_capacity", "days_off")
    return {name.replace("_", " "): getattr(membership, name) for name in names}


def _rights(summary: dict[str, object]) -> str:
    return f"{summary.get('role', 'no member')}{' who may reveal' if summary.get('may reveal') else ''}"
