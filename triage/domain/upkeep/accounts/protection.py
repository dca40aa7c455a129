"""Lock-outs, second factors and sessions."""

from allauth.mfa.models import Authenticator
from allauth.usersessions.models import UserSession
from axes.models import AccessAttempt
from django.conf import settings
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from triage.domain.core.audit import audit
from triage.domain.core.errors import get_or_not_found
from triage.domain.core.permissions import require_admin
from triage.domain.upkeep.accounts.leavers import end_sessions
from triage.models import AuditAction, SignInPolicy, User


def name_tried(request: object, credentials: dict[str, str] | None) -> str:
    """What failures are counted under. Names match in any case, so counting must too."""
    return ((credentials or {}).get("username") or "").lower()


def locked_names() -> set[str | None]:
    recent = AccessAttempt.objects.filter(attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME)
    totals = recent.values("username", "ip_address").annotate(failures=Sum("failures_since_start"))
    return set(totals.filter(failures__gte=settings.AXES_FAILURE_LIMIT).values_list("username", flat=True))


@transaction.atomic
def unlock(admin: User | None, user: User) -> None:
    """A command has no admin: whoever can run it can read the database."""
    if admin:
        require_admin(admin)
    if AccessAttempt.objects.filter(username=user.username.lower()).delete()[0]:
        audit(AuditAction.LOCK_OUT, admin, f"Unlocked {user}")


def has_second_factor(user: User) -> bool:
    return Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists()


@transaction.atomic
def remove_second_factor(admin: User | None, user: User) -> None:
    """For someone who has lost both their phone and their recovery codes."""
    if admin:
        require_admin(admin)
    if Authenticator.objects.filter(user=user).delete()[0]:
        end_sessions(user)
        audit(AuditAction.CREDENTIALS, admin, f"Removed the second factor of {user}")


def is_second_factor_required() -> bool:
    return SignInPolicy.objects.filter(requires_second_factor=True).exists()


@transaction.atomic
def require_second_factor(admin: User, *, required: bool) -> None:
    require_admin(admin)
    if required != is_second_factor_required():
        SignInPolicy.objects.update_or_create(pk=1, defaults={"requires_second_factor": required})
        audit(AuditAction.SETTING, admin, f"A second factor is {'required' if required else 'optional'}")


def sessions_of(user: User) -> list[UserSession]:
    return sorted(UserSession.objects.purge_and_list(user), key=lambda session: session.last_seen_at, reverse=True)


@transaction.atomic
def end_session(user: User, session_id: int) -> User:
    """An admin can end anyone's. Returns whose it was."""
    sessions = UserSession.objects.all() if user.is_admin else UserSession.objects.filter(user=user)
    session = get_or_not_found(sessions, pk=session_id)
    audit(AuditAction.SIGN_OUT, user, f"Ended the session of {session.user} at {session.ip}")
    session.end()
    return session.user
