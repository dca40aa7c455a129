import numpy as np
import pytest

from detection.evaluation.planner import Economics, plan_capacity
from detection.evaluation.precision import Tally

CHANCES = 1 / (1 + np.arange(1, 200) / 10)
PLACES = {place: Tally(round(100 * p), 100 - round(100 * p)) for place, p in enumerate(CHANCES[:30], start=1)}


def plan(by_place=PLACES, economics=None, incidents_a_day=None, audits=0):
    return plan_capacity(
        by_place,
        np.full(audits, 5000),
        np.zeros(audits, bool),
        capacity=30,
        economics=economics or Economics(),
        incidents_a_day=incidents_a_day,
    )


def test_the_plan_matches_what_was_found_and_foresees_what_ten_more_reviews_would_add():
    result = plan()
    assert result.now.finds == pytest.approx(CHANCES[:30].sum(), rel=0.01)
    assert result.now.finds + result.now.false_alarms == pytest.approx(30)
    assert result.extra_finds == pytest.approx(CHANCES[30:40].sum(), rel=0.1)


def test_depths_that_the_team_seldom_reaches_are_marked_as_extrapolated():
    outlooks = plan(PLACES | {60: Tally(confirmed=1)}).outlooks
    assert all(outlook.extrapolated == (outlook.reviews > 31) for outlook in outlooks)


def test_value_and_the_share_caught_are_given_only_where_known():
    assert (plan().now.value, plan().now.share_caught) == (None, None)
    known = plan(economics=Economics(review_cost=2, find_value=100), incidents_a_day=20)
    assert known.now.value == pytest.approx(100 * known.now.finds - 60)
    assert known.now.share_caught == pytest.approx(known.now.finds / 20)
    assert known.outlooks[-1].share_caught == 1


def test_audits_take_their_share_of_the_reviews():
    assert plan(audits=600).now.finds == pytest.approx(CHANCES[:25].sum(), rel=0.02)


def test_a_few_verdicts_give_no_plan():
    assert plan({1: Tally(2, 3)}) is None
    assert plan({}) is None
