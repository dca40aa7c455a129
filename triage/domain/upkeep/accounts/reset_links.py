"""Links that set a password. Each is a record, so that it can be listed and withdrawn, and a person has one at most."""

from datetime import timedelta

from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.permissions import require_admin
from triage.domain.upkeep.accounts.tokens import digest_of, new_secret
from triage.models import AuditAction, ResetLink, User

HANDED_LIFE = timedelta(days=3)
MAILED_LIFE = timedelta(hours=1)


class ResetKeys(PasswordResetTokenGenerator):
    """How allauth makes and checks the key in a reset link."""

    def make_token(self, user: User) -> str:
        return _issue(user, None, MAILED_LIFE)

    def check_token(self, user: User, token: str) -> bool:  # type: ignore[override]
        return may_have_password(user) and open_reset_links().filter(user=user, digest=digest_of(token)).exists()


def may_have_password(user: User) -> bool:
    """An account that came from single sign-on gets none, since it would outlive the person's place there."""
    if settings.OIDC_ONLY or user.is_service or not user.is_active:
        return False
    return user.has_usable_password() or not user.socialaccount_set.exists()  # type: ignore[attr-defined]


def make_reset_path(admin: User | None, user: User) -> str:
    """A link to hand over, without its host. A command has no admin."""
    if admin:
        require_admin(admin)
    if not may_have_password(user):
        raise InputError(f"{user} does not sign in with a password.")
    arguments = {"uidb36": user_pk_to_url_str(user), "key": _issue(user, admin, HANDED_LIFE)}
    return reverse("account_reset_password_from_key", kwargs=arguments)


def open_reset_links() -> QuerySet[ResetLink]:
    return ResetLink.objects.filter(expires_at__gt=timezone.now()).select_related("user", "made_by").order_by("pk")


@transaction.atomic
def withdraw_reset_link(admin: User, user: User) -> None:
    require_admin(admin)
    if ResetLink.objects.filter(user=user).delete()[0]:
        audit(AuditAction.CREDENTIALS, admin, f"Withdrew the reset link for {user}")


@transaction.atomic
def _issue(user: User, maker: User | None, life: timedelta) -> str:
    secret = new_secret()
    link = {"digest": digest_of(secret), "made_by": maker, "expires_at": timezone.now() + life}
    ResetLink.objects.update_or_create(user=user, defaults=link)
    audit(AuditAction.CREDENTIALS, maker, f"Made a reset link for {user}")
    return secret
