"""Against a real OpenID Connect provider on loopback."""

from datetime import timedelta
from importlib import import_module

import httpx
import pytest
from django.apps import apps
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.accounts import PASSWORD, code_for, is_signed_in, set_up_second_factor, signs_in, try_password
from tests.support.factories import api_for
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider
from tests.support.programs import free_port
from triage.domain.outgoing.events import record_event
from triage.domain.upkeep.accounts.protection import require_second_factor
from triage.domain.upkeep.accounts.reset_links import may_have_password
from triage.domain.upkeep.accounts.users import add_user, change_account
from triage.domain.upkeep.schedule import tick
from triage.infrastructure import environment
from triage.models import Delivery, EventType, User

START = "/oidc/sso/login/"


@pytest.fixture(scope="module")
def provider():
    with identity_provider() as provider:
        yield provider


@pytest.fixture
def configure(provider, settings, monkeypatch):
    def configure(**more):
        usual = {"URL": provider.url, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
        usual["ROLES"] = "it=admin; fraud=analyst"
        for name, value in (usual | more).items():
            monkeypatch.setenv(f"TRIAGE_OIDC_{name}", value)
        for name, value in environment.single_sign_on().items():
            setattr(settings, name, value)

    monkeypatch.setenv("NO_PROXY", "localhost,127.0.0.1")
    configure()
    return configure


@pytest.fixture
def arrive(provider, configure):
    def arrive(client=None, start=START, **claims):
        client = client or Client()
        provider.claims = {"preferred_username": "ada"} | claims
        client.get(httpx.get(client.get(start).url).headers["Location"])
        return client

    return arrive


def test_groups_set_the_role_at_each_sign_in(arrive):
    first = arrive(groups=["fraud", "it"], email="ada@example.org", email_verified=True)
    assert is_signed_in(first)
    assert User.objects.values_list("role", "email").get() == ("admin", "ada@example.org")
    second = arrive(groups=["fraud"])
    assert (is_signed_in(first), is_signed_in(second), User.objects.get().role) == (False, True, "analyst")
    assert not may_have_password(User.objects.get())


def test_someone_in_no_mapped_group_gets_no_account_and_loses_what_they_had(arrive):
    assert (is_signed_in(arrive(groups=["sales"])), User.objects.exists()) == (False, False)
    session = arrive(groups=["fraud"])
    api = api_for(User.objects.get())
    assert (is_signed_in(arrive(groups=[])), is_signed_in(session)) == (False, False)
    assert api.get("/api/v1/datasets/").status_code == 401


@pytest.mark.parametrize("roles", ["fraud=lead", "fraud=lead; *=viewer"])
def test_groups_that_are_too_many_to_list_refuse_the_sign_in_and_take_nothing_away(
    arrive, configure, provider, monkeypatch, roles
):
    configure(ROLES=roles)
    session, api = arrive(groups=["fraud"]), api_for(User.objects.get())
    monkeypatch.setattr(provider, "id_token_faults", {"_claim_names": {"groups": "src1"}})
    assert "too many groups" in arrive().get(reverse("account_login")).text
    assert (is_signed_in(session), User.objects.get().role) == (True, "lead")
    assert api.get("/api/v1/datasets/").status_code == 200


def test_an_account_gets_its_address_unless_the_provider_doubts_it(arrive):
    arrive(groups=["fraud"], email="ada@example.org", email_verified=False)
    assert User.objects.get().email == ""
    arrive(groups=["fraud"], email="ada@example.org")
    assert User.objects.get().email == "ada@example.org"


@pytest.mark.parametrize("is_verified", [False, True])
def test_a_matching_name_or_address_takes_over_no_account(arrive, is_verified):
    add_user("ada", "admin", PASSWORD, "ada@example.org")
    client = arrive(groups=["fraud"], email="ada@example.org", email_verified=is_verified)
    assert client.get(reverse("account")).context["user"].username == "ada-2"
    assert (User.objects.get(username="ada").role, signs_in("ada")) == ("admin", True)


def test_the_same_id_from_another_provider_takes_over_no_account(arrive, configure, provider):
    arrive(groups=["fraud"])
    configure(URL=provider.url.replace("127.0.0.1", "localhost"))
    assert not is_signed_in(arrive(groups=["fraud"]))


def test_a_person_who_is_signed_in_connects_their_own_account(arrive):
    add_user("grace", "analyst", PASSWORD)
    try_password("grace", client=(client := Client()))
    arrive(client, f"{START}?process=connect", groups=["fraud"])
    assert arrive(groups=["fraud"]).get(reverse("account")).context["user"].username == "grace"


@pytest.mark.parametrize("fault", [{"aud": "another program"}, {"exp": 1}, {"iss": "https://elsewhere.example"}])
def test_an_id_token_that_is_not_for_triage_now_lets_nobody_in(arrive, provider, monkeypatch, fault):
    monkeypatch.setattr(provider, "id_token_faults", fault)
    assert not is_signed_in(arrive(groups=["it"]))


def test_the_provider_can_end_a_persons_sessions(arrive, provider, client):
    session, event = arrive(groups=["fraud"]), {"http://schemas.openid.net/event/backchannel-logout": {}}
    assert is_signed_in(session)
    client.post("/oidc/sso/logout/", {"logout_token": provider.signed(provider.url, jti="1", events=event)})
    assert not is_signed_in(session)


def test_a_required_second_factor_is_set_up_and_asked_for_after_the_provider_too(arrive, admin):
    require_second_factor(admin, required=True)
    client = arrive(groups=["fraud"])
    assert not is_signed_in(client)
    secret, _ = set_up_second_factor(client)
    again = arrive(groups=["fraud"])
    assert not is_signed_in(again)
    assert "recovery code" in again.get(reverse("mfa_authenticate")).text
    again.post(reverse("mfa_authenticate"), {"code": code_for(secret, steps_ahead=1)})
    assert is_signed_in(again)


def test_a_deactivated_account_stays_out(arrive, admin):
    arrive(groups=["fraud"])
    change_account(admin, User.objects.get(username="ada"), role="analyst", is_active=False)
    assert not is_signed_in(arrive(groups=["fraud"]))


def test_allowing_nothing_else_refuses_passwords_and_leaves_tokens(arrive, configure, client):
    api = api_for(add_user("grace", "admin", PASSWORD))
    configure(ONLY="true")
    assert (signs_in("grace"), is_signed_in(arrive(groups=["it"]))) == (False, True)
    assert 'type="password"' not in client.get(reverse("account_login")).text
    assert api.get("/api/v1/datasets/").status_code == 200


def test_a_provider_that_is_away_or_an_answer_that_nobody_asked_for_gets_a_message(configure, client):
    assert "did not succeed" in client.get("/oidc/sso/callback/?code=x&state=y", follow=True).text
    configure(URL=f"http://127.0.0.1:{free_port()}")
    assert "did not succeed" in client.get(START, follow=True).text


def test_tokens_and_notifications_lapse_after_a_warning_until_the_next_sign_in(arrive, dataset, settings, time_machine):
    settings.EMAIL_HOST = "mail.invalid"  # No courier runs.
    arrive(groups=["fraud"], email="ada@example.org", email_verified=True)
    ada = User.objects.get()
    dataset.memberships.create(user=ada, role="analyst")
    api, start = api_for(ada), timezone.now()

    def after(days):
        time_machine.move_to(start + timedelta(days=days))
        tick()
        Delivery.objects.exclude(event__type="access.lapsing").delete()
        record_event(dataset, EventType.ALERT_URGENT, {}, link="/")
        return api.get("/api/v1/datasets/").status_code, sorted(Delivery.objects.values_list("event__type", flat=True))

    assert after(22) == (200, ["alert.urgent"])
    assert after(24) == after(29) == (200, ["access.lapsing", "alert.urgent"])
    assert after(31) == (401, ["access.lapsing"])
    arrive(groups=["fraud"])
    assert after(31) == (200, ["access.lapsing", "alert.urgent"])


def test_the_upgrade_leaves_everyone_a_week_of_warning(db, settings, time_machine):
    def lapses_in():
        import_module("triage.migrations.0034_sealed_second_factors").set_lapses(apps, None)
        return {user.username: user.lapses_at and (user.lapses_at - now).days for user in User.objects.all()}

    time_machine.move_to(timezone.now(), tick=False)
    now = timezone.now()
    User.objects.create(username="local", last_login=now - timedelta(days=90))
    for name, days_away in (("recent", 5), ("away", 90), ("never", None)):
        user = User.objects.create(username=name, last_login=days_away and now - timedelta(days=days_away))
        user.socialaccount_set.create(provider="sso", uid=name)

    settings.OIDC_ROLES = {}
    assert set(lapses_in().values()) == {None}
    settings.OIDC_ROLES = {"fraud": "analyst"}
    assert lapses_in() == {"local": None, "recent": 25, "away": 7, "never": 30}
