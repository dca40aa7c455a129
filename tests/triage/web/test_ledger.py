import csv
import hashlib
import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from tests.detection.books import PLANTED, purchases, with_rows
from tests.support.factories import api_for
from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.deriving import join_lookup
from triage.domain.ranking.queues.lookups import Terms, save_upload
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


def read_workpaper(lead, dataset, check, query=""):
    answer = api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/checks/{check}/workpaper.csv{query}")
    lines = list(csv.reader(io.StringIO(answer.getvalue().decode("utf-8-sig"))))
    start = next(place for place, line in enumerate(lines) if "finding" in line)
    rows = [dict(zip(lines[start], line, strict=True)) for line in lines[start + 1 :]]
    return dict(line for line in lines if len(line) == 2), rows


def test_a_split_is_listed_whole_and_one_confirmed_part_confirms_it(books, lead):
    hits = f"/api/v1/datasets/{books.pk}/checks/split/"
    [listed] = api_for(lead).get(hits).json()["results"]

    flag_rows(lead, books, listed["related"][:1], "One order")
    api_for(lead).post(f"{hits}verdict/", {"key": listed["key"], "verdict": "reject"}, format="json")

    facts, rows = read_workpaper(lead, books, "split")
    assert api_for(lead).get(hits).json()["results"][0]["verdict"] == "confirm"
    assert (facts["Hits"], facts["Amount of the rows listed"]) == ("1", "14815.35")
    assert [(row["verdict"], row["note"]) for row in rows] == [("reject", ""), ("confirm", "One order"), ("reject", "")]


def test_a_period_s_rows_are_compared_with_earlier_ones(books, lead):
    api, checks = api_for(lead), f"/api/v1/datasets/{books.pk}/checks/"

    counts = api.get(checks).json()
    assert {each["check"]: each["hits"] for each in counts["checks"]}["retyped-duplicate"] == 1
    assert sum(counts["first_digits"]) == len(BOOKS)
    for period, rows in (("since=2025-04-15", [REPEAT]), ("until=2025-04-15", [REPEAT]), ("until=2025-04-14", [])):
        assert [hit["row"] for hit in api.get(f"{checks}duplicate/?{period}").json()["results"]] == rows
    assert api.get(f"{checks}no-such-check/").status_code == 404


def test_a_signed_journal_s_workpaper_totals_each_side(dataset, lead, run_jobs):
    upload(lead, dataset, BOOKS, run_jobs)
    upload(lead, dataset, BOOKS.assign(amount=-BOOKS["amount"], doc="R" + BOOKS["doc"]), run_jobs)

    facts, _ = read_workpaper(lead, dataset, "duplicate")

    totals = [float(facts[f"Total of {side} amounts"]) for side in ("positive", "negative")]
    assert totals == pytest.approx([BOOKS["amount"].sum(), -BOOKS["amount"].sum()])


def test_a_workpaper_adds_no_two_currencies(dataset, lead, run_jobs):
    books = BOOKS.assign(currency=BOOKS["creditor"].map({"firm 3": "CHF"}).fillna("EUR"))
    upload(lead, dataset, books, run_jobs)

    facts, _ = read_workpaper(lead, dataset, "duplicate")

    totals = {name: float(facts[f"Total amount in {name}"]) for name in ("CHF", "EUR")}
    assert totals == pytest.approx(books.groupby("currency")["amount"].sum().to_dict())
    assert facts["Amount of the rows listed in CHF"] == "1234.56"


