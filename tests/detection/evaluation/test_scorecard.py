import json
from dataclasses import asdict
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from detection.errors import InputError
from detection.evaluation.curves import CURVE_POINTS
from detection.evaluation.scorecard import score_ranking

NAN = float("nan")
quick = settings(max_examples=25, derandomize=True, deadline=None)


def judge(labels, scores, ks=(2,), **options):
    return score_ranking(np.array(labels, float), np.array(scores, float), ks, **options)


def rankings(max_size):
    """Labels with scores that often tie."""
    return st.lists(st.tuples(st.integers(0, 1), st.integers(0, 3)), min_size=1, max_size=max_size)


def test_a_worked_example():
    card = judge([1, 0, 1, 0, 0], [5, 4, 3, 2, 1], ks=(2, 3), false_positive_rate=0.3)

    assert card.base_rate == 0.4
    assert card.average_precision == pytest.approx((1 + 2 / 3) / 2)
    assert card.roc_auc == pytest.approx(5 / 6)
    assert [(top.precision, top.recall) for top in card.at_k] == [(0.5, 0.5), (2 / 3, 1)]
    assert card.recall_at_fpr.recall == 0.5
    assert (card.operating_point.threshold, card.operating_point.flagged) == (4, 2)
    assert [(point.threshold, point.recall, point.precision) for point in card.pr_curve] == [(5, 0.5, 1), (3, 1, 2 / 3)]
    assert card.notes == ()


@pytest.mark.parametrize("labels", [[1, 1, 0, 0], [0, 0, 1, 1]])
def test_equal_scores_give_the_expected_precision_in_either_order(labels):
    card = judge(labels, [7] * 4)

    assert (card.at_k[0].precision, card.at_k[0].recall) == (0.5, 0.5)
    assert not card.below_chance
    assert card.notes == ("Scores tie at place 2, so the confusion matrix flags 4 rows.",)


@quick
@given(rankings(5), st.integers(1, 5))
def test_precision_at_k_is_the_mean_over_every_order_of_ties(rows, k):
    tops = [sorted(order, key=lambda row: -row[1])[:k] for order in permutations(rows)]

    card = judge(*zip(*rows, strict=True), ks=(k,))

    assert card.at_k[0].precision == pytest.approx(np.mean([label for top in tops for label, _ in top]))


@quick
@given(rankings(30), st.integers(0, 3))
def test_the_confusion_matrix_and_the_curve_agree_with_scikit_learn(rows, threshold):
    labels, scores = np.array([*rows, (0, 3), (1, 0)]).T
    flagged = scores >= threshold

    card = judge(labels, scores, threshold=threshold)

    found = card.confusion
    counts = [[found.true_negatives, found.false_positives], [found.false_negatives, found.true_positives]]
    assert counts == metrics.confusion_matrix(labels, flagged).tolist()
    assert found.f1 == pytest.approx(metrics.f1_score(labels, flagged))
    assert found.precision == pytest.approx(metrics.precision_score(labels, flagged))
    assert found.tpr == pytest.approx(1 - found.fnr) == metrics.recall_score(labels, flagged)
    assert 1 - found.fpr == pytest.approx(metrics.recall_score(labels, flagged, pos_label=0))
    recall, precision = np.array([(point.recall, point.precision) for point in card.pr_curve]).T
    assert np.diff(recall, prepend=0) @ precision == pytest.approx(metrics.average_precision_score(labels, scores))


def test_k_beyond_the_rows_is_said_and_not_padded_with_misses():
    card = judge([1, 1, 0], [3, 2, 1], ks=(50,))

    assert (card.at_k[0].k, card.at_k[0].rows, card.at_k[0].precision) == (50, 3, 2 / 3)
    assert "k = 50 is beyond the 3 rows judged" in card.notes[0]


def test_recall_at_a_false_positive_rate_never_splits_a_tie():
    labels, scores = [1, 1, 0, 0, 0, 0], [9, 5, 5, 5, 1, 1]

    assert judge(labels, scores, false_positive_rate=0.49).recall_at_fpr.recall == 0.5
    assert judge(labels, scores, false_positive_rate=0.5).recall_at_fpr.recall == 1


def test_an_upside_down_score_is_flagged_as_below_chance():
    card = judge([1, 0, 0], [1, 2, 3])

    assert card.below_chance
    assert "below chance" in card.notes[0]


def test_without_incidents_recall_is_unknown_and_precision_is_zero():
    card = judge([0] * 5, range(5))

    assert (card.average_precision, card.roc_auc, card.at_k[0].recall, card.confusion.tpr) == (None,) * 4
    assert card.at_k[0].precision == 0


def test_blank_labels_and_scores_are_counted_and_left_out():
    card = judge([1, NAN, 0, 1, NAN], [3, 9, 1, NAN, NAN], ks=(1,))

    assert (card.rows, card.blank_labels, card.blank_scores, card.at_k[0].precision) == (2, 2, 1, 1)
    assert card.notes == ("Left out for a blank label: 2 rows.", "Left out for a blank score: 1 row.")


def test_nothing_to_judge_is_refused():
    with pytest.raises(InputError, match="both a label and a score"):
        judge([1, NAN], [NAN, 2])


@quick
@pytest.mark.filterwarnings("error")
@given(st.lists(st.tuples(st.sampled_from([0, 1, NAN]), st.floats()), max_size=6), st.integers(0, 1))
def test_any_labels_and_scores_give_strict_json(rows, label):
    labels, scores = zip(*rows, (label, float("inf")), strict=True)

    card = judge(labels, scores, series=np.zeros(len(labels), int))

    assert json.loads(json.dumps(asdict(card), allow_nan=False))["rows"] >= 1


def test_a_long_curve_is_thinned_and_keeps_both_ends():
    curve = judge([1, 0] * 1000, -np.arange(2000)).pr_curve

    assert (len(curve), curve[0].recall, curve[-1].recall) == (CURVE_POINTS, 0.001, 1)


def test_a_blank_label_parts_two_incidents_and_a_blank_score_does_not():
    card = judge([1, NAN, 1, 1, 1, 0], [9, 1, 1, NAN, 1, 1], ks=(1,), series=np.zeros(6, int))

    assert (card.ranges.incidents, card.ranges.incidents_caught) == (2, 1)
    assert "inflates" in card.notes[-1]
