"""A lead adds one overlapping export after another in a browser, reviews in between, and undoes a wrong one."""

import re
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import create_first_admin
from tests.support.desk import press_when_ready
from tests.support.feeds import payments

pytestmark = pytest.mark.stress

OVERLAP, FILES_A_VERDICT = 20, 5


@pytest.fixture
def feed():
    """The rows, the name of their amount, and how many files they come in."""
    rows = payments(480, days=12).drop(columns="fraud")
    return rows.assign(payment_id="P" + rows.index.astype(str)), "amount", 15


def preview(page, rows, name):
    file = {"name": name, "mimeType": "text/csv", "buffer": rows.to_csv(index=False).encode()}
    page.locator("[type=file]").set_input_files(file)
    page.get_by_role("button", name="Preview").click()


def add(page, rows, name, counts):
    """The preview and the upload's page must both give these counts of new, updated and repeated rows."""
    page.get_by_role("navigation", name="Dataset", exact=True).get_by_role("link", name="Uploads").click()
    preview(page, rows, name)
    expect(page.locator("#overlap .stat-value")).to_have_text([*map(str, counts)])
    page.get_by_role("button", name="Add the rows").dblclick()
    expect(page.locator("#upload .stat-value")).to_have_text([*map(str, counts)])


def confirm_one(page, done):
    page.get_by_role("link", name="Review today's queue").click()
    expect(page.locator(".desk-bar")).to_contain_text(re.compile(rf"\b{done} of \d+ done"))
    press_when_ready(page, "c")
    expect(page.locator(".desk-bar")).to_contain_text(re.compile(rf"\b{done + 1} of \d+ done"))


def test_overlapping_exports_add_each_row_once_and_a_wrong_one_is_undone(installation, page, feed):
    rows, amount, files = feed
    cuts = np.linspace(0, len(rows), files + 1).astype(int)
    installation.serve()
    create_first_admin(page, installation)
    page.get_by_role("link", name="Upload a file").click()
    preview(page, rows[: cuts[1]], "1.csv")
    page.get_by_role("button", name="Create the dataset").click()
    expect(page.get_by_role("link", name="Review today's queue")).to_be_visible()

    for number, (start, stop) in enumerate(pairwise(cuts[1:]), 2):
        add(page, rows[start - OVERLAP : stop], f"{number}.csv", (stop - start, 0, OVERLAP))
        if number % FILES_A_VERDICT == 0:
            confirm_one(page, number // FILES_A_VERDICT - 1)

    add(page, rows[:300].assign(**{amount: 999_999}), "wrong.csv", (0, 300, 0))
    page.get_by_role("link", name="Remove…").click()
    page.get_by_role("button", name="Remove the upload").click()
    expect(page.get_by_role("link", name="wrong.csv")).to_have_count(0)

    add(page, rows[:300], "again.csv", (0, 0, 300))
    confirm_one(page, files // FILES_A_VERDICT)
    api = installation.client("script")
    assert api.get("datasets/1/").json()["rows"] == len(rows)
    assert api.get("datasets/1/report/").json()["confirmed"] == files // FILES_A_VERDICT + 1
    assert installation.query("SELECT kind, error FROM triage_job WHERE state = 'failed'") == []
    assert installation.query("SELECT id FROM triage_alert WHERE amount = 999999") == []
