import numpy as np
import pytest

from detection.evaluation.hindsight import judge_in_hindsight
from detection.ranking.settings import RankingSettings
from tests.support.labelled_payments import labelled, payments


def report(frame, **roles):
    return judge_in_hindsight(labelled(frame, **roles), RankingSettings(), capacity=2)


def test_the_operating_point_is_the_capacity_over_the_days_covered():
    found = report(payments(240))

    assert (found.days, found.scorecard.operating_point.k, found.scorecard.rows) == (10, 20, 240)
    assert found.scorecard.average_precision > 0.8


def test_the_ranking_never_sees_the_labels_that_judge_it():
    frame = payments(240)

    honest, flipped = report(frame).scorecard, report(frame.assign(fraud=1 - frame["fraud"])).scorecard

    assert flipped.operating_point == honest.operating_point
    assert flipped.roc_auc == pytest.approx(1 - honest.roc_auc)


def test_the_order_of_a_files_rows_changes_no_figure():
    frame = payments(1500).assign(fraud=np.arange(1500) % 7 == 0)

    for timed in (True, False):
        assert report(frame[::-1], timed=timed).scorecard.roc_auc == report(frame, timed=timed).scorecard.roc_auc


def test_an_outside_score_is_judged_beside_the_ranking():
    frame = payments(240)

    assert report(frame.assign(vendor=-frame["amount"]), score="vendor").outside_score.below_chance


def test_every_reading_of_a_series_is_scored_and_a_run_is_one_incident():
    frame, burst = payments(400, every=1000), (np.arange(400) // 5) == 60

    card = report(frame.assign(amount=frame["amount"] + 500 * burst, fraud=burst), series=True).scorecard

    assert (card.rows, card.ranges.incidents, card.ranges.incidents_caught) == (400, 1, 1)
