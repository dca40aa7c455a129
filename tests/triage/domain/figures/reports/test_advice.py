from datetime import timedelta

import pytest
from django.utils.timezone import now

from tests.support.factories import make_alert, make_queue
from tests.support.review_history import make_history
from triage.domain.figures.reports.advice import Action, capacity_advice, set_trial_week
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.recalibration import update_policy
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.capacity import capacity_today


@pytest.fixture(autouse=True)
def history(dataset, analyst):
    dataset.capacity = 40
    dataset.save()
    make_history(dataset, analyst, days=8, rows_a_day=300, base_rate=0.4)


def test_a_trial_week_is_offered_runs_seven_days_and_is_then_judged_by_its_counts(lead, dataset, time_machine):
    advice = capacity_advice(Report(dataset))
    assert (advice.action, advice.value) == (Action.TRY_CAPACITY, 20)

    for _ in range(2):
        set_trial_week(lead, dataset, advice.value)
    assert (capacity_today(dataset), capacity_advice(Report(dataset)).action) == (60, Action.REVIEW)
    for _ in range(20):
        make_alert(make_queue(dataset), "confirm")
    time_machine.move_to(now() + timedelta(days=6))
    assert capacity_today(dataset) == 60
    time_machine.shift(timedelta(days=1))

    advice = capacity_advice(Report(dataset))
    assert (capacity_today(dataset), advice.action, advice.value) == (40, Action.SET_CAPACITY, 60)
    update_dataset(lead, dataset, capacity=60)
    assert capacity_advice(Report(dataset)).action != Action.SET_CAPACITY


def test_fewer_reviews_are_advised_where_the_last_cost_more_than_they_found(lead, dataset):
    dataset.alerts.filter(place__gt=19).update(decision="reject")
    assert capacity_advice(Report(dataset)).action == Action.REVIEW

    update_policy(lead, dataset, review_cost=10, find_value=50)

    assert capacity_advice(Report(dataset)).value == 20


def test_a_team_is_judged_by_the_slots_that_each_day_had(dataset):
    earlier = dataset.queues.filter(date__lte=dataset.today - timedelta(days=3))
    dataset.alerts.filter(queue__in=earlier, rank__gt=10).delete()
    assert "the team has used 170 of 280 slots" in capacity_advice(Report(dataset)).text

    earlier.update(capacity=10)

    assert "the team has used" not in capacity_advice(Report(dataset)).text
