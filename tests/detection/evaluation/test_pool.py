import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.evaluation.pool import ScoreProfile


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 20_000), st.integers(1, 8))
def test_a_profile_counts_the_rows_above_any_of_their_scores_closely_even_with_ties(size, decimals):
    scores = np.random.default_rng(size).beta(1, 5, size).round(decimals)
    profile = ScoreProfile.of(scores)
    assert profile.size == size
    for score in np.sort(scores)[::-1][np.geomspace(1, size, 20).astype(int) - 1]:
        assert profile.above(score) == pytest.approx((scores >= score).sum(), rel=0.09)
    assert profile.above(scores.max() + 0.01) == 0
