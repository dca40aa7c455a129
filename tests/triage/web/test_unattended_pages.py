import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families
from standardwebhooks import Webhook as Verifier

from tests.support.factories import make_alert
from tests.support.feeds import payments
from tests.support.receivers import deliver
from tests.support.sources import create_payments, payment_rows
from triage.domain.core import clearance
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.outgoing.webhooks import add_webhook
from triage.domain.ranking.queues.rulebook import add_rule
from triage.models import Dataset, Rule


@pytest.mark.django_db(transaction=True)
def test_a_feed_is_set_up_from_its_connection_to_its_webhook(
    page, sign_in, live_server, admin, lead, sqlite_shop, receiver, run_jobs, check_accessibility
):
    create_payments(sqlite_shop)
    sqlite_shop.insert("payments", payment_rows("2024-03-01"))
    sign_in(admin)
    page.goto(live_server.url)
    page.get_by_role("link", name="Connections").click()
    page.get_by_role("link", name="Add a database").click()
    page.get_by_label("Name").fill("Shop")
    page.get_by_label("URL").fill(sqlite_shop.url)
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_role("status")).to_have_text("Shop is saved.")

    sign_in(lead)
    page.goto(f"{live_server.url}/datasets/new/")
    page.get_by_role("link", name="Start from a source").click()
    page.get_by_role("link", name="Shop").click()
    for label, text in {"Name": "Cards", "Query": "SELECT * FROM payment", "Cursor column": "changed_at"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Test and preview").click()
    expect(page.get_by_text("no such table: payment")).to_be_visible()
    page.get_by_label("Query", exact=True).fill("SELECT * FROM payments")
    page.get_by_role("button", name="Test and preview").click()
    expect(page.locator("#preview tbody tr")).to_have_count(10)
    check_accessibility(page)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#runs")).to_contain_text("Pulling")
    run_jobs()
    expect(page.locator("#runs")).to_contain_text("40 new, 0 updated")

    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Notifications").click()
    page.get_by_label("Apprise URL").fill(f"json://127.0.0.1:{receiver.port}/")
    page.get_by_role("button", name="Add").click()
    page.get_by_role("button", name="Send a test").last.click()
    expect(page.get_by_role("status")).to_have_text("The test was sent.")
    assert receiver.received.pop().json["title"] == "A test from Triage"
    check_accessibility(page)

    page.get_by_role("link", name="Webhooks").click()
    page.get_by_label("URL").fill(receiver.url)
    page.get_by_label("Name").fill("Card blocker")
    page.get_by_role("button", name="Add").click()
    secret = page.locator("#secret").inner_text()
    page.reload()
    expect(page.locator("#secret")).to_have_count(0)
    record_verdict(lead, claim_next(lead, Dataset.objects.get(name="Cards")), "confirm")
    receiver.status = 500
    deliver()
    page.get_by_role("link", name="Card blocker").click()
    receiver.status = 200
    page.get_by_role("button", name="Resend", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("1 message will be sent again.")
    deliver()
    page.reload()
    expect(page.locator("tbody td").nth(2)).to_contain_text("The receiver answered 500.")
    check_accessibility(page)
    message = receiver.received[-1]
    assert Verifier(secret).verify(message.body, message.headers)["data"]["row_id"].startswith("P2024-03-01")


@pytest.mark.django_db(transaction=True)
def test_urgent_rows_are_marked_and_those_without_a_slot_can_be_given_one(
    page, sign_in, live_server, lead, dataset, add, run_jobs, check_accessibility
):
    add(payments(60).assign(card=["stolen"] * 12 + [f"card-{number % 9}" for number in range(48)]))
    condition = {"column": "card", "operator": "is", "value": "stolen"}
    add_rule(lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition], urgent=True))
    run_jobs()
    sign_in(lead)
    page.goto(f"{live_server.url}/datasets/{dataset.pk}/alerts/")
    expect(page.locator("tbody").get_by_text("Urgent", exact=True)).to_have_count(10)
    expect(page.get_by_text("2 urgent rows have no slot today")).to_be_visible()
    check_accessibility(page)
    page.get_by_role("button", name="Add ten slots").click()
    expect(page.locator(".screen-head").get_by_text("Urgent", exact=True)).to_be_visible()
    assert dataset.queues.get().urgent_left_out == 0


def test_every_page_of_a_restored_copy_says_so_until_an_admin_resumes(client, admin):
    clearance.pause()
    client.force_login(admin)
    assert "This is a restored copy" in client.get("/").text
    assert "This is a restored copy" not in client.post("/connections/", {"resume": "skip"}, follow=True).text


def test_metrics_need_their_token_and_count_what_waits(client, settings, lead, dataset, queue, receiver):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "scrape"
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401

    Dataset.objects.update(name='Cards "EU"\n')
    add_webhook(lead, dataset, receiver.url, ["verdict.created"])
    first, *_ = [make_alert(queue) for _ in range(3)]
    record_verdict(lead, first, "confirm")
    receiver.status = 410
    deliver()
    enqueue("study", dataset)
    text = client.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
    found = {
        (sample.name.removeprefix("triage_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert found["queue_depth", str(dataset.pk), 'Cards "EU"\n'] == 2
    assert (found["deliveries_failed", "webhook"], found["jobs_waiting", "long"]) == (1, 1)
    assert 0 < found["oldest_job_age_seconds", "long"] < found["feed_age_seconds", str(dataset.pk), 'Cards "EU"\n']
