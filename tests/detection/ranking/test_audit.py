import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.ranking.audit import audits_due, draw_audits


@pytest.mark.parametrize("capacity", [1, 3, 10, 20, 50, 137])
def test_audits_take_their_share_of_the_slots_at_any_capacity(capacity):
    audits = 0
    for day in range(100):
        audits += audits_due(day * capacity, audits, capacity)
    assert audits == 5 * capacity


def test_switching_audits_on_late_does_not_flood_the_queue():
    assert audits_due(slots_so_far=10_000, audits_so_far=0, capacity=40) == 2


def test_a_share_of_zero_means_no_audits():
    assert audits_due(10_000, 0, 40, share=0) == 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0.0, 0.1, 0.5, 0.50001, 1.0]), max_size=30), st.integers(0, 35), st.integers(0, 99))
def test_a_draw_holds_distinct_rows_whose_chances_rise_with_the_score(values, count, seed):
    scores = np.array(values)
    draw = draw_audits(scores, count, np.random.default_rng(seed))
    assert len(set(draw.positions)) == len(draw.positions) == min(count, len(scores))
    chances = draw.probabilities[np.argsort(scores[draw.positions])]
    assert (chances > 0).all()
    assert (np.diff(chances) >= -1e-12).all()


@pytest.mark.parametrize("count", [2, 6])
def test_recorded_probabilities_are_how_often_a_slot_falls_on_each_row(count):
    scores = np.array([0.9, 0.1, 0.4, 0.4, 0.99, 0.0, 0.4, 0.7])
    rng = np.random.default_rng(0)
    seen, recorded = np.zeros(8), np.zeros(8)
    for _ in range(3000):
        draw = draw_audits(scores, count, rng)
        seen[draw.positions[0]] += 1
        recorded[draw.positions] = draw.probabilities
    assert recorded.sum() == pytest.approx(1)
    assert recorded[4] > recorded[5]
    assert seen / 3000 == pytest.approx(recorded, abs=0.02)
