from pathlib import Path

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.support.factories import make_alert, make_queue
from tests.support.feeds import payments, review, upload
from triage.models import Dataset, Verdict


def test_a_lead_changes_settings_and_the_history_says_what_changed(dataset, lead, sign_in, live_server, page):
    sign_in(lead)
    page.goto(live_server.url + reverse("dataset-settings", args=[dataset.pk]))
    page.get_by_label("Reviews a day").fill("25")
    page.get_by_label("Sat").fill("0")
    page.get_by_label("Days off").fill("25 December")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("25 December is not a date")).to_be_visible()
    page.get_by_label("Days off").fill("2030-12-25")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Ranking").click()
    page.get_by_label("Local outlier factor").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("being ranked again")).to_be_visible()

    dataset.refresh_from_db()
    assert (dataset.capacity, dataset.weekday_capacity[4:], dataset.days_off) == (25, [None, 0, None], ["2030-12-25"])
    assert dataset.ranking.detectors == {"lof": {"neighbours": 20}}
    assert dict(dataset.changes.values_list("subject", "after")) == {
        "Reviews a day": "25",
        "Weekday capacity": "–, –, –, –, –, 0, –",
        "Days off": "2030-12-25",
        "Ranking: detectors": "lof: neighbours: 20",
    }


def test_the_account_and_settings_pages_are_accessible(
    dataset, admin, lead, sign_in, live_server, page, check_accessibility
):
    sign_in(admin)
    addresses = [reverse(name) for name in ("home", "account", "people")]
    addresses += [reverse(name, args=[dataset.pk]) for name in ("dataset-settings", "ranking-settings", "members")]
    for address in addresses:
        page.goto(live_server.url + address)
        check_accessibility(page)


def test_the_api_reference_loads_under_the_content_policy(live_server, page):
    page.goto(live_server.url + reverse("api-docs"))
    expect(page.get_by_text("/api/v1/datasets/{dataset_id}/next/").first).to_be_visible()


def test_removing_a_dataset_needs_its_name_and_takes_its_files(
    client, dataset, lead, run_jobs, settings, django_capture_on_commit_callbacks
):
    upload(lead, dataset, payments(), run_jobs)
    review(lead, dataset, limit=2)
    client.force_login(lead)
    address = reverse("dataset-remove", args=[dataset.pk])
    assert client.get(address).context["contents"].verdicts == 2
    client.post(address, {"name": "another"})
    assert Dataset.objects.exists()
    with django_capture_on_commit_callbacks(execute=True):
        client.post(address, {"name": dataset.name})
    assert Dataset.objects.count() == Verdict.objects.count() == 0
    assert [path for path in Path(settings.MEDIA_ROOT).rglob("*") if path.is_file()] == []


def test_the_last_lead_cannot_leave(client, dataset, lead):
    client.force_login(lead)
    assert (
        "needs a lead" in client.post(reverse("member", args=[dataset.pk, lead.pk]), {"remove": ""}, follow=True).text
    )
    assert dataset.memberships.exists()


@pytest.mark.parametrize("datasets", [1, 5])
def test_the_list_of_datasets_takes_a_fixed_number_of_queries(client, admin, datasets, django_assert_num_queries):
    for number in range(datasets):
        make_alert(make_queue(Dataset.objects.create(name=f"Feed {number}")), "confirm", admin)
    client.force_login(admin)
    client.get(reverse("home"))  # The first visit records which database this is.
    with django_assert_num_queries(15):
        assert client.get(reverse("home")).text.count("1 of 1 reviewed") == datasets
