import csv
import hashlib
import io

import pytest
from playwright.sync_api import expect

from tests.detection.books import PLANTED, purchases, with_rows
from tests.support.factories import api_for
from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.ledger import hits
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.store.privacy.shown import Shown
from triage.web.desk.pictures import gallery_for

BOOKS = with_rows(purchases(600), *(row for rows in PLANTED.values() for row in rows))
BOOKS = BOOKS.assign(booked=BOOKS["booked"].dt.date).rename(columns={"gross": "amount"})
REPEAT = BOOKS.index[BOOKS["doc"] == "A-17"][1] + 1


@pytest.fixture
def books(dataset, lead, run_jobs):
    update_dataset(lead, dataset, capacity=20, audit_share=0)
    upload(lead, dataset, BOOKS, run_jobs)
    return dataset


def serve_duplicate(lead, dataset):
    while (alert := claim_next(lead, dataset)).row != REPEAT:
        record_verdict(lead, alert, "reject")
    return alert


def test_a_workpaper_names_its_file_its_totals_and_each_hit_with_its_verdict(books, lead):
    record_verdict(lead, serve_duplicate(lead, books), "confirm")

    answer = api_for(lead).get(f"/api/v1/datasets/{books.pk}/checks/duplicate/workpaper.csv")

    lines = list(csv.reader(io.StringIO(answer.getvalue().decode("utf-8-sig"))))
    facts = dict(line for line in lines if len(line) == 2)
    assert (facts["Rows tested"], facts["Hits"], facts["Amount of the rows listed"]) == (
        str(len(BOOKS)),
        "1",
        "1234.56",
    )
    assert float(facts["Total amount"]) == pytest.approx(BOOKS["amount"].sum())
    digest = hashlib.sha256(BOOKS.to_csv(index=False).encode()).hexdigest()
    assert ["rows.csv", digest, str(len(BOOKS))] in [line[1:4] for line in lines]
    assert [lines[-1][1], *lines[-1][3:5]] == [str(REPEAT), "confirm", lead.username]
    assert lines[-1][5].endswith(f" row {REPEAT - 1}")
    assert "2025-04-15" in lines[-1]


def test_a_split_has_its_verdict_whichever_of_its_rows_was_reviewed(books, lead):
    hits_of_split = f"/api/v1/datasets/{books.pk}/checks/split/"
    listed = api_for(lead).get(hits_of_split).json()["results"][0]
    alert = next(each for each in books.alerts.all() if Shown(each).reasons[0].text == listed["text"])
    alert.key, alert.reasons[0]["related"] = listed["related"][0], [listed["key"]]
    alert.save()

    record_verdict(lead, alert, "confirm")

    assert api_for(lead).get(hits_of_split).json()["results"][0]["verdict"] == "confirm"


def test_the_api_lists_the_hits_of_a_period_and_refuses_one_that_is_too_long(books, lead, monkeypatch):
    api, checks = api_for(lead), f"/api/v1/datasets/{books.pk}/checks/"

    counts = api.get(checks).json()
    assert {each["check"]: each["hits"] for each in counts["checks"]}["retyped-duplicate"] == 1
    assert sum(counts["first_digits"]) == len(BOOKS)
    assert [hit["row"] for hit in api.get(f"{checks}duplicate/?until=2025-04-15").json()["results"]] == [REPEAT]
    assert api.get(f"{checks}duplicate/?until=2025-04-14").json()["count"] == 0
    assert api.get(f"{checks}no-such-check/").status_code == 404

    monkeypatch.setattr(hits, "MOST_ROWS", 300)
    assert "Choose a shorter period" in api.get(checks).json()["detail"]
    assert api.get(f"{checks}?since=2025-10-01").status_code == 200


def test_a_masked_payee_stays_masked_in_the_hits(books, lead):
    books.masked_columns = ["creditor"]
    books.save()

    for check in ("duplicate", "split", "changed-detail", "round-amount", "new-or-dormant-payee"):
        answer = api_for(lead).get(f"/api/v1/datasets/{books.pk}/checks/{check}/")
        assert answer.json()["count"]
        assert '"firm ' not in answer.content.decode()


def test_checks_are_hidden_until_a_lead_says_that_the_rows_are_a_ledger(dataset, lead, client, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    client.force_login(lead)
    columns = f"/datasets/{dataset.pk}/settings/columns/"
    assert "/checks/" not in client.get(columns).text

    client.post(columns, {"rows_are": "ledger", "confirm": ""})
    upload(lead, dataset, payments(seed=1), run_jobs)

    assert "/checks/" in client.get(columns).text


def test_a_ledger_that_is_turned_off_stays_off(books, lead, run_jobs):
    api = api_for(lead)
    api.patch(f"/api/v1/datasets/{books.pk}/", {"roles": {"ledger": False}}, format="json")
    upload(lead, books, BOOKS.assign(doc=BOOKS["doc"] + "-1"), run_jobs)

    assert api.get(f"/api/v1/datasets/{books.pk}/checks/").json()["checks"] == []


def test_a_lead_names_a_column_and_reads_the_hits_in_those_words(
    books, lead, run_jobs, page, sign_in, live_server, check_accessibility
):
    sign_in(lead)
    page.goto(f"{live_server.url}/datasets/{books.pk}/settings/words/")
    page.get_by_label("Name of creditor").fill("supplier")
    page.get_by_label("Unit of amount").fill("€")
    check_accessibility(page)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("will use these words")).to_be_visible()
    page.get_by_role("link", name="Ranking").click()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("being ranked again")).to_be_visible()
    run_jobs()

    page.get_by_role("link", name="Alerts", exact=True).click()
    page.get_by_role("link", name="Checks").click()
    expect(page.locator("triage-chart canvas")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("link", name="Duplicate", exact=True).click()

    expect(page.get_by_text('€1,234.56 to supplier "firm 3"')).to_be_visible()
    books.refresh_from_db()
    alert = serve_duplicate(lead, books)
    assert '€1,234.56 to supplier "firm 3"' in Shown(alert).reasons[0].text
    assert gallery_for(alert).titles[0] == "amount (€) within supplier"
