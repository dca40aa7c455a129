from datetime import timedelta

import numpy as np
import pytest

from detection.errors import InputError
from detection.evaluation.precision import Tally
from detection.money import Money
from detection.ranking.picks import Selection
from detection.tables.roles import Roles
from tests.support.factories import make_alert, make_queue
from tests.support.review_history import make_history
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.figures.reports.breakdown import LISTED, breakdown_of
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.summary import Worth, summary_of, worth_of
from triage.domain.figures.threshold.recalibration import update_policy
from triage.domain.outgoing.notifications import subscribe
from triage.domain.ranking.queues.pool_profiles import record_pool
from triage.domain.upkeep.announcements import announce_routine
from triage.models import EventType


def days_ago(dataset, days):
    return make_queue(dataset, dataset.today - timedelta(days))


def test_precision_at_k_pools_each_dates_first_k_with_audits_aside(dataset, queue):
    yesterday = days_ago(dataset, 1)
    for decision in ("confirm", "unsure", "confirm"):
        make_alert(yesterday, decision)
    make_alert(queue, "confirm", slot="audit", audit_probability=0.01)
    for decision in ("reject", "confirm", "reject"):
        make_alert(queue, decision)
    report = Report(dataset, k=2)
    assert report.at_k == report.at_every_k[2] == Tally(confirmed=2, rejected=1, unsure=1)
    assert [day.first_k.precision.value for day in report.days] == [1, 0.5]
    assert report.totals.tally == Tally(confirmed=4, rejected=2, unsure=1)


def test_second_reviews_and_flagged_rows_are_not_counted(dataset, queue):
    first = make_alert(queue, "confirm")
    make_alert(queue, "reject", slot="second", repeats=first, key=first.key)
    make_alert(queue, "confirm", slot="flagged", rank=None, place=None)
    assert Report(dataset).totals.tally == Tally(confirmed=1)


def test_only_the_latest_verdict_counts(dataset, queue, analyst):
    corrected, undone = make_alert(queue, "reject", analyst), make_alert(queue, "reject", analyst)
    record_verdict(analyst, corrected, "confirm")
    undo_verdict(analyst, undone)
    assert Report(dataset).at_k == Tally(confirmed=1, unreviewed=1)


def test_a_period_includes_both_of_its_ends(dataset):
    for days in range(4):
        make_alert(days_ago(dataset, days), "confirm")
    report = Report(dataset, since=dataset.today - timedelta(2), until=dataset.today - timedelta(1))
    assert report.at_k == Tally(confirmed=2)
    with pytest.raises(InputError, match="Swap the dates"):
        Report(dataset, since=dataset.today + timedelta(1))


def test_five_rejections_give_a_precision_of_zero_and_no_recall(dataset, queue):
    for _ in range(5):
        make_alert(queue, "reject")
    report = Report(dataset, k=500)
    assert (report.at_k, report.deepest) == (Tally(rejected=5), 5)
    assert (report.misses.recall, report.misses.missed_at_most, report.plan) == (None, 0, None)
    assert summary_of(report)[0].endswith("5 reviews found 0 incidents.")


def test_amounts_are_those_confirmed_and_times_those_known(dataset, queue):
    make_alert(queue, "confirm", amount=100.5, review_seconds=10)
    make_alert(queue, "confirm", amount=None)
    make_alert(queue, "reject", amount=999, review_seconds=30)
    totals = Report(dataset).totals
    assert (totals.amount_confirmed.single, totals.amount_a_review.single, totals.seconds_a_review) == (100.5, 33.5, 20)


def test_the_breakdown_counts_each_alert_once_in_each_table(dataset, queue, analyst, lead):
    dataset.roles = Roles(categories=("shop",))
    make_alert(queue, "confirm", analyst, source="knn", category="books")
    make_alert(queue, "reject", lead, source="knn")
    make_alert(queue, "confirm", lead, source="learner", category="books")
    breakdown = breakdown_of(Report(dataset))
    tables = (breakdown.by_detector, breakdown.by_category, breakdown.by_analyst)
    assert [[(group.name, group.totals.tally) for group in table] for table in tables] == [
        [("knn", Tally(1, 1)), ("learner", Tally(1))],
        [("books", Tally(2)), ("(blank)", Tally(0, 1))],
        [(lead.username, Tally(1, 1)), (analyst.username, Tally(1))],
    ]


