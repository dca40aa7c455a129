import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from detection.evaluation.intervals import CONFIDENCE, proportion


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 500), st.integers(0, 500))
def test_the_interval_is_wilsons(hits, misses):
    estimate = proportion(hits, hits + misses)
    if hits + misses == 0:
        assert estimate is None
    else:
        reference = binomtest(hits, hits + misses).proportion_ci(CONFIDENCE, method="wilson")
        assert (estimate.low, estimate.high) == pytest.approx((reference.low, reference.high))
