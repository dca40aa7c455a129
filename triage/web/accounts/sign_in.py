"""Signing in. The flows are django-allauth's, but for invitations, which it does not have."""

from datetime import timedelta
from typing import Any

from allauth.account import views as account
from allauth.account.adapter import get_adapter
from allauth.account.forms import ResetPasswordForm
from allauth.account.utils import perform_login
from allauth.socialaccount.adapter import get_adapter as get_social_adapter
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path, re_path
from django.utils import timezone
from requests import RequestException

from triage.domain.upkeep.accounts.invitations import accept_invitation, find_invitation
from triage.domain.upkeep.accounts.reset_links import may_have_password
from triage.models import User
from triage.web.forms import refusals_on

DOUBLE_CLICK = timedelta(minutes=1)


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Used for notifications, and to reset your password."}


class ForgotForm(ResetPasswordForm):
    def clean_email(self) -> str:
        email = self.cleaned_data["email"]
        self.users = [user for user in User.objects.filter(email__iexact=email) if may_have_password(user)]
        return email


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation, form, user = find_invitation(secret), JoinForm(request.POST or None), None
    if invitation and form.is_valid():
        given = form.cleaned_data
        with refusals_on(form):
            user = accept_invitation(invitation, given["username"], given["password1"], given["email"])
    if user := user or _just_created(request):
        return perform_login(request, user)
    context = {"invitation": invitation, "form": form}
    return render(request, "accounts/join.html", context, status=200 if invitation else 404)


def _just_created(request: HttpRequest) -> User | None:
    """The second click of a double click finds the account that the first one made."""
    name, password = request.POST.get("username", "").strip(), request.POST.get("password1", "")
    if not User.objects.filter(username=name, date_joined__gt=timezone.now() - DOUBLE_CLICK).exists():
        return None
    return get_adapter(request).authenticate(request, username=name, password=password)


@login_not_required
def login(request: HttpRequest) -> HttpResponse:
    ways_in = {"has_single_sign_on": bool(settings.OIDC_ROLES), "has_passwords": not settings.OIDC_ONLY}
    return account.LoginView.as_view(extra_context=ways_in)(request)


@login_not_required
def forgot_password(request: HttpRequest) -> HttpResponse:
    if settings.OIDC_ONLY or not settings.EMAIL_HOST:
        return render(request, "account/password_reset.html")
    return account.password_reset(request)


@login_not_required
def single_sign_on(request: HttpRequest, step: Any, provider_id: str) -> HttpResponse:
    """allauth lets an error through when the provider's description cannot be fetched."""
    try:
        return step(request, provider_id)
    except RequestException as error:
        return get_social_adapter(request).on_authentication_error(request, None, exception=error)


def change_password(request: HttpRequest) -> HttpResponse:
    if not (may_have_password(request.user) and request.user.has_usable_password()):  # type: ignore[arg-type,union-attr]
        return redirect("account")
    return account.password_change(request)


PROVIDER = r"^oidc/(?P<provider_id>sso)/"
urlpatterns = [
    path("login/", login, name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("join/<slug:secret>/", join, name="join"),
    path("reset/", forgot_password, name="account_reset_password"),
    path("reset/sent/", account.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^reset/(?P<uidb36>[0-9A-Za-z]{1,12})-(?P<key>[\w-]+)/$",
        account.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("account/password/", change_password, name="account_change_password"),
    path("account/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("account/second-factor/", include("allauth.mfa.urls")),
    re_path(PROVIDER + "login/$", single_sign_on, {"step": oidc.login}, name="openid_connect_login"),
    re_path(PROVIDER + "callback/$", single_sign_on, {"step": oidc.callback}, name="openid_connect_callback"),
    re_path(PROVIDER + "logout/$", oidc.backchannel_logout, name="openid_connect_backchannel_logout"),
]
