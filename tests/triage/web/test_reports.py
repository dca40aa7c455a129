import csv
import html
import io
import re
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils.timezone import now
from playwright.sync_api import expect

from tests.support.factories import make_alert, make_user
from tests.support.labelled_dataset import load
from tests.support.labelled_payments import payments
from tests.support.review_history import make_history
from triage.domain.desk.cases.lifecycle import close_case, open_case
from triage.domain.figures.threshold.recalibration import update_policy

PAGES = ["dashboard", "breakdown", "misses", "planner", "threshold"]


@pytest.fixture
def get(client, dataset, lead):
    client.force_login(lead)
    return lambda name, **query: client.get(reverse(name, args=[dataset.pk]), query)


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


@pytest.mark.parametrize("days", [0, 1, 6])
def test_every_report_states_its_basis_and_downloads(get, dataset, lead, days):
    make_history(dataset, lead, days=days)
    for name in PAGES:
        assert all(words in get(name).text for words in ("Base rate", "10 reviews a day", "each row once"))
        basis = rows_of(get(name, format="csv"))[0]
        assert (basis["table"], basis["counts"]) == ("basis", "points")


def test_outsiders_see_no_report_and_analysts_cannot_move_the_line(client, dataset, analyst):
    client.force_login(make_user("lead"))
    assert {client.get(reverse(name, args=[dataset.pk])).status_code for name in PAGES} == {404}
    client.force_login(analyst)
    actions = ("threshold-policy", "threshold-preview", "recalibrate")
    assert {client.post(reverse(name, args=[dataset.pk])).status_code for name in actions} == {403}


def test_a_k_beyond_the_queue_is_said_plainly(get, queue):
    for _ in range(5):
        make_alert(queue, "reject")
    text = get("breakdown", k=100).text
    assert "0 of 5 were real: 0%, with a 90% interval of 0% to 35%" in text
    assert "No day served more than 5 alerts" in text


@pytest.mark.parametrize("query", [{"k": 0}, {"since": "soon"}, {"since": "9999-12-31"}])
def test_a_bad_period_shows_the_form_and_no_figures(get, query):
    response = get("dashboard", **query)
    assert (response.status_code, "Base rate" in response.text) == (400, False)


def test_the_dashboard_counts_the_periods_cases_and_their_time_to_close(get, dataset, lead):
    with time_machine.travel(now() - timedelta(days=40)):
        close_case(lead, open_case(lead, dataset, title="Old"), "incident")
    with time_machine.travel(now() - timedelta(hours=5)):
        closed, _ = (open_case(lead, dataset, title=title) for title in ("Closed", "Open"))
    close_case(lead, closed, "incident")

    [cases] = [row for row in rows_of(get("dashboard", format="csv")) if row["table"] == "cases"]

    assert [cases[name] for name in ("opened", "closed", "open_now", "outcomes_incident")] == ["2", "1", "1", "1"]
    assert float(cases["median_hours_to_close"]) == pytest.approx(5, abs=0.1)
    assert "2 opened in this period" in get("dashboard").text


def test_users_text_stays_text(get, queue):
    make_alert(queue, "confirm", source="=<b>x</b>")
    assert "<b>x</b>" not in get("breakdown").text
    assert rows_of(get("breakdown", format="csv"))[-1]["name"] == "'=<b>x</b>"


@pytest.mark.parametrize("days", [3, 12])
def test_the_dashboard_makes_no_more_queries_for_more_days(get, dataset, lead, days, django_assert_num_queries):
    make_history(dataset, lead, days=days)
    with django_assert_num_queries(75):
        get("dashboard")


def test_a_lead_previews_a_policy_saves_it_and_rolls_back(
    page, sign_in, live_server, dataset, lead, run_jobs, check_accessibility
):
    dataset.capacity = 40
    make_history(dataset, lead)
    sign_in(lead)
    page.goto(live_server.url + reverse("dashboard", args=[dataset.pk]))
    expect(page.locator("triage-chart canvas")).to_have_count(1)
    check_accessibility(page)
    assert page.pdf(format="A4").count(b"/Type /Page\n") == 1

    page.get_by_role("link", name="Threshold").click()
    expect(page.get_by_text("Apply the line that the policy now gives")).to_be_visible()
    for version, target in enumerate((30, 40), start=1):
        page.get_by_label("Target precision", exact=True).fill(str(target / 100))
        expect(page.locator("#preview")).to_contain_text(f"a precision of {target}%")
        page.get_by_role("button", name="Save and recalibrate").click()
        expect(page.get_by_text("Recalibrating…")).to_be_visible()
        run_jobs()
        expect(page.get_by_text(f"Version {version}, since")).to_be_visible()
    page.get_by_role("button", name="Roll back to version 1").click()
    expect(page.get_by_role("button", name="Release the rollback")).to_be_visible()
    check_accessibility(page)


def test_the_button_beside_the_advice_changes_the_capacity(client, get, dataset, lead):
    make_history(dataset, lead, days=6, base_rate=0.5)

    assert "Try 5 more reviews a day for a week" in get("planner").text
    client.post(reverse("follow-advice", args=[dataset.pk]), {"trial": 5})
    assert "A trial week is running" in get("planner").text
    client.post(reverse("follow-advice", args=[dataset.pk]), {"capacity": 20})

    assert dataset.queues.get(date=dataset.today).capacity == 20


def test_no_report_scrolls_sideways_on_a_phone(page, sign_in, live_server, dataset, lead, run_jobs):
    dataset.capacity = 40
    make_history(dataset, lead)
    update_policy(lead, dataset, needs_approval=True)
    run_jobs()
    sign_in(lead)
    page.set_viewport_size({"width": 360, "height": 740})

    for name in PAGES:
        page.goto(live_server.url + reverse(name, args=[dataset.pk]), wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name


def test_a_suggested_rule_is_previewed_in_one_click(client, get, dataset, lead, run_jobs):
    dataset.capacity, frame = 150, payments(150, every=3).sample(frac=1, random_state=0)
    load(
        lead,
        dataset,
        run_jobs,
        frame.assign(shop=frame["fraud"].map({0: "a", 1: "b"})),
        label=None,
        categories=("shop",),
    )
    # Put the alerts in the rows' shuffled order, under ids that none of them has yet.
    last_id = dataset.alerts.latest("pk").pk
    for alert in dataset.alerts.all():
        dataset.alerts.filter(pk=alert.pk).update(
            id=last_id + alert.row, rank=alert.row, decision="confirm" if alert.cells["fraud"] else "reject"
        )

    links = re.findall(r'href="([^"]*)">Preview', get("suggested-rules").text)

    previews = [client.get(html.unescape(link)).context["preview"] for link in links]
    assert sorted((each.incidents, each.normal) for each in previews) == [(0, 100), (50, 0)]
