"""A person's own password and API tokens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from triage.domain.accounts.tokens import create_token, revoke_token
from triage.web.access import Request


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=100)


@never_cache
def account(request: Request) -> HttpResponse:
    password_form = PasswordChangeForm(request.user, request.POST if "old_password" in request.POST else None)
    password_form.fields["old_password"].widget.attrs.pop("autofocus")
    if password_form.is_valid():
        update_session_auth_hash(request, password_form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    token_form = TokenForm(request.POST if "name" in request.POST else None)
    secret = create_token(request.user, token_form.cleaned_data["name"]) if token_form.is_valid() else None
    context = {
        "password_form": password_form,
        "token_form": TokenForm() if secret else token_form,
        "secret": secret,
        "tokens": request.user.tokens.order_by("pk"),
    }
    return render(request, "accounts/account.html", context)


@require_POST
def revoke(request: Request, token_id: int) -> HttpResponse:
    revoke_token(request.user, token_id)
    messages.success(request, "The token is revoked.")
    return redirect("account")


urlpatterns = [
    path("account/", account, name="account"),
    path("account/tokens/<int:token_id>/revoke/", revoke, name="token-revoke"),
]
