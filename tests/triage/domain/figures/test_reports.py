from datetime import timedelta

import numpy as np
import pytest

from detection.errors import InputError
from detection.evaluation.precision import Tally
from detection.ranking.picks import Selection
from detection.tables.roles import Roles
from tests.support.factories import make_alert, make_queue
from tests.support.review_history import make_history
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.figures.reports.breakdown import LISTED, breakdown_of
from triage.domain.figures.reports.report import Report
from triage.domain.ranking.queues.pool_profiles import record_pool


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


def test_second_reviews_flagged_rows_and_waiting_alerts_are_not_counted(dataset, queue):
    first = make_alert(queue, "confirm")
    make_alert(queue, "reject", slot="second", repeats=first, key=first.key)
    make_alert(queue, "confirm", slot="flagged", rank=None, place=None)
    make_alert(queue)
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
    assert report.sentence == "In the last 30 days, 0 of 5 reviews found something real."


def test_amounts_are_those_confirmed_and_times_those_known(dataset, queue):
    make_alert(queue, "confirm", amount=100.5, review_seconds=10)
    make_alert(queue, "confirm", amount=None)
    make_alert(queue, "reject", amount=999, review_seconds=30)
    totals = Report(dataset).totals
    assert (totals.amount_confirmed, totals.amount_a_review, totals.seconds_a_review) == (100.5, 33.5, 20)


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


def test_misses_count_each_row_once_though_it_waits_for_days(dataset, analyst):
    dataset.capacity, dataset.audit_share = 200, 0.5
    truth = make_history(dataset, analyst, days=8, base_rate=0.08, backlog=5)
    report = Report(dataset)
    assert (report.misses.census.rows, report.misses.census.found) == (truth.rows, truth.found)
    assert report.misses.missed.low < truth.incidents - truth.found < report.misses.missed.high
    assert report.misses.missed.high < truth.incidents
    assert report.plan.now.finds.value == pytest.approx(truth.found / 8)
    assert report.plan.now.share_caught.value == pytest.approx(report.misses.recall.value, rel=0.05)
    assert "The team caught about" in report.sentence


def test_moving_the_period_by_a_day_hardly_moves_the_plan(dataset, analyst):
    dataset.capacity = 50
    make_history(dataset, analyst, days=8, base_rate=0.1)

    gains = [Report(dataset, since=dataset.today - timedelta(days)).plan.extra_finds.value for days in (7, 6, 5)]

    assert max(gains) < 1.25 * min(gains)


def test_the_planners_share_caught_at_todays_capacity_is_the_recall(dataset, analyst):
    dataset.capacity = 40
    make_history(dataset, analyst, base_rate=0.1)

    report = Report(dataset)

    assert report.plan.now.share_caught == report.misses.recall
