"""A dataset's team."""

from typing import Any

from detection.errors import InputError
from triage.domain.changes import record_change
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.today import follow_settings
from triage.domain.review.claims import NOT_HELD
from triage.models import Dataset, MemberRole, Membership, User


def set_member(user: User, dataset: Dataset, member: User, **fields: Any) -> Membership:
    """Add a member, or change their role or their own capacity."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        membership = dataset.memberships.filter(user=member).first() or Membership(dataset=dataset, user=member)
        before = _summary(membership) if membership.pk else None
        for name, value in fields.items():
            setattr(membership, name, value)
        membership.full_clean()
        membership.save()
        if membership.role == MemberRole.VIEWER:
            _release_alerts(dataset, member)
        _after_change(user, dataset, member, before, _summary(membership))
    return membership


def remove_member(user: User, dataset: Dataset, member: User) -> None:
    """Their verdicts stay."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        if membership := dataset.memberships.filter(user=member).first():
            membership.delete()
            _release_alerts(dataset, member)
            _after_change(user, dataset, member, _summary(membership), None)


def _after_change(user: User, dataset: Dataset, member: User, before: object, after: object) -> None:
    if not user.is_admin and not dataset.memberships.filter(role=MemberRole.LEAD).exists():
        raise InputError("A dataset needs a lead. Make someone else its lead first.")
    if before != after:
        record_change(dataset, user, f"Member {member}", before, after)
        follow_settings(dataset)


def _release_alerts(dataset: Dataset, member: User) -> None:
    dataset.alerts.filter(holder=member).update(**NOT_HELD)
    dataset.alerts.filter(assignee=member).update(assignee=None)


def _summary(membership: Membership) -> dict[str, object]:
    names = ("role", "capacity", "weekday_capacity", "days_off")
    return {name.replace("_", " "): getattr(membership, name) for name in names}
