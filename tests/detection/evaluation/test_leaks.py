import pytest

from detection.evaluation.leaks import Leak, find_leaks
from tests.support.labelled_payments import labelled, payments


@pytest.mark.parametrize(("changed", "expected"), [([], []), (["refund"], [Leak("refund", comes_late=True)])])
def test_a_column_that_tells_only_some_outcomes_is_a_leak_if_uploads_rewrite_it(changed, expected):
    frame = payments(400, every=10)
    frame["refund"] = frame["amount"].where((frame["fraud"] == 1) & (frame.index < 280))

    assert list(find_leaks(labelled(frame, measures=("noise", "refund")), changed)) == expected
