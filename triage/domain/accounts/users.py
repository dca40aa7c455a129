"""Accounts, and the invitations that create them."""

from datetime import timedelta

from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode

from detection.errors import InputError
from triage.domain.accounts.tokens import digest_of, new_secret
from triage.domain.changes import record_change
from triage.domain.errors import Conflict
from triage.domain.permissions import Permission, require, require_admin
from triage.models import Dataset, Invitation, MemberRole, User, UserRole

INVITATION_LIFE = timedelta(days=7)


def add_user(name: str, role: str, password: str | None = None, email: str = "") -> User:
    """Without a password, the account can use only API tokens until an admin sends it a reset link."""
    if User.objects.filter(username__iexact=name).exists():
        raise InputError(f'There is already an account named "{name}". Choose another name.')
    user = User(username=name, role=role, email=email)
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.save()
    return user


def first_admin_secret() -> str | None:
    """The secret of a link that creates the first admin, or None once an admin can sign in. Earlier links lapse."""
    Invitation.objects.filter(invited_by=None).delete()
    admins = User.objects.filter(Q(role=UserRole.ADMIN) | Q(is_superuser=True), is_active=True)
    return None if any(admin.has_usable_password() for admin in admins) else _issue(UserRole.ADMIN, None, None)


def invite(inviter: User, role: str, dataset: Dataset | None = None) -> str:
    """An admin invites to the installation, and a lead to their dataset."""
    _require_inviter(inviter, dataset)
    if role not in (MemberRole if dataset else UserRole).values:
        raise InputError(f'"{role}" is not a role that can be given here.')
    return _issue(role, dataset, inviter)


def pending_invitations(dataset: Dataset | None) -> QuerySet[Invitation]:
    return _live_invitations().filter(dataset=dataset).exclude(invited_by=None).select_related("invited_by")


def withdraw_invitation(user: User, invitation_id: int, dataset: Dataset | None = None) -> None:
    _require_inviter(user, dataset)
    get_object_or_404(Invitation, pk=invitation_id, dataset=dataset).delete()


def find_invitation(secret: str) -> Invitation | None:
    return _live_invitations().filter(digest=digest_of(secret)).first()


@transaction.atomic
def accept_invitation(invitation: Invitation, name: str, password: str, email: str = "") -> User:
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise Conflict("This link has just been used. Ask for a new one.")
    if not invitation.dataset:
        return add_user(name, invitation.role, password, email)
    # Leading one dataset does not bring the right to create others: only an admin grants that.
    user = add_user(name, UserRole.ANALYST if invitation.role == UserRole.LEAD else invitation.role, password, email)
    invitation.dataset.memberships.create(user=user, role=invitation.role)
    record_change(invitation.dataset, invitation.invited_by, f"Member {user}", after=invitation.role)
    return user


def change_account(admin: User, user: User, *, role: str, is_active: bool) -> None:
    require_admin(admin)
    if user == admin:
        raise InputError("Another admin must change your account, so that one always remains.")
    user.role, user.is_active, user.is_superuser = role, is_active, False
    user.save(update_fields=["role", "is_active", "is_superuser"])
    user.invitations.all().delete()


def password_reset_arguments(admin: User, user: User) -> dict[str, str]:
    """The parts of a one-time link with which the user chooses a new password."""
    require_admin(admin)
    return {"uidb64": urlsafe_base64_encode(str(user.pk).encode()), "token": default_token_generator.make_token(user)}


def _require_inviter(user: User, dataset: Dataset | None) -> None:
    if dataset:
        require(user, Permission.MANAGE, dataset)
    else:
        require_admin(user)


def _live_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now())


def _issue(role: str, dataset: Dataset | None, inviter: User | None) -> str:
    secret, expires_at = new_secret(), timezone.now() + INVITATION_LIFE
    Invitation.objects.create(
        digest=digest_of(secret), role=role, dataset=dataset, invited_by=inviter, expires_at=expires_at
    )
    return secret
