"""A lead joins customers and rates in the browser, and a payment in forints is reviewed."""

from playwright.sync_api import expect

from tests.support.feeds import upload
from tests.triage.domain.ranking.queues.test_lookups import CUSTOMERS, payments
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.store.storage.rows import read_rows


def test_a_payment_in_forints_shows_its_customer_its_currency_and_a_right_total(
    dataset, lead, run_jobs, live_server, page, sign_in
):
    def visit(path):
        run_jobs()
        page.goto(f"{live_server.url}/datasets/{dataset.pk}/{path}")

    def add_lookup(name, key, text):
        visit("rules/lists/new/")
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Key column").fill(key)
        page.get_by_label("Or upload them").set_input_files({"name": "a.csv", "mimeType": "", "buffer": text.encode()})
        page.get_by_role("button", name="Save").click()

    upload(lead, dataset, payments(1), run_jobs)
    case = open_case(lead, dataset, read_rows(dataset, []).keys[[1, 14]].tolist(), title="Two payments")
    sign_in(lead)
    shown = page.get_by_role("main")

    add_lookup("Customers", "customer", CUSTOMERS)
    page.get_by_role("button", name="Join").click()
    expect(shown).to_contain_text("95.0% of the newest rows")
    visit("review/")
    expect(shown).to_contain_text("400,000.00 HUF")
    expect(shown).to_contain_text("Person 1x")
    visit(f"cases/{case.pk}/")
    expect(shown).to_contain_text("10.00 EUR + 400,000.00 HUF")

    add_lookup("Rates", "currency", "currency,rate\nHUF,0.0025\n")
    page.get_by_label("convert amounts into").fill("EUR")
    page.get_by_role("button", name="Join").click()
    expect(shown).to_contain_text("converted amount")
    visit(f"cases/{case.pk}/")
    expect(shown).to_contain_text("1,010.00 EUR")
    expect(shown).to_contain_text("400,000.00 HUF")
    visit(f"entities/{read_rows(dataset, []).keys[1]}/")
    expect(shown).to_contain_text("Person 1x")
