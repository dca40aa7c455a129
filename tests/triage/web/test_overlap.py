import gzip
import io

import pandas as pd
import pytest
from django.core.files.base import ContentFile

from tests.support.feeds import payments
from triage.domain.core.jobs import lifecycle
from triage.domain.intake.uploads.drafts import start_draft
from triage.domain.intake.uploads.merging import Merger
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.store.storage.revisions import rewrite_rows
from triage.domain.store.storage.rows import count_rows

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
    arrival = page.context["arrival"]
    assert (arrival.new_rows, arrival.updated_rows, arrival.repeated_rows, count_rows(dataset)) == (20, 3, 7, 60)
    assert "in amount (3)" in page.text


def test_the_preview_asks_about_rows_in_doubt_and_adds_nothing_until_it_is_answered(preview, client, dataset, run_jobs):
    address = preview(pd.concat([ROWS[:58], ROWS[70:72].assign(payment_id=["P58", "P59"])]))
    assert "Which are they?" in client.post(address, {"confirm": ""}).text

    client.post(address, {"confirm": "", "same_rows": "no"})
    run_jobs()

    assert count_rows(dataset) == 62


def test_a_preview_outlasts_a_job_that_replaces_the_files_of_rows(
    preview, client, dataset, monkeypatch, django_capture_on_commit_callbacks
):
    def read_while_a_job_runs(*arguments):
        monkeypatch.undo()
        with django_capture_on_commit_callbacks(execute=True):
            rewrite_rows(dataset, lambda rows: rows[1:])
        return Merger.read(*arguments)

    monkeypatch.setattr(Merger, "read", read_while_a_job_runs)
    assert client.get(preview(ROWS)).context["arrival"].new_rows == 21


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
