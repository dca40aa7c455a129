"""A person's own address, credentials, tokens and sessions."""

from typing import Any

from allauth.account.decorators import reauthentication_required
from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from detection.errors import InputError
from triage.domain.core.permissions import datasets_of
from triage.domain.upkeep.accounts.protection import end_session, has_second_factor, sessions_of
from triage.domain.upkeep.accounts.reset_links import may_have_password
from triage.domain.upkeep.accounts.tokens import create_token, revoke_token
from triage.domain.upkeep.accounts.users import change_email
from triage.models import TokenScope, User
from triage.web.access import Request, account_locked
from triage.web.accounts.shown_once import render_with_secret, with_secret
from triage.web.forms import EditForm, refusals_on

TOKEN_LIVES = [(90, "90 days"), (30, "30 days"), (365, "A year"), ("", "Never")]


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)
    scope = forms.ChoiceField(label="It may", choices=TokenScope.choices)
    days = forms.TypedChoiceField(
        label="Expires after", choices=TOKEN_LIVES, coerce=int, empty_value=None, required=False, initial=90
    )

    def __init__(self, owner: User, data: Any = None) -> None:
        super().__init__(data)
        self.fields["dataset"] = forms.ModelChoiceField(datasets_of(owner), required=False, empty_label="All")


class EmailForm(EditForm, forms.Form):
    email = forms.EmailField(label="Address for notifications and reset links", required=False, max_length=254)


def credentials_of(person: User) -> dict[str, Any]:
    """For the account page, and for an admin's page about the person."""
    return {
        "person": person,
        "tokens": person.tokens.select_related("dataset").order_by("pk"),
        "token_form": TokenForm(person),
        "sessions": sessions_of(person),
        "has_second_factor": has_second_factor(person),
        "may_have_password": may_have_password(person),
        "is_connected": person.socialaccount_set.exists(),  # type: ignore[attr-defined]
    }


def issue_token(request: Request, owner: User) -> HttpResponse:
    form = TokenForm(owner, request.POST)
    if not form.is_valid():
        raise InputError("No token was made. Give it a name of up to 100 characters, and choose from the lists.")
    secret = create_token(owner, **form.cleaned_data, by=request.user)
    return with_secret(request, _back_to(request, owner), secret, "Here is the new token.")


@require_safe
def account(request: Request) -> HttpResponse:
    return _account_page(request, EmailForm(initial={"email": request.user.email}))


@reauthentication_required
def email(request: Request) -> HttpResponse:
    """Whoever sets the address can reset the password, so a session that was left open is not enough."""
    with account_locked(request, request.user):
        form = EmailForm(request.POST or None, initial={"email": request.user.email})
        if form.is_valid():
            with refusals_on(form):
                change_email(request.user, request.user, form.cleaned_data["email"])
                messages.success(request, "Your email address is saved.")
                return redirect("account")
    return _account_page(request, form)


@require_POST
def new_token(request: Request) -> HttpResponse:
    return issue_token(request, request.user)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    token = revoke_token(request.user, token_id)
    messages.success(request, "The token is revoked.")
    return _back_to(request, token.user)


@require_POST
def end(request: Request, session_id: int) -> HttpResponse:
    owner = end_session(request.user, session_id)
    messages.success(request, "The session has ended.")
    return _back_to(request, owner)


def _account_page(request: Request, form: EmailForm) -> HttpResponse:
    context = credentials_of(request.user) | {"form": form, "has_single_sign_on": bool(settings.OIDC_ROLES)}
    return render_with_secret(request, "accounts/account.html", context)


def _back_to(request: Request, owner: User) -> HttpResponse:
    return redirect("account") if owner == request.user else redirect("person", owner.pk)


urlpatterns = [
    path("account/", account, name="account"),
    path("account/email/", email, name="account-email"),
    path("account/tokens/", new_token, name="token-new"),
    path("account/tokens/<int:token_id>/revoke/", revoke, name="token-revoke"),
    path("account/sessions/<int:session_id>/end/", end, name="session-end"),
]
