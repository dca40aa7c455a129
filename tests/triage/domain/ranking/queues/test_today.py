from datetime import UTC, date, datetime, timedelta

import pandas as pd
import pytest
from django.utils import timezone

from detection.ranking.settings import RankingSettings
from tests.support.factories import make_user
from tests.support.feeds import payments, review, upload
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import assign, claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues import slots
from triage.domain.ranking.queues.today import add_slots, capacity_today, refill_queue, todays_queue
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import read_rows
from triage.domain.upkeep.accounts.members import set_member
from triage.domain.upkeep.schedule import tick

FROZEN = ("pk", "rank", "score", "reasons")


@pytest.fixture
def fed(dataset, lead, run_jobs):
    return upload(lead, dataset, payments(), run_jobs)


def test_the_queue_holds_as_many_alerts_as_the_capacity_however_often_it_is_ranked(dataset, fed, analyst, run_jobs):
    served = []
    while alerts := review(analyst, dataset, limit=3):
        served += alerts
        run_jobs()
    assert [alert.rank for alert in served] == list(range(1, 11))
    assert len({alert.key for alert in served}) == 10
    assert all(1 <= len(alert.reasons) <= 3 for alert in served)


def test_a_served_alert_is_frozen_while_the_rest_are_ranked_again(dataset, fed, lead, run_jobs):
    review(lead, dataset, limit=2)
    claim_next(lead, dataset)
    before = list(dataset.alerts.served().order_by("rank").values_list(*FROZEN))
    later = upload(lead, dataset, payments(start="2024-03-02", seed=1), run_jobs)
    assert list(dataset.alerts.served().order_by("rank").values_list(*FROZEN)) == before
    assert dataset.alerts.waiting().filter(upload=later).exists()
    assert dataset.alerts.count() == 10


def test_alerts_served_while_a_ranking_runs_are_neither_repeated_nor_over_capacity(dataset, fed, analyst, monkeypatch):
    def pick_while_an_analyst_works(*arguments, **options):
        review(analyst, dataset, limit=4)
        return pick(*arguments, **options)

    pick = slots.pick
    monkeypatch.setattr(slots, "pick", pick_while_an_analyst_works)
    queue = refill_queue(dataset)
    assert (queue.alerts.served().count(), queue.alerts.values("key").distinct().count()) == (4, 10)
    assert queue.alerts.count() == 10


def test_an_assigned_alert_outlasts_a_new_ranking(dataset, fed, lead, analyst, run_jobs):
    last = dataset.alerts.order_by("position").last()
    assign(lead, dataset, [last.pk], analyst)
    upload(lead, dataset, payments(2000, start="2024-03-02", seed=1), run_jobs)
    assert claim_next(analyst, dataset) == last


def test_more_slots_are_given_on_request_and_recorded(dataset, fed, analyst):
    review(analyst, dataset)
    add_slots(analyst, dataset, 4)
    assert [alert.rank for alert in review(analyst, dataset)] == [11, 12, 13, 14]
    change = dataset.changes.latest("pk")
    assert (change.user, change.before, change.after) == (analyst, "10", "14")


@pytest.mark.parametrize(("capacity", "left"), [(2, 0), (5, 2), (12, 9)])
def test_a_new_capacity_holds_at_once(dataset, fed, lead, capacity, left):
    review(lead, dataset, limit=3)
    update_dataset(lead, dataset, capacity=capacity)
    assert len(review(lead, dataset)) == left


def test_the_next_visit_builds_a_missing_queue_and_undecided_rows_return(dataset, lead, run_jobs, time_machine):
    upload(lead, dataset, payments(4), run_jobs)
    review(lead, dataset, limit=1)
    record_verdict(lead, claim_next(lead, dataset), "unsure")
    left = set(dataset.alerts.open().values_list("key", flat=True))
    claim_next(lead, dataset)
    time_machine.move_to(timezone.now() + timedelta(days=3))
    assert {alert.key for alert in review(lead, dataset)} == left
    assert dataset.queues.count() == 2


