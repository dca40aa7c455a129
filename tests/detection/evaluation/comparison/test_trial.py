import numpy as np
import pytest

from detection.errors import InputError
from detection.evaluation.comparison.trial import plan_trial
from tests.support.labelled_payments import labelled, payments


def test_timed_rows_are_cut_by_time_and_training_drops_the_incidents():
    data = labelled(payments().sample(frac=1, random_state=0))

    trial = plan_trial(data)

    split, times = trial.split, data.rows["time"]
    assert [part.sum() for part in (split.first, split.validation, split.test)] == [300, 100, 100]
    assert times[split.first].max() < times[split.validation].min()
    assert times[split.validation].max() < times[split.test].min()
    assert (split.training.sum(), data.incident[split.training].sum()) == (285, 0)
    assert (trial.plan.assumed_rate, trial.plan.k, trial.plan.optimistic) == (0.05, 5, False)


def test_rows_of_one_date_stay_in_one_part():
    frame = payments(1000)
    data = labelled(frame.assign(time=frame["time"].dt.floor("D")))

    split = plan_trial(data).split

    dates = [set(data.rows["time"][part]) for part in (split.first, split.validation, split.test)]
    assert sum(map(len, dates)) == len(set.union(*dates))


def test_untimed_incidents_are_shared_between_validation_and_test():
    data = labelled(payments(400), timed=False)

    trial = plan_trial(data)

    parts = (trial.split.training, trial.split.validation, trial.split.test)
    assert [data.incident[part].sum() for part in parts] == [0, 10, 10]
    assert [(~data.incident[part]).sum() for part in parts] == [228, 76, 76]
    assert "higher than the 5.00% of the whole" in trial.plan.notes[0]


def test_very_few_incidents_leave_validation_alone_and_say_it_is_optimistic():
    plan = plan_trial(labelled(payments(every=100))).plan

    assert (plan.validation_rows, plan.test_rows, plan.optimistic) == (200, 0, True)
    assert "optimistic" in plan.notes[0]


def test_the_test_parts_base_rate_does_not_reach_the_plan():
    frame = payments()
    outbreak = frame.assign(fraud=np.where(frame.index >= 450, 1, frame["fraud"]))

    assert plan_trial(labelled(outbreak)).plan == plan_trial(labelled(frame)).plan


def test_unlabelled_rows_are_not_trained_on_as_normal():
    frame = payments(1000)
    data = labelled(frame.assign(fraud=frame["fraud"].mask(frame.index % 2 == 1)))

    assert data.known[plan_trial(data).split.training].all()


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0] * 100, "No row is labelled"), ([1, np.nan] * 50, "labelled as normal"), ([1] + [0] * 99, "first 60%")],
)
def test_labels_that_cannot_support_a_comparison_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        plan_trial(labelled(payments(100).assign(fraud=labels)))
