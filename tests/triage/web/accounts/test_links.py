import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import PASSWORD, client_of, is_signed_in, join, secret_from, sets_password, signs_in
from tests.support.factories import api_for, make_user
from triage.domain.upkeep.accounts.invitations import first_admin_secret
from triage.domain.upkeep.accounts.members import remove_member, set_member
from triage.domain.upkeep.accounts.users import add_user, change_account
from triage.models import Invitation, User


def reset_link(admin, user):
    return secret_from(client_of(admin), reverse("person-reset-link", args=[user.pk]))


def invitation(lead, dataset, role="lead"):
    return secret_from(client_of(lead), reverse("members", args=[dataset.pk]), {"role": role})


def test_the_first_admin_link_works_once():
    outdated, link = (reverse("join", args=[first_admin_secret()]) for _ in range(2))
    tries = [(outdated, "a"), (link, "b"), (link, "c")]
    assert [join(each, name).status_code for each, name in tries] == [404, 302, 404]
    assert [(user.username, user.role) for user in User.objects.all()] == [("b", "admin")]
    assert first_admin_secret() is None


def test_a_leads_invitation_gives_a_role_in_that_dataset_alone(dataset, lead):
    join(invitation(lead, dataset), "new")
    membership = dataset.memberships.get(user__username="new")
    assert (membership.role, membership.user.role) == ("lead", "analyst")
    client_of(lead).post(reverse("members", args=[dataset.pk]), {"role": "admin"})
    assert not dataset.invitations.exists()


def test_an_invitation_expires(admin, time_machine):
    link = secret_from(client_of(admin), reverse("people"), {"role": "viewer"})
    time_machine.move_to(timezone.now() + timedelta(days=8))
    assert join(link, "late").status_code == 404


def test_a_double_click_creates_one_account_and_signs_its_owner_in(dataset, lead):
    link, second_click, stranger = invitation(lead, dataset), Client(), Client()
    join(link, "new")
    assert join(link, "new", second_click).status_code == 302
    stranger.post(link, {"username": "new", "password1": "a guess", "password2": "a guess"})
    assert (is_signed_in(second_click), is_signed_in(stranger)) == (True, False)


def test_reloading_makes_no_second_invitation_and_shows_the_first_no_more(admin):
    client = client_of(admin)
    link = secret_from(client, reverse("people"), {"role": "viewer"})
    assert link not in client.get(reverse("people")).text
    assert Invitation.objects.count() == 1


@pytest.mark.parametrize(
    "leave",
    [
        lambda admin, dataset, lead: remove_member(admin, dataset, lead),
        lambda admin, dataset, lead: set_member(admin, dataset, lead, role="analyst"),
        lambda admin, dataset, lead: change_account(admin, lead, role="analyst", is_active=True),
        lambda admin, dataset, lead: change_account(admin, lead, role="lead", is_active=False),
    ],
    ids=["removed", "demoted in the dataset", "demoted on People", "deactivated"],
)
def test_an_invitation_ends_with_its_makers_role_and_does_not_come_back(admin, dataset, lead, leave):
    link = invitation(lead, dataset)
    leave(admin, dataset, lead)
    change_account(admin, lead, role="lead", is_active=True)
    set_member(admin, dataset, lead, role="lead")
    assert join(link, "new").status_code == 404


def test_saving_an_unchanged_row_cancels_nothing(admin, dataset, lead):
    link, api = invitation(lead, dataset), api_for(lead)
    client_of(admin).post(reverse("person", args=[lead.pk]), {"role": "lead", "is_active": "on"})
    assert (join(link, "new").status_code, api.get("/api/v1/datasets/").status_code) == (302, 200)


def test_a_reset_link_works_once_and_ends_sessions_and_tokens(admin):
    user = add_user("forgetful", "analyst", "the old password")
    session, api, link = client_of(user), api_for(user), reset_link(admin, user)
    assert [sets_password(link), sets_password(link, "yet another phrase")] == [True, False]
    assert (signs_in("forgetful"), is_signed_in(session)) == (True, False)
    assert api.get("/api/v1/datasets/").status_code == 401


def test_a_new_reset_link_replaces_the_old_and_can_be_withdrawn(admin, analyst):
    old, new, client = reset_link(admin, analyst), reset_link(admin, analyst), client_of(admin)
    assert (sets_password(old), Client().get(new).status_code) == (False, 302)
    withdraw = reverse("person-remedy", args=[analyst.pk, "withdraw-reset-link"])
    assert withdraw in client.get(reverse("people")).text
    client.post(withdraw)
    assert not sets_password(new)


@pytest.mark.parametrize("who", ["maker", "owner"])
def test_a_reset_link_ends_when_either_person_is_deactivated(admin, who):
    people = {"maker": make_user("admin"), "owner": make_user("admin")}
    link = reset_link(people["maker"], people["owner"])
    change_account(admin, people[who], role="admin", is_active=False)
    assert not sets_password(link)


def test_a_reset_link_is_mailed_if_mail_is_set_up_even_to_an_account_without_a_password(client, settings, mailoutbox):
    add_user("robot", "analyst", None, "Robot@example.org")
    forgot = reverse("account_reset_password")
    assert "sends no mail" in client.post(forgot, {"email": "robot@example.org"}).text
    settings.EMAIL_HOST = "localhost"
    answers = [client.post(forgot, {"email": email}).url for email in ("nobody@example.org", "robot@example.org")]
    [mail] = mailoutbox
    assert answers[0] == answers[1]
    assert sets_password(re.search(r"http\S+", mail.body)[0])
    assert signs_in("robot", PASSWORD)
