from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from tests.support.accounts import client_of, secret_from
from tests.support.factories import make_alert, make_user
from triage.domain.upkeep.accounts.members import set_member
from triage.domain.upkeep.accounts.tokens import create_token
from triage.domain.upkeep.accounts.users import change_account
from triage.models import ApiToken, Dataset, User


def api_with(secret):
    return APIClient(headers={"Authorization": f"Token {secret}"})


def upload(api, dataset):
    file = ContentFile(b"amount\n1\n", name="rows.csv")
    return api.post(f"/api/v1/datasets/{dataset.pk}/uploads/", {"file": file}, format="multipart")


def test_a_token_is_shown_once_records_its_use_and_expires(analyst, time_machine):
    client = client_of(analyst)
    secret = secret_from(client, reverse("token-new"), {"name": "script", "scope": "all", "days": 30})
    assert secret not in str(list(ApiToken.objects.values())) + client.get(reverse("account")).text
    assert ApiToken.objects.get().last_used_at is None
    assert api_with(secret).get("/api/v1/datasets/").status_code == 200
    assert ApiToken.objects.get().last_used_at is not None
    time_machine.move_to(timezone.now() + timedelta(days=31))
    refusal = api_with(secret).get("/api/v1/datasets/")
    assert (refusal.status_code, "expired" in refusal.json()["detail"]) == (401, True)


def test_an_admin_sees_and_revokes_a_token_but_cannot_make_one_in_a_persons_name(admin, analyst):
    api, client = api_with(create_token(analyst, "nightly")), client_of(admin)
    assert "nightly" in client.get(reverse("person", args=[analyst.pk])).text
    client.post(reverse("token-revoke", args=[analyst.tokens.get().pk]))
    assert api.get("/api/v1/datasets/").status_code == 401
    assert client.post(reverse("person-token", args=[analyst.pk]), {"name": "x", "scope": "all"}).status_code == 403


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [
        ("read", {"read"}),
        ("upload", {"upload"}),
        ("review", {"read", "review"}),
        ("all", {"read", "upload", "review", "manage", "create"}),
    ],
)
def test_a_scope_holds_even_an_admin(admin, dataset, queue, scope, allowed):
    api, alert = api_with(create_token(admin, "script", scope=scope)), make_alert(queue)
    answers = {
        "read": api.get(f"/api/v1/alerts/{alert.pk}/"),
        "review": api.post(f"/api/v1/alerts/{alert.pk}/verdict/", {"verdict": "confirm"}),
        "upload": upload(api, dataset),
        "manage": api.patch(f"/api/v1/datasets/{dataset.pk}/", {"capacity": 5}),
        "create": api.post("/api/v1/datasets/", {"name": "More"}),
    }
    assert {deed: 403 if deed not in allowed else True for deed in answers} == {
        deed: answer.status_code < 300 or answer.status_code for deed, answer in answers.items()
    }


def test_a_token_for_one_dataset_reaches_nothing_else(admin, dataset, queue):
    own, alert = Dataset.objects.create(name="Own"), make_alert(queue)
    api = api_with(create_token(admin, "script", dataset=own))
    assert [each["name"] for each in api.get("/api/v1/datasets/").json()] == ["Own"]
    assert (upload(api, dataset).status_code, api.get(f"/api/v1/alerts/{alert.pk}/").status_code) == (404, 404)
    assert api.post("/api/v1/datasets/", {"name": "More"}).status_code == api.get("/api/v1/audit/").status_code == 403


def test_a_service_accounts_feed_outlives_its_author(admin, dataset):
    author = make_user("admin")
    client = client_of(author)
    client.post(reverse("service-account-new"), {"name": "feed"})
    feed = User.objects.get(username="feed")
    set_member(author, dataset, feed, role="lead")
    form = {"name": "nightly", "scope": "upload", "dataset": dataset.pk}
    api = api_with(secret_from(client, reverse("person-token", args=[feed.pk]), form))
    assert "does not sign in" in client.post(reverse("person-reset-link", args=[feed.pk]), follow=True).text
    change_account(admin, author, role="admin", is_active=False)
    sent = upload(api, dataset)
    assert api.get(f"/api/v1/uploads/{sent.json()['id']}/").json()["status"] == "queued"
