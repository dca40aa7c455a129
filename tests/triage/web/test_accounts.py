import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from tests.support.factories import api_for
from triage.domain.accounts.users import add_user, first_admin_secret
from triage.models import ApiToken, User

PASSWORD = "correct horse battery"


@pytest.fixture(autouse=True)
def _quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def shown_secret(response):
    return re.search(r'id="secret"[^>]*>([^<]+)<', response.text)[1]


def join(link, name):
    return Client().post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def signs_in(name, password):
    return Client().post(reverse("login"), {"username": name, "password": password}).status_code == 302


def test_the_first_admin_link_works_once(db):
    outdated, link = (reverse("join", args=[first_admin_secret()]) for _ in range(2))
    assert [join(each, name).status_code for each, name in [(outdated, "a"), (link, "b"), (link, "c")]] == [
        404,
        302,
        404,
    ]
    assert [(user.username, user.role) for user in User.objects.all()] == [("b", "admin")]
    assert first_admin_secret() is None


def test_a_leads_invitation_gives_a_role_in_that_dataset_alone(client, dataset, lead):
    client.force_login(lead)
    join(shown_secret(client.post(reverse("members", args=[dataset.pk]), {"role": "lead"})), "new")
    membership = dataset.memberships.get(user__username="new")
    assert (membership.role, membership.user.role) == ("lead", "analyst")
    client.post(reverse("members", args=[dataset.pk]), {"role": "admin"})
    assert not dataset.invitations.exists()


def test_an_invitation_expires(client, admin, time_machine):
    client.force_login(admin)
    link = shown_secret(client.post(reverse("people"), {"role": "viewer"}))
    time_machine.move_to(timezone.now() + timedelta(days=8))
    assert join(link, "late").status_code == 404


def test_a_token_is_shown_once_stored_as_a_digest_and_can_be_revoked(client, analyst):
    client.force_login(analyst)
    secret = shown_secret(client.post(reverse("account"), {"name": "script"}))
    api = APIClient(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(list(ApiToken.objects.values())) + client.get(reverse("account")).text
    assert api.get("/api/v1/datasets/").status_code == 200
    client.post(reverse("token-revoke", args=[analyst.tokens.get().pk]))
    assert api.get("/api/v1/datasets/").status_code == 401


def test_a_deactivated_account_loses_its_tokens_and_its_password(client, admin):
    user = add_user("leaver", "analyst", PASSWORD)
    api = api_for(user)
    client.force_login(admin)
    client.post(reverse("person", args=[user.pk]), {"role": "analyst"})
    assert (api.get("/api/v1/datasets/").status_code, signs_in("leaver", PASSWORD)) == (401, False)


def test_an_admin_cannot_lock_themselves_out(client, admin):
    client.force_login(admin)
    client.post(reverse("person", args=[admin.pk]), {"role": "viewer"})
    admin.refresh_from_db()
    assert (admin.role, admin.is_active) == ("admin", True)


def test_a_password_can_be_changed(client, db):
    client.force_login(add_user("someone", "analyst", PASSWORD))
    new = "a quite new phrase"
    client.post(reverse("account"), {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert (signs_in("someone", PASSWORD), signs_in("someone", new)) == (False, True)


def test_an_admins_reset_link_sets_a_password_once(client, admin):
    user, visitor = add_user("forgetful", "analyst"), Client()
    client.force_login(admin)
    link = shown_secret(client.post(reverse("person-reset-link", args=[user.pk])))
    visitor.post(visitor.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert signs_in("forgetful", PASSWORD)
    assert "no longer works" in Client().get(link).text


def test_a_reset_link_is_mailed_only_where_mail_is_set_up(client, db, settings, mailoutbox):
    add_user("forgetful", "analyst", PASSWORD, "forgetful@example.org")
    assert "sends no mail" in client.post(reverse("password_reset"), {"email": "forgetful@example.org"}).text
    settings.EMAIL_HOST = "localhost"
    client.post(reverse("password_reset"), {"email": "forgetful@example.org"})
    assert ["/reset/" in mail.body for mail in mailoutbox] == [True]
