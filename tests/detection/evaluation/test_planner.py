import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.evaluation.intervals import DRAWS, Range
from detection.evaluation.planner import Economics, Leftovers, Overflow, Plan, Reviews


def plan_for(found, *, is_backlog=False, rows_left=10_000, incidents_left=1000, economics=None, known_places=()):
    """`found` has a line for each day, and a column for each place."""
    days, places = np.indices(found.shape).reshape(2, -1)
    reviews = Reviews(days, days * (not is_backlog), places + 1, found.ravel(), np.zeros(found.size, bool))
    left = Leftovers(rows_left, np.full(DRAWS, float(incidents_left)), np.array(known_places, int))
    incidents = left.incidents + found.sum()
    return Plan(reviews, left, capacity=found.shape[1], economics=economics or Economics(), incidents=incidents)


BEST_FIRST = np.tile(np.arange(100) < 40, (10, 1))


def test_at_the_reviews_that_were_made_the_plan_is_the_count():
    now = plan_for(BEST_FIRST, economics=Economics(review_cost=2, find_value=100)).now

    assert (now.finds, now.false_alarms, now.value.value) == (Range(40, 40, 40), Range(60, 60, 60), 3800)
    assert now.share_caught.value == pytest.approx(400 / 1400)


def test_half_the_capacity_keeps_each_days_best_of_a_feed_and_the_first_days_of_a_backlog():
    assert plan_for(BEST_FIRST).outlook(50).finds.value == pytest.approx(40, rel=0.03)
    assert plan_for(BEST_FIRST, is_backlog=True).gain(1, 50).value == pytest.approx(19)


def test_a_wide_interval_has_no_point_estimate():
    finds = plan_for(np.tile(np.arange(100) % 3 == 0, (10, 1))).outlook(400).finds

    assert finds.value is None
    assert 34 <= finds.low < finds.high


@pytest.mark.parametrize("reviews", [50, 200])
def test_where_the_incidents_are_counted_the_share_caught_is_the_finds_over_that_count(reviews):
    outlook = plan_for(BEST_FIRST).outlook(reviews)
    expected = outlook.finds.scaled(10 / 1400)

    assert (outlook.share_caught.low, outlook.share_caught.high) == pytest.approx((expected.low, expected.high))


def test_no_more_reviews_are_planned_than_there_are_rows():
    plan = plan_for(BEST_FIRST[:1, :50], rows_left=10, incidents_left=3)

    assert plan.outlooks[-1].reviews == 60
    assert plan.outlooks[-1].finds == Range(43, 43, 43)


def test_known_misses_just_below_the_last_slot_would_have_been_found():
    plan = plan_for(BEST_FIRST, incidents_left=200, known_places=[110] * 200)

    assert plan.gain(100, 110).low == 20


@given(st.integers(0, 1000), st.floats(0, 1), st.integers(0, 300), st.floats(0, 1), st.booleans())
def test_no_outlook_has_more_finds_than_there_are_incidents_or_reviews(seed, precision, left, rate, is_backlog):
    found = np.random.default_rng(seed).random((3, 20)) < precision
    plan = plan_for(found, is_backlog=is_backlog, rows_left=left, incidents_left=int(left * rate))

    for outlook in plan.milestones:
        assert 0 <= outlook.finds.low <= outlook.finds.high <= outlook.reviews + 1e-9
        assert 3 * outlook.finds.high <= found.sum() + int(left * rate) + 1e-9
        assert outlook.precision.high <= 1 + 1e-9


def test_a_backlog_clears_unless_new_rows_fill_the_capacity():
    assert Overflow(above_threshold=150, arriving=0, capacity=50).days_to_clear == 2
    assert Overflow(above_threshold=150, arriving=50, capacity=50).days_to_clear is None
