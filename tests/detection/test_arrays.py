import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.arrays import (
    among,
    best_first,
    count_equal,
    last_of_each,
    numbered,
    places_among,
    soften,
    windows_around,
)

keys = st.lists(st.integers(0, 30).map(lambda number: number * 10**9)).map(lambda some: np.array(some, np.int64))


@given(keys, keys)
def test_keys_are_found_as_numpy_finds_them(some, others):
    rising = np.unique(some)

    assert among(some, others).tolist() == np.isin(some, others).tolist()
    assert among(rising, others).tolist() == np.isin(rising, others).tolist()
    assert among(rising // 10**9, others // 10**9).tolist() == np.isin(rising, others).tolist()
    assert places_among(rising, others).tolist() == np.flatnonzero(np.isin(rising, others)).tolist()


@given(keys)
def test_the_last_of_a_repeated_key_wins(some):
    places = {key: place for place, key in enumerate(some)}

    assert np.arange(len(some))[last_of_each(some)].tolist() == [places[key] for key in sorted(places)]


@given(keys)
def test_equal_codes_are_counted_whatever_their_size(some):
    counts = [list(some).count(key) for key in some]

    assert count_equal(some).tolist() == counts
    assert count_equal(np.unique(some, return_inverse=True)[1]).tolist() == counts


@given(st.lists(st.integers(0, 9)), st.sampled_from([1, -1, 10**9, 2**59]))
def test_numbered_codes_are_each_listed_once_and_lead_back_to_themselves(numbers, scale):
    codes = np.array(numbers, np.int64) * scale
    distinct, places = numbered(codes)

    assert sorted(distinct) == sorted(set(codes))
    assert distinct[places].tolist() == codes.tolist()


@given(keys, st.integers(0, 5))
def test_a_window_holds_the_values_within_reach(some, steps):
    rising, reach = np.sort(some), steps * 10**9
    starts, stops = windows_around(rising, reach)

    assert starts.tolist() == [sum(rising < value - reach) for value in rising]
    assert stops.tolist() == [sum(rising <= value + reach) for value in rising]


def test_softening_is_the_inverse_hyperbolic_sine():
    values = np.array([-1e7, -3, -0.01, 0, 0.5, 40, 1e7], np.float32)

    np.testing.assert_allclose(soften(values), np.arcsinh(values), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("step", [1, 8])
@pytest.mark.parametrize("levels", [3, 500, 10**9])
def test_the_best_of_many_scores_are_those_that_a_stable_sort_puts_first(levels, step):
    scores = np.zeros(50_000)
    scores[::step] = np.random.default_rng(0).integers(0, levels, len(scores[::step]))

    assert best_first(scores, 300).tolist() == np.argsort(-scores, kind="stable")[:300].tolist()
