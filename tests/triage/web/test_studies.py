import csv
import io

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.labelled_dataset import load
from tests.support.labelled_payments import payments
from triage.domain.figures.studies.actions import start_study


def download(client, url):
    return list(csv.DictReader(io.StringIO(client.get(url, {"format": "csv"}).getvalue().decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("kind", "form", "table"),
    [
        ("report", {"false_positive_rate": 0.01}, "PR curve"),
        ("comparison", {"detectors": ["zscore"], "columns": ["<b>shop</b>"]}, "standings"),
        ("replay", {"days": 3}, "finds"),
    ],
)
def test_each_kind_states_its_basis_and_downloads_its_figures(client, lead, dataset, run_jobs, kind, form, table):
    load(lead, dataset, run_jobs, payments(300).assign(**{"<b>shop</b>": "a"}))
    client.force_login(lead)

    url = client.post(reverse("study-new", args=[dataset.pk, kind]), form).url
    assert "Waiting for a worker" in client.get(url).text
    run_jobs()

    html, rows = client.get(url).text, download(client, url)
    assert all(words in html for words in ("Base rate", "Operating point", "points: each row once", "triage-chart"))
    assert "<b>shop" not in html
    assert (rows[0]["table"], rows[0]["counts"]) == ("basis", "points")
    assert table in {row["table"] for row in rows}


def test_a_failed_study_shows_its_cause_and_can_be_retried_cancelled_and_removed(client, lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(60).assign(fraud=0))
    study = start_study(lead, dataset, "comparison")
    run_jobs()
    client.force_login(lead)

    def act(action):
        return client.post(reverse("study-action", args=[dataset.pk, study.pk, action]), follow=True).text

    assert "No row is labelled as an incident" in client.get(reverse("study", args=[dataset.pk, study.pk])).text
    assert "Waiting for a worker" in act("retry")
    assert "was cancelled" in act("cancel")
    assert "No study has been run yet" in act("remove")


def test_a_viewer_is_told_what_is_missing_and_can_start_nothing(client, viewer, dataset):
    client.force_login(viewer)

    assert "Studies need known outcomes" in client.get(reverse("studies", args=[dataset.pk])).text
    assert "Import a file" not in client.get(reverse("outcomes", args=[dataset.pk])).text
    assert client.post(reverse("study-new", args=[dataset.pk, "report"])).status_code == 403


def test_the_calculator_opens_on_the_classic_example(client, viewer, dataset):
    client.force_login(viewer)
    url = reverse("base-rate", args=[dataset.pk])

    assert "Precision is <b>0.090</b>" in client.get(url).text
    assert "no precision" in client.get(url, {"tpr": 0, "fpr": 0}).text
    assert "less than or equal to 1" in client.get(url, {"tpr": 99}).text
    assert round(float(download(client, url)[1]["precision"]), 3) == 0.09


def test_a_lead_imports_chargebacks_and_watches_a_replay_finish(
    page, sign_in, live_server, lead, dataset, run_jobs, check_accessibility
):
    frame = payments(120)
    load(lead, dataset, run_jobs, frame.drop(columns="fraud"), label=None)
    chargebacks = "\n".join(["payment_id", *frame.query("fraud == 1")["payment_id"], "<i>lost</i>"]).encode()
    sign_in(lead)

    page.goto(live_server.url + reverse("outcomes", args=[dataset.pk]))
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "c.csv", "mimeType": "text/csv", "buffer": chargebacks}
    )
    expect(page.get_by_text("It is not clear which column")).to_be_visible()
    page.get_by_label("Every row of the file is an incident").check()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Imported.")).to_be_visible()
    expect(page.locator(".ids")).to_have_text("<i>lost</i>")
    page.goto(live_server.url + reverse("studies", args=[dataset.pk]))
    page.get_by_role("link", name="New replay").click()
    page.get_by_label("Count rows without an outcome as normal").check()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    expect(page.get_by_text("Triage found 6 of 6 incidents")).to_be_visible()
    expect(page.locator("triage-chart :is(svg, canvas)")).to_be_visible()
    check_accessibility(page)


def test_the_page_asks_what_an_unclear_value_means_before_it_imports(
    page, sign_in, live_server, lead, dataset, run_jobs, check_accessibility
):
    load(lead, dataset, run_jobs, payments(60).drop(columns="fraud"), label=None)
    file = {"name": "late.csv", "mimeType": "text/csv", "buffer": b"payment_id,outcome\n00001,fraud\n00002,<i>odd</i>"}
    sign_in(lead)

    page.goto(live_server.url + reverse("outcomes", args=[dataset.pk]))
    page.get_by_label("File", exact=True).set_input_files(file)
    expect(page.get_by_text("Nothing has been imported")).to_be_visible()
    check_accessibility(page)
    page.get_by_label("Meaning of <i>odd</i>").select_option("Normal")
    expect(page.get_by_text("Matched 1 incident and 1 normal row")).to_be_visible()
    assert not dataset.outcomes.exists()
    page.get_by_role("button", name="Import").click()

    expect(page.get_by_role("button", name="Remove late.csv")).to_be_visible()
    assert dataset.outcomes.count() == 2


def test_a_failure_that_needs_the_tick_box_offers_it_in_place_of_another_try(client, lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(60).replace({"fraud": {0: None}}))
    study = start_study(lead, dataset, "report")
    run_jobs()
    client.force_login(lead)
    url = reverse("study", args=[dataset.pk, study.pk])

    assert "Try again" not in client.get(url).text
    client.post(reverse("study-action", args=[dataset.pk, study.pk, "retry"]), {"blank_is_normal": ""})
    run_jobs()

    assert "Rows without an outcome count as normal" in client.get(url).text
