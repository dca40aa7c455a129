"""Who may do what."""

from enum import StrEnum

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from triage.models import Dataset, MemberRole, User, UserRole


class Permission(StrEnum):
    VIEW = "view"
    REVIEW = "review"
    MANAGE = "manage"


GRANTS: dict[str, frozenset[Permission]] = {
    MemberRole.LEAD: frozenset(Permission),
    MemberRole.ANALYST: frozenset({Permission.VIEW, Permission.REVIEW}),
    MemberRole.VIEWER: frozenset({Permission.VIEW}),
}


def permissions_of(user: User, dataset: Dataset) -> frozenset[Permission]:
    if user.is_admin:
        return frozenset(Permission)
    role = dataset.memberships.filter(user=user).values_list("role", flat=True).first()
    return GRANTS[role] if role else frozenset()


def require(user: User, permission: Permission, dataset: Dataset) -> None:
    if permission not in permissions_of(user, dataset):
        raise PermissionDenied(f"Your role does not let you {permission} this dataset. Ask its lead.")


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise PermissionDenied("Only an admin can do this.")


def may_create_datasets(user: User) -> bool:
    return user.is_admin or user.role == UserRole.LEAD


def datasets_of(user: User) -> QuerySet[Dataset]:
    return Dataset.objects.all() if user.is_admin else Dataset.objects.filter(memberships__user=user)


def get_dataset(user: User, dataset_id: int, permission: Permission = Permission.VIEW) -> Dataset:
    """Someone who is not a member is told that it does not exist."""
    dataset = get_object_or_404(datasets_of(user), pk=dataset_id)
    if permission != Permission.VIEW:
        require(user, permission, dataset)
    return dataset


def reviewers_of(dataset: Dataset) -> QuerySet[User]:
    roles = [role for role, granted in GRANTS.items() if Permission.REVIEW in granted]
    members = User.objects.filter(pk__in=dataset.memberships.filter(role__in=roles).values("user"))
    return (members | User.objects.filter(role=UserRole.ADMIN)).filter(is_active=True).order_by("username")
