import csv
import io
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from tests.support.factories import api_for, make_alert, make_queue, make_user
from triage.domain.changes import record_change
from triage.domain.review.verdicts import record_verdict
from triage.models import Verdict

CELLS = {"=id": "007", "account": 1234567890123456789, "shop": "<b>Café</b>", "formula": "=1+1", "amount": -5}


@pytest.fixture(autouse=True)
def _signed_in(client, lead, dataset):
    dataset.columns = [
        {"name": name, "type": "text" if isinstance(cell, str) else "number"} for name, cell in CELLS.items()
    ]
    dataset.timezone = "Asia/Tokyo"
    dataset.save()
    client.force_login(lead)


def listed(client, page, **query):
    return list(client.get(page, query).context["page"])


@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("alerts", 11),
        ("alerts-all", 10),
        ("alerts-unsure", 10),
        ("second-reviews", 10),
        ("history", 9),
        ("history-changes", 9),
        ("rules", 7),
    ],
)
def test_a_longer_list_takes_no_more_queries(client, dataset, queue, url, django_assert_num_queries, name, queries):
    for _ in range(2):
        user = make_user("analyst", dataset)
        make_alert(queue, "unsure", user)
        make_alert(queue, assignee=user)
        make_alert(queue, "reject", user, slot="second", repeats=make_alert(queue, "confirm", user))
        record_change(dataset, user, "capacity", 1, 2)
        dataset.rules.create(
            kind="watchlist", created_by=user, stored_conditions=[{"column": "shop", "operator": "is_blank"}]
        )
        with django_assert_num_queries(queries):
            assert client.get(url(name)).status_code == 200


def test_search_looks_in_cells_reasons_and_notes(client, queue, analyst, url):
    by_cell = make_alert(queue, cells=CELLS)
    by_reason = make_alert(queue, reasons=[{"text": "Nothing odd", "columns": []}, {"text": "100% new", "columns": []}])
    by_note = record_verdict(analyst, make_alert(queue), "reject", note="Rang the holder")

    for text, found in {
        "café": [by_cell],
        "6789": [by_cell],
        "%": [by_reason],
        "rang": [by_note],
        "absent": [],
    }.items():
        assert listed(client, url("alerts"), text=text) == found
    assert [verdict.alert for verdict in listed(client, url("history"), text="holder")] == [by_note]
    assert "Rang the holder" in client.get(url("alerts")).text
    assert "<b>Café" not in client.get(url("alert", by_cell.pk)).text


def test_filters_narrow_by_state_person_and_date(client, dataset, queue, lead, analyst, url):
    yesterday = make_queue(dataset, dataset.today - timedelta(days=1))
    old, _never_served = make_alert(yesterday, "unsure", analyst), make_alert(yesterday)
    confirmed, waiting = make_alert(queue, "confirm", lead), make_alert(queue)

    assert listed(client, url("alerts")) == [confirmed, waiting]
    assert listed(client, url("alerts-all")) == [confirmed, waiting, old]
    assert listed(client, url("alerts-unsure")) == [old]
    assert listed(client, url("alerts-all"), state="open") == [waiting]
    assert listed(client, url("alerts-all"), person=analyst.username) == [old]
    assert listed(client, url("alerts-all"), until=yesterday.date) == [old]
    assert "Enter a valid date" in client.get(url("alerts-all"), {"until": "soon"}).text
    found = api_for(analyst).get(f"/api/v1/datasets/{dataset.pk}/alerts/?state=confirm").json()["results"]
    assert [alert["id"] for alert in found] == [confirmed.pk]


def test_history_is_searched_by_the_datasets_own_dates(client, dataset, lead, url):
    record_change(dataset, lead, "capacity", 10, 20)
    dataset.changes.update(created_at=datetime(2026, 3, 1, 20, tzinfo=UTC))
    for day, count in {"2026-03-01": 0, "2026-03-02": 1}.items():
        query = {"since": day, "until": day, "text": "capa"}
        assert len(listed(client, url("history-changes"), **query)) == count
        assert api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/changes/", query).json()["count"] == count


def test_a_bulk_verdict_says_what_it_left_alone(client, queue, lead, analyst, url):
    mine, also_mine, theirs = make_alert(queue), make_alert(queue), make_alert(queue, "confirm", lead)
    client.force_login(analyst)
    ticked = {"alert": [mine.pk, also_mine.pk, theirs.pk], "action": "reject", "note": "Payroll"}
    page = client.post(url("alerts"), ticked, follow=True).text

    assert "2 alerts marked rejected." in page
    assert "1 left unchanged. Someone else has decided" in page
    assert {verdict.alert for verdict in Verdict.objects.filter(note="Payroll")} == {mine, also_mine}


@pytest.mark.parametrize("ticked", [[], ["x"], [2**70]])
def test_a_bulk_verdict_without_real_alerts_is_refused(client, queue, url, ticked):
    assert "alert-error" in client.post(url("alerts"), {"alert": ticked, "action": "reject"}, follow=True).text


def test_a_lead_assigns_the_ticked_alerts(client, queue, analyst, url):
    ticked, _other = make_alert(queue), make_alert(queue)
    client.post(url("alerts"), {"alert": [ticked.pk], "action": "assign", "assignee": analyst.username})
    assert list(queue.alerts.filter(assignee=analyst)) == [ticked]


@pytest.mark.parametrize("table", ["alerts", "verdicts"])
def test_exports_keep_text_as_text_and_ids_as_written(client, dataset, queue, analyst, url, table):
    record_verdict(analyst, make_alert(queue, cells=CELLS), "confirm", note="@home")
    make_alert(queue, "reject", analyst)

    text = client.get(url("export", table, "csv"), {"state": "confirm"}).getvalue().decode("utf-8-sig")
    (line,) = csv.DictReader(io.StringIO(text))
    expected = {"'=id": "007", "account": "1234567890123456789", "formula": "'=1+1", "amount": "-5", "note": "'@home"}
    assert expected.items() <= line.items()

    workbook = api_for(analyst).get(f"/api/v1/datasets/{dataset.pk}/exports/{table}.xlsx?state=confirm").getvalue()
    header, cells = openpyxl.load_workbook(io.BytesIO(workbook), data_only=True).active.values
    expected = CELLS | {"account": "1234567890123456789", "verdict": "confirm", "by": analyst.username}
    assert expected.items() <= dict(zip(header, cells, strict=True)).items()


def test_an_outsider_finds_no_list_and_no_export(client, queue, url):
    client.force_login(make_user("lead"))
    for page in (url("alerts"), url("history"), url("rules"), url("export", "alerts", "csv")):
        assert client.get(page).status_code == 404