def test_audits_are_carried_over_days_when_the_capacity_is_small(dataset, fed, analyst, time_machine):
    for _ in range(4):
        review(analyst, dataset)
        time_machine.move_to(timezone.now() + timedelta(days=1))
    audits = dataset.alerts.served().filter(slot="audit")
    assert [alert.audit_probability > 0 for alert in audits] == [True, True]


def test_a_flagged_row_teaches_the_ranker_outside_capacity_and_precision(dataset, fed, analyst):
    key = min(set(read_rows(dataset, []).keys.tolist()) - set(keys_of(dataset)))
    flagged = flag_row(analyst, dataset, key, "same card")
    assert flag_row(analyst, dataset, key, "same card") == flagged
    assert key not in [alert.key for alert in review(analyst, dataset)]
    assert (flagged.decision, dataset.alerts.measured().count()) == ("confirm", 10)


def keys_of(dataset):
    return dataset.alerts.values_list("key", flat=True)


def test_the_scheduler_builds_one_queue_a_local_date_across_a_clock_change(dataset, lead, run_jobs, time_machine):
    time_machine.move_to(datetime(2030, 10, 26, 20, tzinfo=UTC))
    update_dataset(lead, dataset, timezone="Europe/Paris")
    upload(lead, dataset, payments(30), run_jobs)
    built = []
    for _ in range(28):
        tick()
        run_jobs()
        built.append(dataset.queues.latest("date").date)
        time_machine.shift(timedelta(hours=1))
    assert [built.count(date(2030, 10, day)) for day in (26, 27, 28)] == [2, 25, 1]
    assert dataset.jobs.filter(kind="recalibrate").count() == 3


def test_capacity_follows_the_weekday_and_days_off(dataset, lead, time_machine):
    update_dataset(lead, dataset, weekday_capacity=[20, None, None, None, None, 0, 0], days_off=["2030-01-09"])
    week = []
    for day in range(7, 14):
        time_machine.move_to(datetime(2030, 1, day, 12, tzinfo=UTC))
        week.append(capacity_today(dataset))
    assert week == [20, 10, 0, 10, 10, 0, 0]


def test_capacity_can_be_the_sum_of_the_reviewers_who_work_today(dataset, lead, analyst, viewer):
    set_member(lead, dataset, lead, capacity=5)
    set_member(lead, dataset, analyst, capacity=30)
    set_member(lead, dataset, make_user(), role="analyst", capacity=40, days_off=[dataset.today.isoformat()])
    update_dataset(lead, dataset, capacity_per_analyst=True)
    assert todays_queue(dataset).size == 35


def test_a_reason_that_quotes_a_nul_can_be_stored(dataset, lead, run_jobs):
    upload(lead, dataset, pd.DataFrame({"kind": ["a", "b"] * 30 + ["x\0y"]}), run_jobs)
    assert '"x\ufffdy"' in Shown(dataset.alerts.get(row=61)).reasons[0].text


def test_a_group_served_while_a_ranking_runs_does_not_return_under_a_new_row(dataset, lead, run_jobs, monkeypatch):
    update_dataset(lead, dataset, audit_share=0)
    rows = payments()
    upload(lead, dataset, rows, run_jobs)
    update_dataset(lead, dataset, ranking=RankingSettings(group_by="card"))
    run_jobs()
    card, pick = dataset.alerts.get(position=1).cells["card"], slots.pick

    def pick_while_someone_claims(*args, **options):
        claim_next(lead, dataset)
        return pick(*args, **options)

    monkeypatch.setattr(slots, "pick", pick_while_someone_claims)
    upload(lead, dataset, rows.tail(1).assign(card=card, amount=1e6, country="BR"), run_jobs)
    assert [alert.cells["card"] for alert in dataset.alerts.all()].count(card) == 1


def test_a_slow_ranking_does_not_undo_a_later_one(dataset, fed, lead, monkeypatch):
    def pick_while_the_capacity_rises(*arguments, **options):
        monkeypatch.undo()
        update_dataset(lead, dataset, capacity=15)
        refill_queue(dataset)
        return slots.pick(*arguments, **options)

    monkeypatch.setattr(slots, "pick", pick_while_the_capacity_rises)
    assert refill_queue(dataset).alerts.count() == 15
