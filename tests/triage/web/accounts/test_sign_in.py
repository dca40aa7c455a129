import re
from datetime import timedelta
from importlib import import_module
from ipaddress import ip_network

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import (
    PASSWORD,
    client_of,
    code_for,
    is_signed_in,
    set_up_second_factor,
    sets_password,
    signs_in,
    try_password,
)
from triage.cli.main import main
from triage.domain.upkeep.accounts.reset_links import make_reset_path
from triage.domain.upkeep.accounts.users import add_user
from triage.infrastructure.sealing import unseal
from triage.models import AuditEvent, User


@pytest.fixture
def ada():
    return add_user("ada", "analyst", PASSWORD)


@pytest.fixture
def signed_in(ada):
    try_password("ada", client=(client := Client()))
    return client


def guess(name, **request):
    return [try_password(name, "a wrong one", **request) for _ in range(5)][-1]


def passes_with(code):
    try_password("ada", client=(client := Client()))
    assert not is_signed_in(client)
    client.post(reverse("mfa_authenticate"), {"code": code})
    return is_signed_in(client)


def test_guessing_locks_that_name_in_any_case_and_no_other_until_an_admin_unlocks_it(ada, admin):
    add_user("colleague", "analyst", PASSWORD)
    refusal = guess("ADA")
    assert (refusal.status_code, "An admin can lift that" in refusal.text) == (429, True)
    assert (signs_in("ada"), signs_in("colleague")) == (False, True)
    unlock, client = reverse("person-remedy", args=[ada.pk, "unlock"]), client_of(admin)
    assert unlock in client.get(reverse("people")).text
    client.post(unlock)
    assert signs_in("ada")


def test_the_unlock_command_lifts_a_lock_out_and_prints_a_reset_link(ada):
    guess("ada")
    link = CliRunner().invoke(main, ["unlock", "ada", "--reset-link"]).stdout.splitlines()[-1]
    assert signs_in("ada")
    assert sets_password(link, "a quite new phrase")


def test_behind_a_trusted_proxy_a_guesser_locks_out_only_themselves(ada, settings):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    guess("ada", headers={"X-Forwarded-For": "192.0.2.1"})
    assert not signs_in("ada", headers={"X-Forwarded-For": "192.0.2.9, 192.0.2.1"})
    assert signs_in("ada", headers={"X-Forwarded-For": "192.0.2.2"})


def test_a_forwarded_address_from_anyone_else_is_ignored(ada):
    guess("ada", headers={"X-Forwarded-For": "192.0.2.1"})
    assert not signs_in("ada", headers={"X-Forwarded-For": "192.0.2.2"})


def test_adduser_refuses_the_name_as_the_password():
    result = CliRunner().invoke(main, ["adduser", "margaret.hamilton"], input="margaret.hamilton\n" * 2)
    assert ("too similar" in result.stderr, User.objects.exists()) == (True, False)


def test_a_password_and_an_address_can_be_changed(signed_in):
    new = "a quite new phrase"
    signed_in.post(reverse("account_change_password"), {"oldpassword": PASSWORD, "password1": new, "password2": new})
    assert (signs_in("ada"), signs_in("ada", new), is_signed_in(signed_in)) == (False, True, True)
    assert "ada@example.org" in signed_in.post(reverse("account-email"), {"email": "ada@example.org"}, follow=True).text


def test_a_session_left_open_must_give_the_password_to_change_the_address(ada, signed_in, time_machine):
    time_machine.move_to(timezone.now() + timedelta(minutes=10))
    confirm = signed_in.post(reverse("account-email"), {"email": "new@example.org"}).url
    assert User.objects.get().email == ""
    signed_in.post(confirm, {"password": PASSWORD})
    assert User.objects.get().email == "new@example.org"


def test_a_session_lasts_while_it_is_used_but_not_when_idle_or_past_its_limit(ada, settings, time_machine):
    settings.SESSION_COOKIE_AGE, settings.LONGEST_SESSION = 30 * 60, timedelta(hours=1)
    busy, polling, seen = Client(), Client(), []
    for client in (busy, polling):
        try_password("ada", client=client, follow=True)
    for _ in range(3):
        time_machine.move_to(timezone.now() + timedelta(minutes=25))
        polled = polling.get(reverse("account"), headers={"HX-Request": "true"})
        seen.append((is_signed_in(busy), polled.status_code == 200))
    assert seen == [(True, True), (True, False), (False, False)]


