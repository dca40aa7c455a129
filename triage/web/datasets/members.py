"""A dataset's team: its members, their capacities, and invitations."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues.capacity import capacity_today, shares_today
from triage.domain.upkeep.accounts.invitations import pending_invitations, withdraw_invitation
from triage.domain.upkeep.accounts.members import remove_member, set_member
from triage.models import Dataset, MemberRole, Membership, User
from triage.web.access import Request, dataset_action, dataset_view, under_lock
from triage.web.accounts.people import send_invitation
from triage.web.accounts.shown_once import render_with_secret
from triage.web.datasets.fields import RotaForm
from triage.web.forms import refusals_on


class NewMemberForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.none(), label="Person")
    role = forms.ChoiceField(choices=MemberRole.choices, initial=MemberRole.ANALYST)

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data)
        others = User.objects.filter(is_active=True).exclude(memberships__dataset=dataset)
        self.fields["user"] = forms.ModelChoiceField(others.order_by("username"), label="Person", empty_label="Choose…")


class MemberForm(RotaForm):
    class Meta:
        model = Membership
        fields = ["role", "may_reveal", "capacity", "weekday_capacity", "days_off"]
        help_texts = {"capacity": "Counts when the dataset's settings add up the members' own capacities."}


@dataset_view(Permission.MANAGE)
def members(request: Request, dataset: Dataset) -> HttpResponse:
    form = NewMemberForm(request.POST if "user" in request.POST else None, dataset)
    if form.is_valid():
        set_member(request.user, dataset, form.cleaned_data["user"], role=form.cleaned_data["role"])
        return redirect("members", dataset.pk)
    if request.method == "POST" and not form.is_bound:
        return send_invitation(request, dataset)
    shares, memberships = shares_today(dataset), dataset.memberships.select_related("user").order_by("user__username")
    context = {
        "members": [(membership, shares.get(membership.user_id)) for membership in memberships],
        "capacity_today": capacity_today(dataset),
        "form": form,
        "roles": MemberRole.choices,
        "invitations": pending_invitations(dataset),
    }
    return render_with_secret(request, "datasets/members.html", context)


@dataset_view(Permission.MANAGE)
@under_lock
def member(request: Request, dataset: Dataset, user_id: int) -> HttpResponse:
    membership = get_object_or_404(dataset.memberships, user=user_id)
    form = MemberForm(request.POST or None, record=membership)
    if "remove" in request.POST:
        remove_member(request.user, dataset, membership.user)
        messages.success(request, f"{membership.user} is no longer a member.")
        return _back_from(request, membership)
    if form.is_valid():
        with refusals_on(form):
            set_member(request.user, dataset, membership.user, **form.changes)
            messages.success(request, f"The membership of {membership.user} is saved.")
            return _back_from(request, membership)
    return render(request, "datasets/member.html", {"form": form, "member": membership.user})


def _back_from(request: Request, membership: Membership) -> HttpResponse:
    # Someone who has just given up the lead can no longer open the members page.
    return redirect("home") if membership.user == request.user else redirect("members", membership.dataset_id)


@dataset_action(Permission.MANAGE)
def withdraw(request: Request, dataset: Dataset, invitation_id: int) -> HttpResponse:
    withdraw_invitation(request.user, invitation_id, dataset)
    return redirect("members", dataset.pk)


urlpatterns = [
    path("datasets/<int:dataset_id>/members/", members, name="members"),
    path("datasets/<int:dataset_id>/members/<int:user_id>/", member, name="member"),
    path(
        "datasets/<int:dataset_id>/members/invitations/<int:invitation_id>/withdraw/", withdraw, name="member-withdraw"
    ),
]
