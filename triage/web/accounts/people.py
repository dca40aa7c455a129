"""The admin's page of accounts and invitations."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from detection.errors import InputError
from triage.domain.accounts.users import (
    change_account,
    invite,
    password_reset_arguments,
    pending_invitations,
    withdraw_invitation,
)
from triage.domain.permissions import require_admin
from triage.models import User, UserRole
from triage.web.access import Request


class AccountForm(forms.Form):
    role = forms.ChoiceField(choices=UserRole.choices)
    is_active = forms.BooleanField(required=False)


def invitation_link(request: Request, secret: str) -> dict[str, str]:
    return {
        "link": request.build_absolute_uri(reverse("join", args=[secret])),
        "link_purpose": "Send this link to the person. It creates one account, within seven days.",
    }


@never_cache
def people(request: Request) -> HttpResponse:
    require_admin(request.user)
    if request.method == "POST":
        return _page(request, invitation_link(request, invite(request.user, request.POST.get("role", ""))))
    return _page(request, {})


@require_POST
def change(request: Request, user_id: int) -> HttpResponse:
    user, form = _account(request, user_id), AccountForm(request.POST)
    if not form.is_valid():
        raise InputError("Choose one of the listed roles.")
    change_account(request.user, user, **form.cleaned_data)
    messages.success(request, f"The account of {user} is saved.")
    return redirect("people")


@require_POST
@never_cache
def reset_link(request: Request, user_id: int) -> HttpResponse:
    user = _account(request, user_id)
    link = reverse("password_reset_confirm", kwargs=password_reset_arguments(request.user, user))
    purpose = f"Send this link to {user}. It sets a new password once, within three days."
    return _page(request, {"link": request.build_absolute_uri(link), "link_purpose": purpose})


@require_POST
def withdraw(request: Request, invitation_id: int) -> HttpResponse:
    withdraw_invitation(request.user, invitation_id)
    return redirect("people")


def _account(request: Request, user_id: int) -> User:
    require_admin(request.user)
    return get_object_or_404(User, pk=user_id)


def _page(request: Request, link: dict[str, str]) -> HttpResponse:
    context = {
        "people": User.objects.order_by("username"),
        "roles": UserRole.choices,
        "invitations": pending_invitations(None),
    }
    return render(request, "accounts/people.html", context | link)


urlpatterns = [
    path("people/", people, name="people"),
    path("people/<int:user_id>/", change, name="person"),
    path("people/<int:user_id>/reset-link/", reset_link, name="person-reset-link"),
    path("people/invitations/<int:invitation_id>/withdraw/", withdraw, name="invitation-withdraw"),
]
