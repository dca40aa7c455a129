import csv
import io
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest

from detection.reasons import Reason
from tests.support.factories import api_for, make_alert, make_queue, make_user
from triage.domain.core.changes import record_change
from triage.domain.desk.deciding.verdicts import record_verdict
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
    "name", ["alerts", "alerts-all", "alerts-unsure", "second-reviews", "history", "history-changes", "rules"]
)
def test_a_longer_list_takes_no_more_queries(client, dataset, queue, url, django_assert_max_num_queries, name):
    counts = []
    for _ in range(3):
        user = make_user("analyst", dataset)
        make_alert(queue, "unsure", user)
        make_alert(queue, assignee=user)
        make_alert(queue, "reject", user, slot="second", repeats=make_alert(queue, "confirm", user))
        record_change(dataset, user, "capacity", 1, 2)
        dataset.rules.create(
            kind="watchlist", created_by=user, stored_conditions=[{"column": "shop", "operator": "is_blank"}]
        )
        with django_assert_max_num_queries(26) as queries:
            assert client.get(url(name)).status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2]  # The first visit also notes the session's use.


def test_search_looks_in_cells_reasons_and_notes(client, queue, analyst, url):
    by_cell = make_alert(queue, cells=CELLS)
    by_reason = make_alert(queue, reasons=[asdict(Reason("Nothing odd")), asdict(Reason("100% new"))])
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


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        *((text, True) for text in ("2.00", "1,250.50", "москва", "2014-02-24 21:57", "Mon 24 Feb 2014, 21:57")),
        *((text, False) for text in ("shop", "null", "2014-02-24 21:58", "3.00")),
    ],
)
def test_search_finds_cells_as_they_are_shown(client, dataset, queue, analyst, url, text, is_found):
    dataset.columns = [*dataset.columns, {"name": "when", "type": "time"}]
    dataset.save()
    cells = {"amount": 2.0, "account": 1250.5, "shop": "Москва", "formula": None, "when": "2014-02-24T21:57:09+09:00"}
    make_alert(queue, "reject", analyst, cells=cells)
    make_alert(queue, "reject", analyst, cells={"amount": 7, "shop": 5, "when": "soon"})
    assert [len(listed(client, url(name), text=text)) for name in ("alerts", "history")] == [is_found] * 2


def test_history_is_searched_by_the_alerts_reasons(client, queue, analyst, url):
    alert = make_alert(queue, "reject", analyst, reasons=[asdict(Reason("A new country"))])
    make_alert(queue, "reject", analyst)
    assert [verdict.alert for verdict in listed(client, url("history"), text="NEW country")] == [alert]


def test_a_bulk_verdict_that_changes_nothing_says_so(client, queue, lead, url):
    alert = make_alert(queue, "confirm", lead)
    page = client.post(url("alerts"), {"alert": [alert.pk], "action": "confirm"}, follow=True).text
    assert "1 alert was already marked confirmed." in page
    assert "alert-success" not in page


def test_an_export_has_distinct_headers_and_true_times(dataset, queue, analyst):
    dataset.columns = [{"name": "Date", "type": "time"}, {"name": "note", "type": "text"}]
    dataset.save()
    make_alert(queue, cells={"Date": "2024-03-01T10:30:00+09:00", "note": "x" * 40_000})
    api, address = api_for(analyst), f"/api/v1/datasets/{dataset.pk}/exports/alerts"

    header, cells = openpyxl.load_workbook(io.BytesIO(api.get(address + ".xlsx").getvalue())).active.values
    assert (header[-2:], cells[-2]) == (("Date (2)", "note (2)"), datetime(2024, 3, 1, 10, 30))
    assert cells[-1].endswith("the CSV export has all 40,000 characters]")
    assert b",2024-03-01T10:30:00+09:00," in api.get(address + ".csv", headers={"Accept": "text/csv"}).getvalue()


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
    assert "1 left unchanged. This alert is already decided" in page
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
