"""A new user's first day, in a browser: from an empty installation to a calibrated threshold."""

from playwright.sync_api import expect

from tests.support.browser import create_first_admin
from tests.support.desk import press_when_ready
from tests.support.feeds import payments

CAPACITY = 36
BY_KEYBOARD = 6


def work_a_first_day(installation, page, tmp_path, midway=lambda: None):
    rows = payments(rows=400)
    rows.drop(columns="fraud").to_csv(tmp_path / "payments.csv", index=False)

    create_first_admin(page, installation)

    page.get_by_role("link", name="Upload a file").click()
    page.locator("[type=file]").set_input_files(tmp_path / "payments.csv")
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Reviews a day").fill(str(CAPACITY))
    page.get_by_role("button", name="Create the dataset").click()
    page.get_by_role("link", name="Review today's queue").click()

    found = []
    for done in range(BY_KEYBOARD):
        expect(page.locator(".desk-bar")).to_contain_text(f"{done} of {CAPACITY} done")
        expect(page.locator("triage-chart canvas").first).to_be_visible()
        row = int(page.get_by_text("of payments.csv").inner_text().split()[1])
        found.append(rows.fraud[row - 1])
        if done == BY_KEYBOARD // 2:
            midway()
        press_when_ready(page, "c" if found[-1] else "r")
    expect(page.locator(".desk-bar")).to_contain_text(f"{BY_KEYBOARD} of {CAPACITY} done")
    page.get_by_role("button", name="Hand back").click()
    expect(page.get_by_role("button", name="Review from here")).to_be_visible()

    colleague = installation.client("colleague")
    while (answer := colleague.post("datasets/1/next/")).status_code == 200:
        found.append(rows.fraud[answer.json()["row"] - 1])
        colleague.post(f"alerts/{answer.json()['id']}/verdict/", json={"verdict": "confirm" if found[-1] else "reject"})
    assert len(found) == CAPACITY

    audits = installation.query("SELECT rank FROM triage_alert WHERE slot = 'audit'")
    ranked = [is_real for rank, is_real in enumerate(found, 1) if (rank,) not in audits]
    page.get_by_role("link", name="Dashboard").click()
    expect(page.locator(".stat", has_text="Precision@")).to_contain_text(f"{sum(ranked)} of {len(ranked)}")

    page.get_by_role("link", name="Threshold", exact=True).click()
    page.get_by_role("button", name="Recalibrate now").click()
    in_force = page.get_by_role("row").filter(has_text="In force")
    expect(in_force.get_by_role("cell", name=str(CAPACITY), exact=True).last).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Review", exact=True).click()
    page.get_by_role("button", name="Give me ten more").click()
    expect(page.get_by_text("Chance at this place in the queue")).to_be_visible()
