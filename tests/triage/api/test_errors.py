import pytest
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError

from tests.support.factories import api_for

BODIES = {
    "20 MB": (b'{"name": "' + b"x" * 20_000_000 + b'"}', 413),
    "deep": (b"[" * 100_000 + b"]" * 100_000, 400),
    "deep in a field": (b'{"ranking": ' + b"[" * 500 + b"]" * 500 + b"}", 400),
    "surrogate": (rb'{"name": "a", "user": "\ud800", "role": "\ud800", "days_off": ["\ud800"]}', 400),
    "surrogate in a key": (rb'{"name": "a", "ranking": {"detectors": {"\ud800": {}}}}', 400),
    "NUL": (rb'{"name": "a\u0000", "user": "a\u0000", "role": "lead"}', 400),
    "missing field": (b"{}", 400),
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_bad_body_gets_json_with_a_detail(lead, dataset, kind):
    body, status = BODIES[kind]
    for path in ("/api/v1/datasets/", f"/api/v1/datasets/{dataset.pk}/members/"):
        answer = api_for(lead).post(path, body, content_type="application/json")
        assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


@pytest.mark.parametrize(
    ("path", "status"), [("/api/v1/nothing/", 404), ("/api/v2/", 404), ("/api/v1/datasets/1/members/a%00/", 400)]
)
def test_a_bad_address_gets_json_with_a_detail(lead, path, status):
    answer = api_for(lead).delete(path)
    assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


def test_the_schema_describes_errors_for_every_operation(client):
    schema = client.get("/api/v1/schema/?format=json").json()
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    assert len(operations) > 50
    assert all({"400", "401", "403", "404"} <= operation["responses"].keys() for operation in operations)
    assert schema["components"]["schemas"]["Error"]["required"] == ["detail"]


def test_health_is_answered_under_any_host_and_nothing_else_is(client, db):
    statuses = [client.get(path, headers={"Host": "192.0.2.7:8000"}).status_code for path in ("/healthz", "/login/")]
    assert statuses == [200, 400]


def test_a_signed_in_page_gives_503_when_the_database_is_away(client, lead, monkeypatch):
    def away(*_):
        raise OperationalError("connection refused")

    client.force_login(lead)
    client.raise_request_exception = False
    monkeypatch.setattr(SessionStore, "load", away)
    answer = client.get("/")
    assert (answer.status_code, "database is not answering" in answer.text) == (503, True)
