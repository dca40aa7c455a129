"""Links that create one account each."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.errors import Conflict, get_or_not_found
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, granted_to, require, require_admin
from triage.domain.upkeep.accounts.members import save_membership
from triage.domain.upkeep.accounts.tokens import digest_of, new_secret
from triage.domain.upkeep.accounts.users import add_user
from triage.models import AuditAction, Dataset, Invitation, MemberRole, User, UserRole

INVITATION_LIFE = timedelta(days=7)


def first_admin_secret() -> str | None:
    """The secret of a link that creates the first admin, or None once an admin can sign in. Earlier links lapse."""
    Invitation.objects.filter(invited_by=None).delete()
    admins = User.objects.filter(Q(role=UserRole.ADMIN) | Q(is_superuser=True), is_active=True)
    if settings.OIDC_ONLY or any(admin.has_usable_password() or admin.last_login for admin in admins):
        return None
    return _issue(UserRole.ADMIN, None, None)


@transaction.atomic
def invite(inviter: User, role: str, dataset: Dataset | None = None) -> str:
    """An admin invites to the installation, and a lead to their dataset."""
    _require_inviter(inviter, dataset)
    if settings.OIDC_ONLY:
        raise InputError("Accounts come from single sign-on. Ask the person to sign in once, then add them.")
    if role not in (MemberRole if dataset else UserRole).values:
        raise InputError(f'"{role}" is not a role that can be given here.')
    audit(AuditAction.INVITATION, inviter, f"Invited someone as {role}", dataset)
    return _issue(role, dataset, inviter)


def pending_invitations(dataset: Dataset | None) -> QuerySet[Invitation]:
    """One dataset's, or without one all of them."""
    invitations = _live_invitations().exclude(invited_by=None).select_related("invited_by", "dataset").order_by("pk")
    return invitations.filter(dataset=dataset) if dataset else invitations


@transaction.atomic
def withdraw_invitation(user: User, invitation_id: int, dataset: Dataset | None = None) -> None:
    _require_inviter(user, dataset)
    invitation = get_or_not_found(pending_invitations(dataset), pk=invitation_id)
    audit(AuditAction.INVITATION, user, f"Withdrew an invitation as {invitation.role}", invitation.dataset)
    invitation.delete()


def find_invitation(secret: str) -> Invitation | None:
    """A link is good only while its maker could still make it."""
    invitation = None if settings.OIDC_ONLY else _live_invitations().filter(digest=digest_of(secret)).first()
    if invitation is None or (inviter := invitation.invited_by) is None:
        return invitation
    if invitation.dataset:
        return invitation if Permission.MANAGE in granted_to(inviter, invitation.dataset) else None
    return invitation if inviter.is_active and inviter.is_admin else None


@transaction.atomic
def accept_invitation(invitation: Invitation, name: str, password: str, email: str = "") -> User:
    deleted, _ = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise Conflict("This link has just been used. Ask for a new one.")
    inviter, dataset = invitation.invited_by, invitation.dataset
    # Leading one dataset does not bring the right to create others: only an admin grants that.
    role = UserRole.ANALYST if dataset and invitation.role == UserRole.LEAD else invitation.role
    user = add_user(name, role, password, email, by=inviter)
    if dataset:
        with locked(dataset):
            save_membership(inviter, dataset, user, role=invitation.role)
    return user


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
