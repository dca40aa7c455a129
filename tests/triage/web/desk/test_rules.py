from datetime import timedelta

import pytest

from tests.support.factories import api_for
from tests.support.feeds import payments, review
from triage.domain.queues.rules import active_rules

LARGE = {"column": "amount", "operator": "is_above", "value": "100"}


@pytest.fixture
def rules(dataset):
    return f"/api/v1/datasets/{dataset.pk}/rules/"


def test_a_rule_is_previewed_on_history_and_saved_as_previewed(client, fed, lead, url, run_jobs):
    large = [alert for alert in review(lead, fed, limit=4) if alert.amount > 100]
    client.force_login(lead)
    address = url("rule-new") + "?kind=mute&0-column=amount&0-operator=is_above&0-value=100"

    preview = client.get(address).context["preview"]
    assert (preview.alerts, preview.confirmed) == (len(large), sum(alert.decision == "confirm" for alert in large))
    assert (preview.matching_rows, preview.rows) == ((payments().amount > 100).sum(), 300)
    assert preview.confirmed > 0
    assert not fed.rules.exists()

    client.post(address)
    client.post(address)
    run_jobs()
    (standing,) = client.get(url("rules")).context["standings"]
    assert standing.rule.until == fed.today + timedelta(days=30)
    assert standing.hidden_today == preview.matching_rows - preview.alerts
    assert [alert.amount <= 100 for alert in fed.alerts.waiting()] == [True] * 6
    assert fed.changes.filter(after="Mute: amount is above 100").count() == 1


def test_watched_rows_come_first_until_the_rule_is_removed(fed, lead, rules, run_jobs):
    api, watch = api_for(lead), {"column": "card", "operator": "is", "value": "card-07"}
    rule = api.post(rules, {"kind": "watchlist", "conditions": [watch]}).json()
    run_jobs()
    first = fed.alerts.exclude(slot="audit").order_by("position").first()
    assert (first.slot, first.cells["card"]) == ("watchlist", "card-07")

    assert api.delete(f"{rules}{rule['id']}/").status_code == 204
    run_jobs()
    assert not fed.alerts.filter(slot="watchlist").exists()
    assert [standing["why_inactive"] for standing in api.get(rules).json()] == ["Removed"]


def test_a_rule_lapses_after_its_last_day_or_when_its_column_goes(dataset, lead):
    dataset.columns = [{"name": "amount", "type": "number"}]
    fields = {"kind": "mute", "created_by": lead, "stored_conditions": [LARGE]}
    current = dataset.rules.create(until=dataset.today, **fields)
    dataset.rules.create(until=dataset.today - timedelta(days=1), **fields)
    assert active_rules(dataset) == [current]
    dataset.columns = [{"name": "amount", "type": "text"}]
    assert active_rules(dataset) == []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"conditions": []}, "at least one condition"),
        ({"conditions": [LARGE | {"column": "nope"}]}, 'no column "nope"'),
        ({"conditions": [LARGE | {"value": "lots"}]}, '"lots" is not a number'),
        ({"until": "2020-01-01"}, "last day has passed"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(dataset, lead, rules, change, cause):
    dataset.columns = [{"name": "amount", "type": "number"}]
    dataset.save()
    for address in (rules, f"{rules}preview/"):
        answer = api_for(lead).post(address, {"kind": "mute", "conditions": [LARGE]} | change)
        assert answer.status_code == 400
        assert cause in answer.json()["detail"]


def test_only_a_lead_changes_rules(client, analyst, rules, url):
    client.force_login(analyst)
    assert client.get(url("rules")).status_code == 200
    assert client.post(url("rule-new")).status_code == 403
    assert api_for(analyst).post(rules, {"kind": "mute", "conditions": [LARGE]}).status_code == 403
