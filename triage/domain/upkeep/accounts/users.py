"""Accounts, and what an admin can change about them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.db import transaction

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.permissions import require_admin
from triage.domain.upkeep.accounts.leavers import end_access, lower_memberships
from triage.models import AuditAction, ResetLink, User, UserRole

RISING_ROLES = [UserRole.VIEWER, UserRole.ANALYST, UserRole.LEAD, UserRole.ADMIN]


@transaction.atomic
def add_user(
    name: str,
    role: str,
    password: str | None = None,
    email: str = "",
    *,
    is_service: bool = False,
    by: User | None = None,
) -> User:
    """Without a password, the account can use only API tokens until it gets a reset link."""
    if User.objects.filter(username__iexact=name).exists():
        raise InputError(f'There is already an account named "{name}". Choose another name.')
    user = User(username=name, role=role, email=email, is_service=is_service)
    user.set_password(password)
    with _as_input_error():
        user.full_clean()
    user.save()
    audit(AuditAction.ACCOUNT, by, f"Created {'the service account ' if is_service else ''}{user} as {role}")
    return user


def add_service_account(admin: User, name: str, role: str) -> User:
    require_admin(admin)
    return add_user(name, role, is_service=True, by=admin)


@transaction.atomic
def change_account(admin: User, user: User, *, role: str | None = None, is_active: bool | None = None) -> None:
    # Locking the admins keeps two of them from demoting each other at the same moment.
    list(User.objects.select_for_update(no_key=True).filter(pk__in=[admin.pk, user.pk]).order_by("pk"))
    admin.refresh_from_db()
    user.refresh_from_db()
    require_admin(admin)
    if user == admin and (role not in (None, UserRole.ADMIN) or is_active is False):
        raise InputError("Another admin must change your account, so that one always remains.")
    if role:
        set_role(user, role, by=admin)
    if is_active is not None and is_active != user.is_active:
        user.is_active = is_active
        user.save(update_fields=["is_active"])
        audit(AuditAction.ACCOUNT, admin, f"{'Reactivated' if is_active else 'Deactivated'} {user}")
        # On reactivating too, since an account may have been deactivated by a version that left its tokens.
        end_access(user, by=admin)


@transaction.atomic
def set_role(user: User, role: str, *, by: User | None) -> None:
    """A demotion reaches into the person's datasets, and ends what rested on the higher role."""
    before = UserRole.ADMIN if user.is_admin else UserRole(user.role)
    if role == before:
        return
    user.role, user.is_superuser = role, False
    user.save(update_fields=["role", "is_superuser"])
    audit(AuditAction.ROLE, by, f"{user} went from {before} to {role}")
    rank = RISING_ROLES.index(UserRole(role))
    if rank < RISING_ROLES.index(before):
        lower_memberships(user, above=RISING_ROLES[rank + 1 :], to=role, by=by)
        end_access(user, by=by)


@transaction.atomic
def change_email(by: User, user: User, email: str) -> None:
    if by != user:
        require_admin(by)
    if email != user.email:
        user.email = email
        with _as_input_error():
            user.clean_fields(exclude=["password"])
        user.save(update_fields=["email"])
        ResetLink.objects.filter(user=user, made_by=None).delete()  # It went to the old address.
        audit(AuditAction.ACCOUNT, by, f"Changed the email address of {user}")


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
