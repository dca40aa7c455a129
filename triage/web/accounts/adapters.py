"""Triage's rules, at the points where django-allauth asks for them."""

import logging
import time
from typing import Any, NoReturn

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.upkeep.accounts.leavers import end_access
from triage.domain.upkeep.accounts.protection import is_second_factor_required
from triage.domain.upkeep.accounts.single_sign_on import add_user_from, are_groups_withheld, email_from, role_from
from triage.domain.upkeep.accounts.users import set_role
from triage.infrastructure.logs import describe
from triage.infrastructure.sealing import seal, unseal
from triage.models import AuditAction, User

logger = logging.getLogger(__name__)

FRESH_SECONDS = 300
"""For this long after proving who they are, a person can change their credentials without proving it again."""
TOO_MANY_GROUPS = (
    "You are in too many groups for the provider to list them, so your role is unknown. "
    "Ask an admin to have it send only the groups that are assigned to Triage."
)


def refuse(request: HttpRequest, reason: str, user: User | None = None) -> NoReturn:
    audit(AuditAction.SIGN_IN_FAILED, user, reason)
    messages.error(request, reason)
    raise ImmediateHttpResponse(redirect("account" if request.user.is_authenticated else "account_login"))


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """Replaces allauth's count of failures by name alone, with which anyone could lock anyone out. Axes counts."""
        if settings.OIDC_ONLY:
            refuse(request, "This installation allows single sign-on only.")

    def respond_user_inactive(self, request: HttpRequest, user: User) -> NoReturn:
        refuse(request, "This account is deactivated. Ask an admin.", user)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, Any]]:
        methods = super().get_reauthentication_methods(user)
        return [method for method in methods if not (settings.OIDC_ONLY and method["id"] == "reauthenticate")]

    def is_reauthentication_required(self, **_: Any) -> bool:
        user = self.request.user
        proofs = get_authentication_records(self.request, user)
        is_fresh = bool(proofs) and time.time() - proofs[-1]["at"] < FRESH_SECONDS
        return not is_fresh and bool(self.get_reauthentication_methods(user))

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """An error page would tell a stranger that the address has an account."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("The mail server did not take a message (%s). Check TRIAGE_EMAIL_URL.", describe(error))


class SecondFactorAdapter(DefaultMFAAdapter):
    def get_totp_label(self, user: User) -> str:
        return user.username

    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return unseal(encrypted_text)
        except InputError:
            raise InputError(
                "Your second factor was stored under another secret key. Ask an admin to restore that key, "
                "or to remove the second factor."
            ) from None

    def can_delete_authenticator(self, authenticator: Any) -> bool:
        return not is_second_factor_required()


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        """The last step before allauth looks the person up by their id, which only their own provider vouches for."""
        account = sociallogin.account
        known = SocialAccount.objects.filter(provider=account.provider, uid=account.uid).first()
        if known and _claims(known).get("iss") != _claims(account).get("iss"):
            refuse(request, "Your id belongs to an account from another provider. Ask an admin.")
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        claims = _claims(sociallogin.account)
        role, user = role_from(claims), sociallogin.user if sociallogin.is_existing else None
        if are_groups_withheld(claims):
            refuse(request, TOO_MANY_GROUPS, user)
        if role is None:
            if user:
                end_access(user, by=None)
            refuse(request, "None of your groups gives access to Triage. Ask an admin.", user)
        if user:
            set_role(user, role, by=None)
            user.email = user.email or email_from(claims)
            user.save(update_fields=["email"])
        elif sociallogin.state.get("process") != AuthProcess.CONNECT:
            with transaction.atomic():
                sociallogin.connect(request, add_user_from(claims, role))

    def on_authentication_error(self, request: HttpRequest, provider: Any, exception: Any = None, **_: Any) -> NoReturn:
        if exception:
            logger.error("Single sign-on failed (%s). Check the TRIAGE_OIDC settings.", describe(exception))
        refuse(request, "Single sign-on did not succeed. Try again, and tell an admin if it goes on.")

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: SocialAccount) -> str:
        return reverse("account")


def _claims(account: SocialAccount) -> dict[str, Any]:
    """Some providers put the groups in the ID token, and others in the user's details."""
    return account.extra_data.get("userinfo", {}) | account.extra_data.get("id_token", {})
