"""Who may do what."""

from enum import StrEnum

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from triage.domain.core.errors import get_or_not_found
from triage.domain.core.visits import current_visit
from triage.models import ApiToken, Dataset, MemberRole, TokenScope, User, UserRole


class Permission(StrEnum):
    VIEW = "view"
    REVIEW = "review"
    MANAGE = "manage"
    REVEAL = "reveal"


GRANTS: dict[str, frozenset[Permission]] = {
    MemberRole.LEAD: frozenset(Permission),
    MemberRole.ANALYST: frozenset({Permission.VIEW, Permission.REVIEW}),
    MemberRole.VIEWER: frozenset({Permission.VIEW}),
}
REVIEWING_ROLES = [role for role, granted in GRANTS.items() if Permission.REVIEW in granted]
WITHHELD_FROM: dict[str, set[Permission]] = {
    TokenScope.READ: {Permission.REVIEW, Permission.MANAGE},
    TokenScope.REVIEW: {Permission.MANAGE},
    TokenScope.UPLOAD: {Permission.REVIEW, Permission.REVEAL},
    TokenScope.ALL: set(),
}


def permissions_of(user: User, dataset: Dataset) -> frozenset[Permission]:
    """What the user's role grants, narrowed by the token that they came with."""
    granted = granted_to(user, dataset)
    if (token := _token_of(user)) is None:
        return granted
    return granted - WITHHELD_FROM[token.scope] if token.dataset_id in (None, dataset.pk) else frozenset()


def granted_to(user: User, dataset: Dataset) -> frozenset[Permission]:
    if not user.is_active:
        return frozenset()
    if user.is_admin:
        return frozenset(Permission)
    membership = dataset.memberships.filter(user=user).only("dataset", "role", "may_reveal").first()
    if membership is None:
        return frozenset()
    return GRANTS[membership.role] | ({Permission.REVEAL} if membership.may_reveal else set())


def require(user: User, permission: Permission, dataset: Dataset) -> None:
    current_visit().ask_for(dataset)
    if permission in permissions_of(user, dataset):
        return
    if permission in granted_to(user, dataset):
        raise PermissionDenied(f"This token's scope does not let it {permission} this dataset.")
    raise PermissionDenied(f"Your role does not let you {permission} this dataset. Ask its lead.")


def require_admin(user: User) -> None:
    if not (user.is_admin and user.is_active and _reaches_installation(user)):
        raise PermissionDenied("Only an admin can do this.")


def may_create_datasets(user: User) -> bool:
    return (user.is_admin or user.role == UserRole.LEAD) and _reaches_installation(user)


def require_dataset_creator(user: User) -> None:
    if not may_create_datasets(user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")


def datasets_of(user: User) -> QuerySet[Dataset]:
    """Those that the user may see. A token that is for one dataset sees no other."""
    datasets = Dataset.objects.all() if user.is_admin else Dataset.objects.filter(memberships__user=user)
    token = _token_of(user)
    return datasets.filter(pk=token.dataset_id) if token and token.dataset_id else datasets


def datasets_reviewed_by(user: User) -> QuerySet[Dataset]:
    return _datasets_granting(user, Permission.REVIEW)


def datasets_led_by(user: User) -> QuerySet[Dataset]:
    return _datasets_granting(user, Permission.MANAGE)


def get_dataset(user: User, dataset_id: int, permission: Permission = Permission.VIEW) -> Dataset:
    """Someone who is not a member is told that it does not exist."""
    dataset = get_or_not_found(datasets_of(user), pk=dataset_id)
    current_visit().ask_for(dataset)
    if permission != Permission.VIEW:
        require(user, permission, dataset)
    return dataset


def reviewers_of(dataset: Dataset) -> QuerySet[User]:
    members = User.objects.filter(pk__in=dataset.memberships.filter(role__in=REVIEWING_ROLES).values("user"))
    return (members | User.objects.filter(role=UserRole.ADMIN)).filter(is_active=True).order_by("username")


def _datasets_granting(user: User, permission: Permission) -> QuerySet[Dataset]:
    token = _token_of(user)
    if token and permission in WITHHELD_FROM[token.scope]:
        return Dataset.objects.none()
    roles = [role for role, granted in GRANTS.items() if permission in granted]
    granting = user.memberships.filter(role__in=roles).values("dataset")
    return datasets_of(user) if user.is_admin else datasets_of(user).filter(pk__in=granting)


def _token_of(user: User) -> ApiToken | None:
    token = current_visit().token
    return token if token and token.user_id == user.pk else None


def _reaches_installation(user: User) -> bool:
    token = _token_of(user)
    return token is None or (token.dataset_id is None and token.scope in (TokenScope.ALL, TokenScope.READ))