def test_small_categories_are_added_up_rather_than_dropped(dataset, queue):
    dataset.roles = Roles(categories=("shop",))
    for number in range(LISTED + 3):
        make_alert(queue, "confirm", category=f"shop {number}")
    last = breakdown_of(Report(dataset)).by_category[-1]
    assert (last.name, last.totals.tally) == ("(3 others)", Tally(3))


def test_rows_that_a_rule_hides_on_several_days_are_not_added_up(dataset, lead):
    rule = dataset.rules.create(kind="mute", stored_conditions=[], created_by=lead)
    for days, rows in ((1, 40), (0, 30)):
        dataset.queues.filter(pk=days_ago(dataset, days).pk).update(hidden={rule.pk: rows})
    (hidden,) = breakdown_of(Report(dataset)).hidden_by_rules
    assert (hidden.days, hidden.rows_on_last_day, hidden.most_rows_on_a_day) == (2, 30, 40)


def test_a_reranking_leaves_served_alerts_in_the_days_pool(queue):
    make_alert(queue, "confirm", key=1, score=0.9)
    make_alert(queue, key=2, score=0.8)
    record_pool(queue, Selection((), np.array([2, 3]), np.array([0.8, 0.1])))
    assert queue.pool["profile"] == {"scores": (0.9, 0.8, 0.1), "counts": (1, 2, 3)}


def test_alerts_that_nobody_opened_are_unreviewed(dataset, queue):
    for decision in ("confirm", "reject", "", "", ""):
        make_alert(queue, decision)
    make_alert(queue, slot="audit")
    make_alert(queue)

    assert Report(dataset).totals.tally.unreviewed == 5
    assert [Report(dataset, k=k).at_k.unreviewed for k in (2, 3, 5, 6, None)] == [0, 1, 3, 4, 4]


def test_the_plan_counts_what_a_shorter_queue_held(dataset, analyst):
    dataset.capacity, dataset.audit_share = 40, 0
    make_history(dataset, analyst, base_rate=0.1)

    plan = Report(dataset).plan

    finds = {k: dataset.alerts.filter(place__lte=k, decision="confirm").count() / 4 for k in (10, 20, 30, 40)}
    assert {outlook.reviews: outlook.finds for outlook in plan.outlooks} == finds


def test_the_summary_says_whether_the_reviews_paid(dataset, queue, lead):
    dataset.roles = Roles(amount="amount")
    for decision in ("confirm", "reject", "unsure"):
        make_alert(queue, decision, amount=90, review_seconds=1800 if decision == "reject" else None)
    assert summary_of(Report(dataset))[0].endswith("1 incident worth 90. That pays if a review costs less than 30.00.")

    update_policy(lead, dataset, review_cost=10)
    stopped = Money({"": 90})
    assert worth_of(Report(dataset)) == Worth(1, stopped, recovered=Money(), reviews=3, hours=1.5, cost=30, value=90)
    assert summary_of(Report(dataset))[0].endswith("That paid, with 60 to spare.")

    update_policy(lead, dataset, find_value=25)
    assert summary_of(Report(dataset))[0].endswith("That did not pay: it fell 5 short.")


def test_the_trend_is_against_as_many_days_before(dataset):
    for days, decision in ((14, "confirm"), (13, "reject"), (7, "reject"), (6, "confirm")):
        for _ in range(8):
            make_alert(days_ago(dataset, days), decision)

    summary = summary_of(Report(dataset, since=dataset.today - timedelta(6)))

    assert "100% of the queue's alerts were real, up from 0% in the period before." in summary


def test_the_weekly_summary_is_the_first_screen_of_last_week(dataset, lead, time_machine):
    time_machine.move_to("2026-03-11 12:00+00:00")
    make_alert(days_ago(dataset, 7), "confirm")
    subscribe(lead, dataset, [EventType.WEEKLY_SUMMARY])

    announce_routine(dataset)

    week = Report(dataset, since=dataset.today - timedelta(9), until=dataset.today - timedelta(3))
    assert dataset.events.get(type=EventType.WEEKLY_SUMMARY).data["text"].splitlines() == summary_of(week)
    assert summary_of(week)[0].startswith("From 2 Mar 2026 to 8 Mar 2026, 1 review found 1 incident.")
