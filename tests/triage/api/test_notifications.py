from rest_framework.test import APIClient

from tests.support.factories import api_for
from triage.domain.upkeep.accounts.tokens import create_token


def test_a_person_chooses_tests_and_removes_their_own_addresses(analyst, lead, dataset, receiver):
    api, own = api_for(analyst), f"/api/v1/datasets/{dataset.pk}/notifications/"
    usual = api.get(own).json()
    assert ("queue.ready" in usual["offered"], "summary.weekly" in usual["offered"]) == (True, False)
    assert usual["results"][0]["events"] == [event for event in usual["offered"] if event != "queue.ready"]
    assert api.post(own, {"events": ["summary.weekly"]}).status_code == 400

    api.post(own, {"events": ["queue.ready"]})
    for _ in range(2):
        added = api.post(own, {"events": ["alert.urgent"], "url": f"json://127.0.0.1:{receiver.port}/hush"})
    address = f"{own}{added.json()['id']}/"
    assert api.post(f"{address}test/").status_code == 204
    assert receiver.received[0].json["title"] == "A test from Triage"
    api.put(address, {"events": ["case.due"]})
    listed = api.get(own)
    chosen = [(each["service"], each["events"]) for each in listed.json()["results"]]
    assert chosen == [("Mail", ["queue.ready"]), ("JSON", ["case.due"])]
    assert "hush" not in added.text + listed.text

    assert api_for(lead).delete(address).status_code == 404
    assert [api.delete(address).status_code for _ in range(2)] == [204, 404]


def test_a_token_for_reviewing_cannot_add_an_address(analyst, dataset):
    api = APIClient(headers={"Authorization": f"Token {create_token(analyst, 'bot', scope='review')}"})
    own = f"/api/v1/datasets/{dataset.pk}/notifications/"
    assert (api.get(own).status_code, api.post(own, {"events": []}).status_code) == (200, 403)
