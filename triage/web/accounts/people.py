"""The admin's pages of accounts, and of the links that are open."""

from typing import Any

from allauth.mfa.models import Authenticator
from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from detection.errors import InputError
from triage.domain.core.permissions import require_admin
from triage.domain.upkeep.accounts import protection, reset_links
from triage.domain.upkeep.accounts.invitations import invite, pending_invitations, withdraw_invitation
from triage.domain.upkeep.accounts.members import datasets_without_lead
from triage.domain.upkeep.accounts.users import add_service_account, change_account, change_email
from triage.models import Dataset, User, UserRole
from triage.web.access import Request, account_locked
from triage.web.accounts.own import credentials_of, issue_token
from triage.web.accounts.shown_once import render_with_secret, with_secret
from triage.web.forms import EditForm, cleaned, refusals_on

REMEDIES = {
    "unlock": (protection.unlock, "is not locked out"),
    "remove-second-factor": (protection.remove_second_factor, "has no second factor now"),
    "withdraw-reset-link": (reset_links.withdraw_reset_link, "has no open reset link now"),
}


class AccountForm(EditForm, forms.Form):
    email = forms.EmailField(label="Email address", required=False, max_length=254)
    role = forms.ChoiceField(choices=UserRole.choices)
    is_active = forms.BooleanField(label="Active", required=False)

    def __init__(self, person: User, data: Any = None) -> None:
        role = UserRole.ADMIN if person.is_admin else person.role
        super().__init__(data, initial={"email": person.email, "role": role, "is_active": person.is_active})


class PolicyForm(EditForm, forms.Form):
    requires_second_factor = forms.BooleanField(label="Require one of everyone who signs in", required=False)

    def __init__(self, data: Any = None) -> None:
        super().__init__(data, initial={"requires_second_factor": protection.is_second_factor_required()})


def send_invitation(request: Request, dataset: Dataset | None = None) -> HttpResponse:
    secret = invite(request.user, request.POST.get("role", ""), dataset)
    link = request.build_absolute_uri(reverse("join", args=[secret]))
    purpose = "Send this link to the person. It creates one account, within seven days."
    return with_secret(request, redirect(request.path), link, purpose)


def people(request: Request) -> HttpResponse:
    require_admin(request.user)
    if request.method == "POST":
        return send_invitation(request)
    context = {
        "people": User.objects.prefetch_related("memberships__dataset").order_by("-is_active", "username"),
        "locked": protection.locked_names(),
        "protected": set(Authenticator.objects.values_list("user", flat=True)),
        "roles": UserRole.choices,
        "invitations": pending_invitations(None),
        "reset_links": reset_links.open_reset_links(),
        "without_lead": datasets_without_lead(),
        "policy_form": PolicyForm(),
    }
    return render_with_secret(request, "accounts/people.html", context)


def person(request: Request, user_id: int) -> HttpResponse:
    user = _account(request, user_id)
    with account_locked(request, user):
        form = AccountForm(user, request.POST or None)
        if form.is_valid():
            with refusals_on(form), transaction.atomic():
                changes = form.changes
                change_email(request.user, user, changes.pop("email", user.email))
                change_account(request.user, user, **changes)
                messages.success(request, f"The account of {user} is saved.")
                return redirect("people")
    context = credentials_of(user) | {"form": form, "locked": protection.locked_names()}
    return render_with_secret(request, "accounts/person.html", context)


@require_POST
def reset_link(request: Request, user_id: int) -> HttpResponse:
    user = _account(request, user_id)
    link = request.build_absolute_uri(reset_links.make_reset_path(request.user, user))
    purpose = f"Send this link to {user}. It sets a new password once, within three days, and revokes their tokens."
    return with_secret(request, redirect("person", user.pk), link, purpose)


@require_POST
def remedy(request: Request, user_id: int, remedy: str) -> HttpResponse:
    user = _account(request, user_id)
    if remedy not in REMEDIES:
        raise InputError("Choose one of the listed actions.")
    apply, outcome = REMEDIES[remedy]
    apply(request.user, user)
    messages.success(request, f"{user} {outcome}.")
    return redirect("people")


@require_POST
def service_account(request: Request) -> HttpResponse:
    user = add_service_account(request.user, request.POST.get("name", "").strip(), UserRole.VIEWER)
    messages.success(request, f"{user} is created. Add it to a dataset's members, as a lead if it is to upload.")
    return redirect("person", user.pk)


@require_POST
def service_token(request: Request, user_id: int) -> HttpResponse:
    return issue_token(request, _account(request, user_id))


@require_POST
def policy(request: Request) -> HttpResponse:
    require_admin(request.user)
    form = PolicyForm(request.POST)
    required = cleaned(form)["requires_second_factor"]
    if form.edits:
        protection.require_second_factor(request.user, required=required)
    messages.success(request, "The sign-in policy is saved.")
    return redirect("people")


@require_POST
def withdraw(request: Request, invitation_id: int) -> HttpResponse:
    withdraw_invitation(request.user, invitation_id)
    return redirect("people")


def _account(request: Request, user_id: int) -> User:
    require_admin(request.user)
    return get_object_or_404(User, pk=user_id)


urlpatterns = [
    path("people/", people, name="people"),
    path("people/policy/", policy, name="sign-in-policy"),
    path("people/service-accounts/", service_account, name="service-account-new"),
    path("people/invitations/<int:invitation_id>/withdraw/", withdraw, name="invitation-withdraw"),
    path("people/<int:user_id>/", person, name="person"),
    path("people/<int:user_id>/reset-link/", reset_link, name="person-reset-link"),
    path("people/<int:user_id>/tokens/", service_token, name="person-token"),
    path("people/<int:user_id>/<slug:remedy>/", remedy, name="person-remedy"),
]