@pytest.mark.parametrize("usual", ["EUR", "CHF"])
def test_a_bill_that_is_paid_again_at_another_rate_is_a_duplicate(dataset, lead, run_jobs, client, usual):
    def send_rate(rate):
        file = SimpleUploadedFile("rates.csv", f"currency,rate\nCHF,{rate}\n".encode())
        return save_upload(lead, dataset, "Rates", file, Terms("currency"), None, has_header=True)

    books = BOOKS.assign(currency=BOOKS["creditor"].map({"firm 3": "CHF"}).fillna(usual))
    update_dataset(lead, dataset, capacity=20, audit_share=0)
    upload(lead, dataset, books.drop(REPEAT - 1), run_jobs)
    join_lookup(lead, dataset, send_rate(1.05), "currency", "EUR")
    send_rate(1.07)
    repeat = upload(lead, dataset, books.loc[[REPEAT - 1]].assign(booked=books["booked"].max()), run_jobs)

    facts, [row] = read_workpaper(lead, dataset, "duplicate")
    while (alert := claim_next(lead, dataset)).upload != repeat:
        record_verdict(lead, alert, "reject")
    client.force_login(lead)

    assert facts["Amount of the rows listed in CHF"] == "1234.56"
    assert float(row["converted amount"]) == pytest.approx(1234.56 * 1.07)
    assert "1,234.56 CHF" in Shown(alert).reasons[0].text
    assert len(Shown(alert).reasons[0].related) == 1
    assert gallery_for(alert).titles
    assert "Duplicate" in client.get(reverse("alert", args=[dataset.pk, alert.pk])).text


def test_hits_that_were_lost_are_made_again_by_a_job(books, lead, run_jobs):
    api, checks = api_for(lead), f"/api/v1/datasets/{books.pk}/checks/"
    default_storage.delete(books.scoring.ledger_hits)

    assert api.get(checks).status_code == 409
    run_jobs()
    assert api.get(checks).json()["checks"]


def test_a_masked_payee_stays_masked_in_the_hits(books, lead):
    books.masked_columns = ["creditor"]
    books.save()

    for check in ("duplicate", "split", "changed-detail", "round-amount", "new-or-dormant-payee"):
        answer = api_for(lead).get(f"/api/v1/datasets/{books.pk}/checks/{check}/")
        assert answer.json()["count"]
        assert '"firm ' not in answer.content.decode()

    hit = answer.json()["results"][0]
    rows = api_for(lead).get(f"/api/v1/datasets/{books.pk}/rows/search/", {"text": hit["cells"]["doc"]}).json()
    assert hit["cells"] in [row["cells"] for row in rows["results"]]


def test_checks_are_hidden_until_a_lead_says_that_the_rows_are_a_ledger(dataset, lead, client, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    client.force_login(lead)
    columns = f"/datasets/{dataset.pk}/settings/columns/"
    alerts = reverse("alerts", args=[dataset.pk])
    assert "/checks/" not in client.get(alerts).text

    client.post(columns, {"rows_are": "ledger", "confirm": ""})
    upload(lead, dataset, payments(seed=1), run_jobs)

    assert "/checks/" in client.get(alerts).text


@pytest.mark.parametrize(("payee", "is_ledger"), [("Vendor name", True), ("auction", False)])
def test_an_older_dataset_stays_a_ledger_if_it_names_a_payee(dataset, payee, is_ledger):
    dataset.stored_roles = {"time": "day", "amount": "sum", "entities": [payee]}
    dataset.save()

    import_module("triage.migrations.0023_ledger_setting").mark_ledgers(apps, None)

    dataset.refresh_from_db()
    assert dataset.roles.is_ledger is is_ledger


def test_a_ledger_that_is_turned_off_stays_off(books, lead, run_jobs):
    api = api_for(lead)
    api.patch(f"/api/v1/datasets/{books.pk}/", {"roles": {"ledger": False}}, format="json")
    upload(lead, books, BOOKS.assign(doc=BOOKS["doc"] + "-1", amount=BOOKS["amount"] + 1), run_jobs)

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
    page.get_by_role("link", name="All checks").click()
    page.get_by_role("link", name="Split", exact=True).click()
    check_accessibility(page)
    page.get_by_role("link", name="Possible split").click()
    check_accessibility(page)
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_role("link", name="Rejected")).to_have_count(3)
    books.refresh_from_db()
    alert = serve_duplicate(lead, books)
    assert '€1,234.56 to supplier "firm 3"' in Shown(alert).reasons[0].text
    assert gallery_for(alert).titles[0] == "amount (€) within supplier"
