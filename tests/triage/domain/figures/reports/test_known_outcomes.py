"""The reports on real rankings, against counts of the test's own."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils.timezone import now

from detection.evaluation.intervals import Range
from detection.evaluation.precision import Tally
from detection.tables.conditions import Condition, Operator
from tests.support.factories import api_for
from tests.support.labelled_dataset import as_file, load
from tests.support.labelled_payments import payments
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts
from triage.domain.desk.review.claims import claim_next
from triage.domain.figures.reports.advice import Action, capacity_advice, misses_advice, threshold_advice
from triage.domain.figures.reports.drift import notices_of
from triage.domain.figures.reports.misses import draw_sample
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.summary import summary_of
from triage.domain.figures.threshold.calibrations import policy_of
from triage.domain.figures.threshold.recalibration import apply_line, preview, request_recalibration
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.domain.ranking.queues.rulebook import add_rule
from triage.domain.ranking.queues.today import refill_queue
from triage.domain.store.storage.rows import read_rows
from triage.models import Rule

ROWS = payments(200, every=4)
"""50 incidents."""


@pytest.fixture
def hidden(lead, dataset, run_jobs):
    dataset.capacity = 30
    return load(lead, dataset, run_jobs, ROWS, label=None)


def review(user, dataset, mistakes=0):
    while alert := claim_next(user, dataset):
        record_verdict(user, alert, "confirm" if alert.cells["fraud"] and mistakes <= 0 else "reject")
        mistakes -= alert.cells["fraud"]
    return {alert.cells["payment_id"] for alert in dataset.alerts.decided()}


def review_at_once(user, dataset):
    waiting = list(dataset.alerts.waiting().filter(queue__date=dataset.today))
    for decision, is_real in (("confirm", True), ("reject", False)):
        record_verdicts(user, dataset, [each.pk for each in waiting if each.cells["fraud"] == is_real], decision)


def send(lead, dataset, run_jobs, rows=ROWS):
    import_outcomes(lead, dataset, as_file(rows[["payment_id", "fraud"]]))
    run_jobs()


def test_with_every_outcome_known_each_figure_is_a_count(lead, hidden, run_jobs, client):
    reviewed = ROWS["payment_id"].isin(review(lead, hidden, mistakes=1))
    missed = ROWS[~reviewed].query("fraud == 1")["payment_id"]
    found = 50 - len(missed) - 1
    send(lead, hidden, run_jobs)

    api, url = api_for(lead), f"/api/v1/datasets/{hidden.pk}/report/"
    figures, listed = api.get(f"{url}figures/").json(), api.get(f"{url}misses/").json()["results"]

    assert figures["known_misses"] == figures["misses"]["missed"]["high"] == len(missed) > 0
    assert figures["misses"]["recall"] == dict.fromkeys(["value", "low", "high"], pytest.approx(found / 50))
    assert (figures["basis"]["base_rate"], figures["disagreement"]["rejected_but_incident"]) == (0.25, 1)
    assert max(outlook["finds_interval"]["high"] for outlook in figures["plan"]["outlooks"]) <= 50
    assert {miss["cells"]["payment_id"] for miss in listed} == set(missed)
    places = [miss["place"] for miss in listed]
    assert places == sorted(set(places))
    largest = ROWS.nlargest(30, "amount").query("fraud == 1")["amount"]
    assert [each["stopped"] for each in figures["baselines"]] == [None, pytest.approx(largest.sum())]
    client.force_login(lead)
    assert listed[0]["cells"]["payment_id"] in client.get(reverse("misses", args=[hidden.pk])).text


def test_a_confirmation_that_an_outcome_overturns_is_no_find(lead, hidden, run_jobs):
    record_verdict(lead, claim_next(lead, hidden), "confirm")
    send(lead, hidden, run_jobs, ROWS.assign(fraud=0))

    report = Report(hidden)

    assert (report.misses.found, report.rows.disagreement.confirmed_but_normal) == (0, 1)
    assert (report.ranking.evidence.decided, report.ranking.evidence.confirmed) == (1, 0)
    assert report.totals.tally.confirmed == 1


def test_a_list_of_some_incidents_is_the_least_that_was_missed(lead, hidden, run_jobs):
    reviewed = ROWS["payment_id"].isin(review(lead, hidden))
    send(lead, hidden, run_jobs, ROWS[~reviewed].query("fraud == 1").head(5))

    misses = Report(hidden).misses

    assert (misses.known, misses.unknown, misses.rows) == (5, 165, 200)
    assert misses.missed.low == 5
    assert Report(hidden).rows.disagreement.rejected == hidden.alerts.filter(decision="reject").count() > 0


def test_labelled_rows_are_known_misses_that_no_capacity_would_find(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, ROWS)

    report = Report(dataset)

    assert (report.known_misses, report.misses.missed, report.basis.base_rate) == (
        50,
        Range(50, 50),
        0.25,
    )
    assert (report.rows.servable.rows, capacity_advice(report).action) == (0, Action.ADD_ROWS)


def test_a_flagged_row_is_found_and_not_missed(lead, hidden, run_jobs):
    keys = read_rows(hidden, []).keys[ROWS["fraud"] == 1]
    flag_row(lead, hidden, int(keys[0]))
    run_jobs()
    assert (Report(hidden).misses.found, Report(hidden).misses.rows) == (1, 200)
    assert "found 1 incident (1 of them as related or flagged rows)" in summary_of(Report(hidden))[0]

    send(lead, hidden, run_jobs)

    assert (Report(hidden).misses.found, Report(hidden).known_misses) == (1, 49)


def test_known_misses_outlast_the_period(lead, hidden, run_jobs):
    send(lead, hidden, run_jobs)

    with time_machine.travel(now() + timedelta(days=40)):
        refill_queue(hidden)
        assert Report(hidden).known_misses == 50


def test_a_backlog_is_no_daily_volume_and_its_line_has_one_precision(lead, hidden, run_jobs):
    review(lead, hidden)
    with time_machine.travel(now() + timedelta(days=1)):
        refill_queue(hidden)
        apply_line(lead, hidden)
        record_verdict(lead, claim_next(lead, hidden), "reject")
        report = Report(hidden)

        assert report.overflow.arriving == 0
        assert report.line == preview(hidden, policy_of(hidden)).before
        assert report.line.volume <= 60


def test_learning_and_an_import_of_outcomes_are_no_drift(lead, hidden, run_jobs):
    for day in range(3):
        with time_machine.travel(now() + timedelta(days=day)):
            refill_queue(hidden)
            review_at_once(lead, hidden)
            send(lead, hidden, run_jobs, ROWS[40 * day : 40 * day + 40])

    assert notices_of(hidden) == []


def test_the_planner_promises_nothing_from_an_empty_pool(lead, dataset, run_jobs):
    dataset.capacity = 60
    load(lead, dataset, run_jobs, ROWS[:60], label=None)
    review_at_once(lead, dataset)

    report = Report(dataset)

    assert capacity_advice(report).action == threshold_advice(report).action == Action.ADD_ROWS
    assert report.line.precision_range == Range(0.25, 0.25), "audits above the line are counted too"


def test_precision_at_k_does_not_follow_the_order_of_clicks(lead, hidden):
    ranked = list(hidden.alerts.exclude(slot="audit").order_by("position").values_list("pk", flat=True))
    record_verdicts(lead, hidden, [ranked[18]], "confirm")
    assert Report(hidden, k=1).at_k == Tally(unreviewed=1)

    record_verdicts(lead, hidden, [*ranked[:2], *ranked[10:18]], "confirm")
    record_verdicts(lead, hidden, ranked[2:10], "reject")

    assert Report(hidden, k=5).at_k == Tally(confirmed=2, rejected=3)


def test_a_past_period_keeps_its_own_threshold_and_gets_no_advice(lead, hidden, run_jobs, time_machine):
    review_at_once(lead, hidden)
    first, day = apply_line(lead, hidden), hidden.today
    before = Report(hidden).overflow
    time_machine.move_to(now() + timedelta(days=1))
    refill_queue(hidden)
    review_at_once(lead, hidden)
    assert apply_line(lead, hidden).threshold != first.threshold

    report = Report(hidden, until=day)

    assert (report.calibration, report.overflow, capacity_advice(report)) == (first, before, None)


def test_importing_every_outcome_leaves_the_days_pool_as_it_was(lead, hidden, run_jobs):
    review_at_once(lead, hidden)
    run_jobs()
    pool = Report(hidden).ranking.pool

    send(lead, hidden, run_jobs)

    assert (Report(hidden).ranking.pool, Report(hidden).waiting) == (pool, 0)
    assert Report(hidden).overflow.rows > 0


def test_misses_that_a_mute_hid_are_put_down_to_it_and_link_to_their_rows(lead, hidden, run_jobs, client):
    rule = Rule(dataset=hidden, kind="mute")
    rule.conditions = [Condition("amount", Operator.IS_ABOVE, "400")]
    add_rule(lead, rule)
    run_jobs()
    review_at_once(lead, hidden)
    send(lead, hidden, run_jobs)

    advice = misses_advice(Report(hidden))
    listed = api_for(lead).get(f"/api/v1/datasets/{hidden.pk}/report/misses/").json()["results"]

    assert (advice.action, advice.value) == (Action.EDIT_RULE, rule.pk)
    muted = {miss["cells"]["payment_id"] for miss in listed if miss["rule"] == rule.pk}
    assert muted == set(ROWS.query("amount > 400")["payment_id"])
    client.force_login(lead)
    link = re.search(r'href="([^"]*key=\d+)"', client.get(reverse("misses", args=[hidden.pk])).text)[1]
    assert [each.row.cells for each, _ in client.get(link).context["table"].lines] == [listed[0]["cells"]]


def test_a_miss_that_two_rules_hid_is_explained_once(lead, hidden, run_jobs):
    rules = [Rule(dataset=hidden, kind="mute") for _ in range(2)]
    for rule, limit in zip(rules, ("400", "420"), strict=True):
        rule.conditions = [Condition("amount", Operator.IS_ABOVE, limit)]
        add_rule(lead, rule)
    run_jobs()
    send(lead, hidden, run_jobs)
    hidden.rules.update(removed_at=now())

    unexplained = len(ROWS.query("fraud == 1 and amount <= 400"))
    assert f"the {unexplained} missed incidents" in misses_advice(Report(hidden)).text


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York"])
def test_a_period_may_span_the_whole_calendar(lead, hidden, zone):
    update_dataset(lead, hidden, timezone=zone)
    review_at_once(lead, hidden)

    answer = api_for(lead).get(f"/api/v1/datasets/{hidden.pk}/report/figures/?since=0001-01-01&until=9999-12-31")

    assert answer.json()["totals"]["tally"]["reviewed"] == 30


def test_a_sample_is_drawn_once_narrows_the_bound_and_costs_later_days_no_audit(lead, hidden, run_jobs, time_machine):
    review_at_once(lead, hidden)
    before = Report(hidden).misses
    size = before.sample_size(within=10)

    for _ in range(2):
        draw_sample(lead, hidden, size)
    run_jobs()
    review_at_once(lead, hidden)

    after = Report(hidden).misses
    assert (after.audits, hidden.alerts.count()) == (before.audits + size, 30 + size)
    assert 50 - after.found <= after.missed_at_most < before.missed_at_most / 2
    time_machine.move_to(now() + timedelta(days=1))
    assert refill_queue(hidden).alerts.filter(slot="audit").count() == 1


def test_a_sample_that_is_taken_back_leaves_the_usual_queue(lead, hidden, run_jobs):
    claim_next(lead, hidden)

    for size in (40, 0):
        draw_sample(lead, hidden, size)
        run_jobs()

    assert (hidden.alerts.count(), hidden.alerts.filter(slot="audit").count()) == (30, 1)


def test_a_queue_that_is_no_better_than_chance_is_told_to_the_lead(lead, dataset, run_jobs, client):
    dataset.capacity, rows = 60, payments(400, every=1000)
    rows["fraud"] = (rows["noise"].abs() < 0.02).astype(int)
    load(lead, dataset, run_jobs, rows, label=None)
    review_at_once(lead, dataset)

    request_recalibration(lead, dataset)
    run_jobs()

    client.force_login(lead)
    for url in (reverse("dashboard", args=[dataset.pk]), reverse("inbox")):
        assert client.get(url).text.count("no better than chance") == 1


def test_a_good_queue_is_not(lead, hidden):
    update_dataset(lead, hidden, capacity=60)
    refill_queue(hidden)
    review_at_once(lead, hidden)

    assert not Report(hidden).is_like_chance
