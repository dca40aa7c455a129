import pytest

from detection.errors import InputError
from detection.evaluation.confusion import expect_confusion


def test_a_good_detector_of_a_rare_event_is_mostly_wrong():
    expected = expect_confusion(tpr=0.99, fpr=0.01, base_rate=0.001, rows=100_000)

    assert round(expected.precision, 3) == 0.090
    assert (expected.true_positives, expected.false_positives) == pytest.approx((99, 999))


def test_a_detector_that_flags_nothing_has_no_precision():
    assert expect_confusion(tpr=0, fpr=0, base_rate=0.1, rows=100).precision is None


@pytest.mark.parametrize("share", [-0.1, 99, float("nan")])
def test_a_rate_that_is_no_share_is_refused_by_name(share):
    with pytest.raises(InputError, match="true-positive rate"):
        expect_confusion(tpr=share, fpr=0.01, base_rate=0.001, rows=100)
