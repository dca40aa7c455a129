import re
from urllib.parse import urljoin

import pandas as pd
import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests.detection.logs import ODD_ORDERS, orders, sign_ins, syslog
from tests.support.feeds import upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.lines import marked
from triage.domain.store.privacy.shown import Shown
from triage.models import Dataset

HOSTILE = "<b>Server</b> listening on a new port"


def test_what_the_reasons_quote_is_marked():
    reasons = ['It has the word "boot"', 'A message like "cold st…" is rare']
    assert marked("a cold start at boot", reasons) == [
        ("a ", False),
        ("cold st", True),
        ("art at ", False),
        ("boot", True),
    ]


def test_a_log_goes_from_upload_to_an_alert_among_its_lines(
    page, sign_in, live_server, admin, run_jobs, check_accessibility
):
    sign_in(admin)
    page.goto(live_server.url + reverse("dataset-new"))
    accepted = [line for line in sign_ins(200) if "Accepted" in line[1]]
    log = syslog(*accepted, (100_000, HOSTILE)).encode()
    page.get_by_label("File").set_input_files({"name": "auth.log", "mimeType": "text/plain", "buffer": log})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_label("Role of message").locator("option:checked")).to_have_text("Text")
    page.get_by_role("button", name="Create the dataset").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    page.goto(urljoin(page.url, reverse("review", args=[Dataset.objects.get().pk])))
    expect(page.locator(".log-lines .own mark")).to_have_text(HOSTILE)
    expect(page.locator(".log-lines .message")).to_have_count(7)
    check_accessibility(page)
    page.get_by_label("Text").get_by_role("button", name="Show more").click()
    expect(page.locator(".log-lines .message")).to_have_count(51)


@pytest.mark.parametrize(("step", "days"), [("1min", []), ("12h", ["Fri 1 Mar 2024", "Sat 2 Mar 2024"])])
def test_lines_of_several_days_stand_under_their_dates(lead, dataset, client, run_jobs, step, days):
    times = pd.date_range("2024-03-01 06:00", periods=4, freq=step)
    messages = [f"The backup of the {part} has ended" for part in ("mail", "orders", "wiki", "shop")]
    upload(lead, dataset, pd.DataFrame({"time": times, "message": messages}), run_jobs)
    client.force_login(lead)

    panel = client.get(reverse("alert-lines", args=[dataset.pk, claim_next(lead, dataset).pk])).text

    assert (re.findall('class="day">(.*?)<', panel), panel.count('class="when"')) == (days, 4)


@pytest.mark.parametrize("columns", [["time", "message"], ["time", "order_id", "step"]])
def test_a_session_is_one_alert_that_shows_its_lines_and_later_ones_raise_no_other(
    lead, dataset, client, run_jobs, columns
):
    lines = orders({140: ODD_ORDERS[40]})
    upload(lead, dataset, lines[columns], run_jobs)

    alert = claim_next(lead, dataset)

    assert sorted(alert.keys) == [alert.key - alert.row + 1 + place for place in lines.index[lines["number"] == 140]]
    assert Shown(alert).reasons[0].text.startswith('Session "ord_7140" lacks "Payment taken')
    client.force_login(lead)
    assert client.get(reverse("alert-lines", args=[dataset.pk, alert.pk])).text.count('class="covered"') == 3

    record_verdict(lead, alert, "confirm")
    late = orders({140: ["Price overridden"]}).query("number == 140").assign(time=lines["time"].max())
    upload(lead, dataset, late[columns], run_jobs)

    assert dataset.alerts.count() > 1
    assert [each for each in dataset.alerts.all() if "ord_7140" in str(each.cells)] == [alert]
