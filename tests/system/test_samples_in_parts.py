"""Each sample, sent in parts as a team would, from the upload to verdicts in a browser."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from detection.samples.catalogue import SAMPLES
from detection.tables.reading import read_table
from detection.tables.suggestions import suggest_roles
from tests.support.desk import press_when_ready
from triage.domain.store.storage.rows import count_rows

pytestmark = [pytest.mark.stress, pytest.mark.django_db(transaction=True)]

PARTS = 4
"""All but the last few days or months come in the first."""


def parts_of(sample, period, folder):
    whole = folder / f"whole.{sample.suffix}"
    whole.write_text(sample.write(timezone.now().replace(day=2)))
    table, lines = read_table(whole), whole.read_text().splitlines(keepends=True)
    header, lines = lines[: -len(table)], lines[-len(table) :]
    periods = table.values[suggest_roles(table.values).roles.time].to_pandas().dt.strftime(period)
    for name, part in periods.groupby(periods.clip(lower=sorted(set(periods))[-PARTS:][0])):
        path = folder / f"{name}.{sample.suffix}"
        path.write_text("".join([*header, *(lines[place] for place in part.index)]))
        yield path, len(part)


@pytest.mark.parametrize("period", ["%Y-%m-%d", "%Y-%m"], ids=["by day", "by month"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_sample_in_parts_loses_no_row_and_no_verdict(
    kind, period, live_server, page, sign_in, lead, dataset, run_jobs, tmp_path
):
    sign_in(lead)
    sent = 0
    for done, (path, rows) in enumerate(parts_of(SAMPLES[kind], period, tmp_path), 1):
        page.goto(f"{live_server.url}/datasets/{dataset.pk}/uploads/")
        page.locator("[type=file]").set_input_files(path)
        page.get_by_role("button", name="Preview").click()
        page.get_by_role("button", name="Add the rows").click()
        page.get_by_text("Waiting for a worker").wait_for()
        assert {job.error for job in run_jobs()} == {""}
        page.get_by_role("link", name="Review today's queue").click()
        expect(page.locator(".desk-bar")).to_contain_text(f"{done - 1} of ")
        press_when_ready(page, "r")
        expect(page.locator(".desk-bar")).to_contain_text(f"{done} of ")
        sent += rows
        assert (count_rows(dataset), dataset.alerts.decided().count()) == (sent, done)
    assert done > 1
