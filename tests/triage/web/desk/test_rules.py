from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.factories import api_for
from tests.support.feeds import payments, review
from tests.support.pages import form_with
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.ranking.queues.rules import active_rules
from triage.domain.store.privacy.shown import Shown

LARGE = {"column": "amount", "operator": "is_above", "value": "100"}
MUTE_FORM = {"kind": "mute", "0-column": "amount", "0-operator": "is_above", "0-value": "100"}


@pytest.fixture
def rules(dataset):
    return f"/api/v1/datasets/{dataset.pk}/rules/"


def saved(client, address, form):
    """Preview the form, then save it."""
    previewed = client.post(address, form).context["previewed"]
    return client.post(address, form | {"previewed": previewed, "save": ""})


def test_a_rule_is_previewed_on_history_and_saved_as_previewed(client, fed, lead, url, run_jobs):
    large = [alert for alert in review(lead, fed, limit=4) if alert.amount > 100]
    client.force_login(lead)

    preview = client.get(url("rule-new"), MUTE_FORM).context["preview"]
    assert (preview.alerts, preview.confirmed) == (len(large), sum(alert.decision == "confirm" for alert in large))
    assert (preview.matching_rows, preview.rows) == ((payments().amount > 100).sum(), 300)
    assert preview.incidents == preview.confirmed > 0
    assert not fed.rules.exists()

    saved(client, url("rule-new"), MUTE_FORM)
    saved(client, url("rule-new"), MUTE_FORM)
    run_jobs()
    (standing,) = client.get(url("rules")).context["lines"]
    assert len(pd.date_range(fed.today, standing.rule.until)) == 30
    assert standing.hidden_today == preview.matching_rows - preview.alerts
    assert [alert.amount <= 100 for alert in fed.alerts.waiting()] == [True] * 6
    assert [Shown(change).after for change in fed.changes.all()].count("Mute: amount is above 100") == 1
    assert client.get(url("rule", standing.rule.pk)).context["preview"] == replace(preview, waiting=0)


def test_a_change_after_the_preview_is_previewed_and_never_dropped(client, fed, lead, url):
    client.force_login(lead)
    save = {"previewed": client.post(url("rule-new"), MUTE_FORM).context["previewed"], "save": ""}

    again = client.post(url("rule-new"), MUTE_FORM | save | {"0-value": "200"})
    assert "amount is above 200" in again.text
    assert not fed.rules.exists()

    client.post(url("rule-new"), MUTE_FORM | save | {"note": "Typed last"})
    assert fed.rules.get().note == "Typed last"


def test_a_condition_without_a_column_is_refused(client, fed, lead, url):
    client.force_login(lead)
    page = client.post(url("rule-new"), MUTE_FORM | {"1-column": "", "1-operator": "is", "1-value": "DE"})
    assert "has no column" in page.text
    assert "preview" in client.post(url("rule-new"), MUTE_FORM | {"1-column": "", "1-operator": "is"}).context


def test_a_preview_leaves_out_what_a_watchlist_keeps(fed, lead, rules):
    review(lead, fed, limit=4)
    api = api_for(lead)
    api.post(rules, {"kind": "watchlist", "conditions": [LARGE]})
    preview = api.post(f"{rules}preview/", {"kind": "mute", "conditions": [LARGE]}).json()
    assert preview["watched_rows"] == preview["matching_rows"] > 0
    assert (preview["alerts"], preview["incidents"], preview["precision"]) == (0, 0, None)


def test_an_edit_keeps_the_rules_id_and_is_refused_from_a_stale_page(client, fed, lead, rules, url):
    api = api_for(lead)
    rule = api.post(rules, {"kind": "mute", "conditions": [LARGE]}).json()
    yesterday = fed.queues.create(date=fed.today - timedelta(days=1), capacity=1, hidden={rule["id"]: 7})
    edit = {"conditions": [LARGE | {"value": "200"}], "version": 1}
    assert [api.patch(f"{rules}{rule['id']}/", edit).json()["version"] for _ in range(2)] == [2, 2]
    assert api.patch(f"{rules}{rule['id']}/", {"note": "Late", "version": 1}).status_code == 409
    assert api.patch(f"{rules}{rule['id']}/", {"conditions": [{"value": "1"}]}).status_code == 400

    client.force_login(lead)
    assert "amount is above 200" in client.get(url("rule-edit", rule["id"])).text
    yesterday.refresh_from_db()
    ((former, rows),) = yesterday.hidden.items()
    assert (Shown(fed.rules.get(pk=former)).title, rows) == ("Mute: amount is above 100", 7)


