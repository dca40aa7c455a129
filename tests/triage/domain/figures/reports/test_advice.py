from datetime import timedelta

import pytest

from tests.support.review_history import make_history
from triage.domain.figures.reports.advice import Action, capacity_advice
from triage.domain.figures.reports.report import Report
from triage.domain.intake.datasets.settings import update_dataset


@pytest.fixture(autouse=True)
def history(dataset, analyst):
    dataset.capacity = 40
    dataset.save()
    make_history(dataset, analyst, days=8, rows_a_day=300, base_rate=0.4)


def test_advice_that_was_followed_is_not_given_again(lead, dataset):
    advice = capacity_advice(Report(dataset))
    assert advice.action == Action.SET_CAPACITY

    update_dataset(lead, dataset, capacity=advice.value)
    dataset.refresh_from_db()

    assert capacity_advice(Report(dataset)).text.startswith(f"Try the new capacity of {advice.value} ")


def test_a_team_is_judged_by_the_slots_that_each_day_had(dataset):
    earlier = dataset.queues.filter(date__lte=dataset.today - timedelta(days=3))
    dataset.alerts.filter(queue__in=earlier, rank__gt=10).delete()
    assert "the team has used 21 of its 40 slots" in capacity_advice(Report(dataset)).text

    earlier.update(capacity=10)

    assert "the team has used" not in capacity_advice(Report(dataset)).text
