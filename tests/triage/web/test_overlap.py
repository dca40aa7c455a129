import gzip
import io

import pandas as pd
import pytest
from django.core.files.base import ContentFile

from tests.support.feeds import payments
from triage.domain.core.jobs import lifecycle
from triage.domain.intake.uploads.drafts import PREVIEW_ROWS, start_draft
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.store.storage.rows import count_rows
from triage.models import Dataset

ROWS = payments(80).assign(payment_id=lambda rows: "P" + rows.index.astype(str))


@pytest.fixture
def preview(add, client, lead, dataset):
    add(ROWS[:60])
    client.force_login(lead)

    def preview(rows):
        draft = start_draft(lead, ContentFile(rows.to_csv(index=False).encode(), "later.csv"), dataset)
        return f"/datasets/{dataset.pk}/uploads/preview/{draft.pk}/"

    return preview


def test_the_preview_says_what_is_new_and_which_columns_change(preview, client, dataset):
    page = client.get(preview(ROWS[50:].assign(amount=ROWS["amount"].mask(ROWS.index < 53, 1.25))))
    upload = page.context["arrival"].upload
    assert (upload.new_rows, upload.updated_rows, upload.repeated_rows, count_rows(dataset)) == (20, 3, 7, 60)
    assert "in amount (3)" in page.text


def test_the_preview_asks_about_rows_in_doubt_and_adds_nothing_until_it_is_answered(preview, client, dataset, run_jobs):
    address = preview(pd.concat([ROWS[:58], ROWS[70:72].assign(payment_id=["P58", "P59"])]))
    assert "Which are they?" in client.post(address, {"confirm": ""}).text

    client.post(address, {"confirm": "", "same_rows": "no"})
    run_jobs()

    assert count_rows(dataset) == 62


def test_a_second_click_on_the_button_leads_where_the_first_did(preview, client, dataset):
    address = preview(ROWS)
    first, second = (client.post(address, {"confirm": ""}) for _ in range(2))
    assert (first.url, dataset.uploads.count()) == (second.url, 2)


def test_the_jobs_page_names_a_jobs_file_and_a_failed_job_can_be_dismissed(add, client, lead, dataset):
    job = add("").job
    client.force_login(lead)
    assert "rows.csv</a>" in client.get(f"/datasets/{dataset.pk}/jobs/").text

    client.post(f"/jobs/{job.pk}/dismiss/")

    assert "No jobs yet" in client.get(f"/datasets/{dataset.pk}/jobs/").text


@pytest.mark.parametrize(("rows", "lane"), [(100, "quick"), (1_000_000, "long")])
def test_a_packed_file_takes_the_lane_of_its_unpacked_size(lead, dataset, rows, lane):
    parquet = io.BytesIO()
    pd.DataFrame({"load": [1.5] * rows}).to_parquet(parquet)
    for content in (parquet.getvalue(), gzip.compress(b"load\n" + b"10.25\n" * rows)):
        assert add_upload(lead, dataset, ContentFile(content, "rows")).job.lane == lane


def test_a_small_file_that_has_a_large_dataset_assessed_again_leaves_that_to_the_long_lane(add, monkeypatch):
    add(ROWS[:60])
    monkeypatch.setattr(lifecycle, "QUICK_FILE_BYTES", 2000)

    plain, known_normal = add(ROWS[60:70]), add(ROWS[70:], known_normal=True)

    assert [(upload.status, upload.job.lane) for upload in (plain, known_normal)] == [
        ("done", "quick"),
        ("done", "long"),
    ]


def test_the_columns_page_changes_the_rule_only_once_its_cost_has_been_seen(add, client, lead, dataset, run_jobs):
    add(ROWS)
    client.force_login(lead)
    address, by_country = f"/datasets/{dataset.pk}/settings/columns/", {"rule_mode": "key", "rule_key": "country"}

    loss = client.post(address, by_country | {"confirm": ""}).context["loss"]
    assert (loss.rows, run_jobs()) == (77, [])

    client.post(address, by_country | {"confirm": str(loss)})
    run_jobs()
    assert count_rows(dataset) == 3


def test_what_lies_past_the_previewed_rows_is_asked_about_before_a_dataset_is_made(client, lead):
    lines = [f"card-{number % 90},{number % 977}.5" for number in range(PREVIEW_ROWS + 60_000)]
    lines[-200:] = ["card-1,1,2,3"] * 200
    draft = start_draft(lead, ContentFile("\n".join(["card,amount", *lines]).encode(), "long.csv"))
    client.force_login(lead)

    page = client.post(f"/datasets/new/{draft.pk}/", {"name": "Long", "capacity": 5, "timezone": "UTC", "confirm": ""})

    assert [question.option for question in page.context["questions"]] == ["unreadable"]
    assert not Dataset.objects.filter(name="Long").exists()


def test_a_mistyped_encoding_keeps_the_corrections_to_roles(client, lead):
    draft = start_draft(lead, ContentFile(ROWS.to_csv(index=False).encode(), "rows.csv"))
    client.force_login(lead)
    page = client.post(f"/datasets/new/{draft.pk}/", {"encoding": "utf-9", "role:country": "ignored"})
    assert '<input type="hidden" name="role:country" value="ignored">' in page.text
