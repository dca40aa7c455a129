import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from detection.arrays import among

KEYS = st.lists(st.sampled_from([0, 1, 2, 10**8, 10**8 + 1, 10**15]))


@given(KEYS, KEYS)
def test_among_agrees_with_numpy(keys, others):
    assert among(keys, others).tolist() == np.isin(keys, others).tolist()
