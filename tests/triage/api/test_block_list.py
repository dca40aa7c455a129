from collections import Counter
from dataclasses import replace

import pytest

from tests.support.factories import api_for, make_user
from tests.support.feeds import payments, review, upload
from triage.domain.desk.deciding.related import confirm_related
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim_next

CARD = "4111111111111111"


@pytest.fixture
def confirmed(lead, dataset, run_jobs):
    rows = payments()
    rows.loc[rows["amount"].idxmax(), "card"] = CARD
    upload(lead, dataset, rows, run_jobs)
    return [alert for alert in review(lead, dataset) if alert.decision == "confirm"]


def test_the_list_follows_verdicts_undos_and_outcomes(lead, analyst, dataset, confirmed):
    address, api = f"/api/v1/datasets/{dataset.pk}/blocklist", api_for(lead)

    def listed():
        results = api.get(f"{address}/?column=card&reveal=true").json()["results"]
        return {entity["value"]: entity["confirmed"] for entity in results}

    cards = [alert.cells["card"] for alert in confirmed]
    assert (listed(), CARD in cards) == (Counter(cards), True)
    assert CARD not in api.get(f"{address}/").text
    assert "reveal=true" in api.get(f"{address}.txt").json()["detail"]
    lines = api.get(f"{address}.txt?column=card&reveal=true", headers={"Accept": "text/plain"})
    assert lines.text.splitlines() == sorted(set(cards))
    assert api_for(analyst).get(f"{address}/").status_code == 403

    undo_verdict(lead, confirmed[0])
    dataset.outcomes.create(key=confirmed[1].key, incident=False)
    assert listed() == Counter(cards[2:])


def test_only_the_second_reviewer_misses_the_first_verdict_and_its_related_rows(ring, analyst, lead):
    ring.change(second_review_share=1)
    confirm_related(analyst, record_verdict(analyst, ring.alert(1), "confirm"), ring.keys(2, 3))
    assert claim_next(lead, ring.dataset).repeats

    people = (lead, make_user("lead", ring.dataset))
    lists = [ring.api(person, "get", "blocklist.txt", {"column": "user"}).text for person in people]
    assert lists == ["", "mallory\n"]


def test_without_an_actor_no_merchant_is_blocked_unasked(ring, lead):
    record_verdict(lead, ring.alert(1), "confirm")
    assert ring.api(lead, "get", "blocklist.txt").text == "mallory\n"

    ring.dataset.roles = replace(ring.dataset.roles, entities=("device", "shop"))
    ring.dataset.save()
    assert 'name the "column"' in ring.api(lead, "get", "blocklist.txt").json()["detail"]
    assert ring.api(lead, "get", "blocklist.txt", {"column": "shop"}).text == "north\n"