def test_sessions_are_listed_and_ended_by_their_owner_alone(ada, signed_in, analyst):
    try_password("ada", client=(elsewhere := Client()))
    [end] = re.findall(r"/account/sessions/\d+/end/", signed_in.get(reverse("account")).text)
    assert client_of(analyst).post(end).status_code == 404
    signed_in.post(end)
    assert (is_signed_in(signed_in), is_signed_in(elsewhere)) == (True, False)


def test_a_second_factor_takes_each_code_and_recovery_code_once(signed_in):
    secret, recovery = set_up_second_factor(signed_in)
    code = code_for(secret, steps_ahead=1)
    tries = ["12345", code, code, recovery[0], recovery[0]]
    assert [passes_with(each) for each in tries] == [False, True, False, True, False]


def test_a_second_factor_is_stored_encrypted_and_one_from_before_is_migrated(ada, signed_in):
    secret, codes = set_up_second_factor(signed_in)
    assert secret not in str(list(ada.authenticator_set.values()))

    for authenticator in ada.authenticator_set.all():
        for name in authenticator.data.keys() & {"secret", "seed"}:
            authenticator.data[name] = unseal(authenticator.data[name])
        authenticator.save()
    (migration,) = [
        name for _, name in MigrationLoader(None).disk_migrations if name.endswith("_sealed_second_factors")
    ]
    import_module(f"triage.migrations.{migration}").seal_second_factors(apps, None)
    assert secret not in str(list(ada.authenticator_set.values()))
    assert passes_with(code_for(secret, 1))
    assert passes_with(codes[0])


def test_a_second_factor_under_another_secret_key_says_so(signed_in, settings, client):
    secret, _ = set_up_second_factor(signed_in)
    settings.SECRET_KEY = "another" * 10
    try_password("ada", client=client)
    answer = client.post(reverse("mfa_authenticate"), {"code": code_for(secret, 1)}, follow=True)
    assert "stored under another secret key" in answer.text
    assert not is_signed_in(client)


def test_a_reset_link_does_not_get_past_the_second_factor(ada, signed_in, admin):
    set_up_second_factor(signed_in)
    visitor, new = Client(), "a quite new phrase"
    answer = visitor.post(visitor.get(make_reset_path(admin, ada)).url, {"password1": new, "password2": new})
    assert (answer.url, is_signed_in(visitor)) == (reverse("mfa_authenticate"), False)


def test_a_required_second_factor_comes_before_any_page_and_cannot_be_dropped(signed_in, admin):
    client_of(admin).post(reverse("sign-in-policy"), {"requires_second_factor": "on"})
    assert signed_in.get(reverse("home")).url == reverse("mfa_activate_totp")
    set_up_second_factor(signed_in)
    assert "cannot deactivate" in signed_in.post(reverse("mfa_deactivate_totp")).text
    assert signed_in.get(reverse("home")).status_code == 200


def test_an_admin_can_remove_a_lost_second_factor(ada, signed_in, admin):
    set_up_second_factor(signed_in)
    client_of(admin).post(reverse("person-remedy", args=[ada.pk, "remove-second-factor"]))
    assert (is_signed_in(signed_in), signs_in("ada")) == (False, True)


def test_the_audit_log_has_sign_ins_and_failures_but_no_unknown_name(ada, admin):
    try_password(PASSWORD.replace(" ", "-"), "oops")
    try_password("ada", "a wrong one")
    try_password("ada")
    assert list(AuditEvent.objects.filter(action__startswith="sign").order_by("pk").values_list("action", "actor")) == [
        ("sign_in_failed", ""),
        ("sign_in_failed", "ada"),
        ("sign_in", "ada"),
    ]
    client = client_of(admin)
    export = client.get(reverse("audit-export", args=["csv"]), {"q": "ada 127.0.0.1", "action": "sign_in_failed"})
    assert [b"Wrong password" in line for line in export.getvalue().splitlines()] == [False, True]
    assert "horse" not in client.get(reverse("audit")).text


def test_the_audit_log_cannot_be_changed(ada):
    event, events = AuditEvent.objects.get(), AuditEvent.objects.all()
    for change in (event.delete, events.delete, lambda: events.update(detail="")):
        with pytest.raises(TypeError, match="only ever added to"):
            change()
