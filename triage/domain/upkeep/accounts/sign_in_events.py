"""What follows from allauth's and axes' signals: a line in the audit log, and the end of what a password guarded."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.socialaccount import signals as social
from axes.signals import user_locked_out
from django.contrib.auth.signals import user_login_failed
from django.dispatch import receiver

from triage.domain.core.audit import audit
from triage.domain.upkeep.accounts.lapsing import renew_access
from triage.domain.upkeep.accounts.tokens import revoke_tokens
from triage.models import AuditAction, ResetLink, User

SECOND_FACTOR_CHANGES = {
    mfa.authenticator_added: "Added",
    mfa.authenticator_removed: "Removed",
    mfa.authenticator_reset: "Replaced",
}


@receiver(account.user_logged_in)
def _signed_in(user: User, sociallogin: object = None, **_: Any) -> None:
    audit(AuditAction.SIGN_IN, user, "With single sign-on" if sociallogin else "With a password")
    renew_access(user)


@receiver(account.user_logged_out)
def _signed_out(user: User, **_: Any) -> None:
    audit(AuditAction.SIGN_OUT, user)


@receiver(user_login_failed)
def _failed(credentials: dict[str, str], **_: Any) -> None:
    user = _account_named(credentials.get("username", ""))
    audit(AuditAction.SIGN_IN_FAILED, user, "Wrong password, or locked out" if user else "Unknown name")


@receiver(mfa.authentication_failed)
def _failed_second_factor(user: User, **_: Any) -> None:
    audit(AuditAction.SIGN_IN_FAILED, user, "Wrong second factor")


@receiver(user_locked_out)
def _locked_out(username: str, **_: Any) -> None:
    audit(AuditAction.LOCK_OUT, _account_named(username), "Too many wrong passwords from this address")


@receiver(account.password_changed)
def _changed_password(user: User, **_: Any) -> None:
    ResetLink.objects.filter(user=user).delete()
    audit(AuditAction.CREDENTIALS, user, "Changed their password")


@receiver(account.password_reset)
def _reset_password(user: User, **_: Any) -> None:
    """Whoever knew the old password may have made tokens with it. Django ends their sessions."""
    ResetLink.objects.filter(user=user).delete()
    audit(AuditAction.CREDENTIALS, user, "Set a password with a reset link")
    revoke_tokens(user.tokens.all(), by=user)


@receiver(list(SECOND_FACTOR_CHANGES))
def _changed_second_factor(signal: Any, user: User, authenticator: Any, **_: Any) -> None:
    audit(AuditAction.CREDENTIALS, user, f"{SECOND_FACTOR_CHANGES[signal]}: {authenticator.get_type_display()}")


@receiver(social.social_account_added)
def _connected(sociallogin: Any, **_: Any) -> None:
    audit(AuditAction.CREDENTIALS, sociallogin.user, "Connected single sign-on")
    renew_access(sociallogin.user)


def _account_named(name: str) -> User | None:
    """An unknown name is never logged: it is often a password in the wrong box."""
    return User.objects.filter(username__iexact=name).first()