def test_the_waiting_alerts_that_a_preview_counts_are_never_served_once_it_is_saved(fed, lead, rules):
    api, waiting = api_for(lead), fed.alerts.waiting().order_by("position")
    card = waiting[0].cells["card"]
    mute = {"kind": "mute", "conditions": [{"column": "card", "operator": "is", "value": card}]}
    assert api.post(f"{rules}preview/", mute).json()["waiting"] == sum(each.cells["card"] == card for each in waiting)
    api.post(rules, mute)
    assert claim_next(lead, fed).cells["card"] != card


def test_a_preview_counts_every_row_of_a_confirmed_group(ring, lead):
    alert = ring.alert(1)
    ring.dataset.alerts.update(covers=ring.keys(2, 3))
    record_verdict(lead, alert, "confirm")
    mute = {"kind": "mute", "conditions": [{"column": "city", "operator": "is", "value": "Oslo"}]}
    preview = ring.api(lead, "post", "rules/preview/", mute).json()
    assert (preview["incidents"], preview["all_incidents"]) == (2, 3)


def test_a_mute_that_becomes_a_watchlist_loses_its_last_day(client, fed, lead, rules, url):
    api = api_for(lead)
    mutes = [api.post(rules, {"kind": "mute", "name": name, "conditions": [LARGE]}).json()["id"] for name in "ab"]
    assert api.patch(f"{rules}{mutes[0]}/", {"kind": "watchlist"}).json()["until"] is None
    client.force_login(lead)
    previewed = form_with(client.get(url("rule-edit", mutes[1])), "kind").send(client, kind="watchlist")
    form_with(previewed, "kind").send(client, save="")
    assert list(fed.rules.values_list("kind", "until")) == [("watchlist", None)] * 2


def test_rules_share_a_list_that_is_pasted_or_uploaded(client, fed, lead, rules, url):
    client.force_login(lead)
    client.post(url("list-new"), {"name": "Tests", "entries": "card-01\r\n\r\n card-02 \r\ncard-01", "version": 0})
    api, listed = api_for(lead), {"column": "card", "operator": "is_one_of", "list_name": "Tests"}
    hits = f"{rules}{api.post(rules, {'kind': 'mute', 'conditions': [listed]}).json()['id']}/hits/"
    assert api.get(hits).json()["matching_rows"] == payments().card.isin(["card-01", "card-02"]).sum()

    lists = f"/api/v1/datasets/{fed.pk}/lists/"
    file = SimpleUploadedFile("cards.csv", b"card,why\ncard-03,test\n007,test\n")
    named = api.post(lists, {"name": "Tests", "file": file, "has_header": True}, format="multipart").json()
    assert api.get(f"{lists}{named['id']}/").json()["entries"] == ["card-03", "007"]
    assert api.get(hits).json()["matching_rows"] == (payments().card == "card-03").sum()
    assert api.delete(f"{lists}{named['id']}/").status_code == 409


def test_a_list_is_not_changed_so_that_a_rule_stops_working(fed, lead, rules):
    api, lists = api_for(lead), f"/api/v1/datasets/{fed.pk}/lists/"
    api.post(lists, {"name": "Fees", "entries": ["5"]})
    api.post(rules, {"kind": "mute", "conditions": [{"column": "amount", "operator": "is", "list_name": "Fees"}]})
    refused = api.post(lists, {"name": "Fees", "entries": ["5", "five"]})
    assert 'entry 2 of the list "Fees" is not a number' in refused.json()["detail"]
    assert fed.lists.get().entries == ["5"]


def test_a_rule_with_a_window_is_built_in_the_browser(fed, lead, url, live_server, page, sign_in, check_accessibility):
    sign_in(lead)
    page.goto(live_server.url + url("rule-new"))
    page.get_by_label("Look at").select_option("count")
    page.get_by_label("Column", exact=True).select_option("card")
    page.get_by_label("Within").fill("2 hours")
    page.get_by_label("Test", exact=True).select_option("is_above")
    page.get_by_label("Value", exact=True).fill("2")
    page.get_by_role("button", name="Add a condition").click()
    second = page.get_by_role("group", name="Condition").last
    second.get_by_label("Joined by").select_option("or")
    second.get_by_label("Column", exact=True).select_option("country")
    second.get_by_label("Value", exact=True).fill("NL")
    page.get_by_role("button", name="Preview").click()
    page.locator("#preview").wait_for()
    check_accessibility(page)
    page.get_by_role("button", name="Save this rule").click()
    page.get_by_text("The rule is in force").wait_for()
    words = "the number of rows with the same card within 2 hours is above 2 or country is NL"
    assert Shown(fed.rules.get()).title == f"Mute: {words}"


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
