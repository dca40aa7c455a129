import pytest

from detection.evaluation.precision import Tally, at_every_k


def test_unsure_and_unreviewed_alerts_do_not_lower_precision():
    tally = Tally(confirmed=3, rejected=1, unsure=5, unreviewed=11)
    assert (tally.precision.value, tally.reviewed, tally.served) == (0.75, 4, 20)


def test_five_rejections_are_a_precision_of_zero_with_an_interval():
    precision = Tally(rejected=5).precision
    assert (precision.value, precision.low, precision.high) == (0, 0, pytest.approx(0.351, abs=0.001))


def test_precision_is_unknown_until_something_is_decided():
    assert Tally(unsure=2, unreviewed=3).precision is None


def test_each_k_pools_the_places_up_to_it_and_none_is_padded():
    by_place = {2: Tally(rejected=2), 1: Tally(confirmed=2), 3: Tally(confirmed=1, unsure=1)}
    assert at_every_k(by_place) == {1: Tally(2), 2: Tally(2, 2), 3: Tally(3, 2, 1)}
