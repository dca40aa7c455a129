from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from detection.evaluation.calibration import Evidence, reliability
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.threshold import Goal, Policy, recalibrate

RANKS = np.arange(1, 2001)
SCORES = 1 - RANKS / 2001
CHANCES = 1 / (1 + (RANKS / 30) ** 1.5)


def verdicts(*, depth=300, audits=200, days=20):
    """One date's worth of recency, so that every verdict weighs the same."""
    rng = np.random.default_rng(0)
    rows = np.append(np.tile(np.arange(depth), days), rng.integers(depth, 2000, audits))
    audit = np.arange(len(rows)) >= depth * days
    return Evidence(SCORES[rows], rng.random(len(rows)) < CHANCES[rows], audit, np.zeros(len(rows), int))


def line_for(evidence, threshold=None, **policy):
    return recalibrate(evidence, [ScoreProfile.of(SCORES)], Policy(**policy), threshold=threshold, capacity=50)


def test_the_map_recovers_the_true_chances():
    assert line_for(verdicts()).probability_map.at(SCORES) == pytest.approx(CHANCES, abs=0.07)


def test_the_default_line_is_the_lowest_at_which_the_alerts_above_together_meet_the_target():
    ideal = (np.cumsum(CHANCES) / RANKS >= 0.25).sum()
    result = line_for(verdicts())
    assert result.after.volume == pytest.approx(ideal, rel=0.12)
    assert result.after.precision == pytest.approx(0.25, abs=0.02)
    assert result.before.volume == 50


def test_the_line_never_goes_below_the_scores_that_verdicts_cover():
    result = line_for(verdicts(depth=40, audits=0))
    assert result.after.threshold == SCORES[39]
    assert "no lower than the scores that verdicts cover" in result.reason


def test_the_cost_policy_stops_where_a_review_no_longer_pays():
    result = line_for(verdicts(), goal=Goal.COST, review_cost=10, find_value=50)
    assert result.after.volume == pytest.approx((CHANCES >= 0.2).sum(), rel=0.15)


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_the_f_beta_policy_comes_close_to_the_best_line(beta):
    precision, recall, lines = precision_recall_curve(
        np.repeat([1, 0], 2000), np.tile(SCORES, 2), sample_weight=np.append(CHANCES, 1 - CHANCES)
    )
    f_beta = ((1 + beta**2) * precision * recall / (beta**2 * precision + recall))[:-1]
    chosen = line_for(verdicts(audits=2000), goal=Goal.F_BETA, beta=beta).after.threshold
    assert np.interp(chosen, lines, f_beta) == pytest.approx(f_beta.max(), abs=0.01)


def test_the_false_positive_policy_flags_about_that_share_of_normal_rows():
    result = line_for(verdicts(), goal=Goal.FALSE_POSITIVE_RATE, false_positive_rate=0.02)
    flagged = (1 - CHANCES)[result.after.threshold <= SCORES].sum() / (1 - CHANCES).sum()
    assert 0.017 < flagged < 0.022


def test_an_anomaly_rate_and_capacity_need_no_verdicts():
    none = verdicts(depth=0, audits=0)
    assert line_for(none, goal=Goal.ANOMALY_RATE, anomaly_rate=0.03).after.volume == pytest.approx(60)
    by_capacity = line_for(none, threshold=0.9, goal=Goal.CAPACITY)
    assert (by_capacity.after.threshold, by_capacity.after.volume, by_capacity.held) == (None, 50, False)


@pytest.mark.parametrize(
    ("evidence", "policy", "lack"),
    [
        (replace(verdicts(depth=5, audits=0, days=1), confirmed=np.zeros(5, bool)), {}, "5 decided, 0 confirmed"),
        (replace(verdicts(depth=40, audits=0, days=1), confirmed=np.arange(40) < 4), {}, "4 confirmed"),
        (verdicts(depth=29, audits=0, days=1), {}, "29 decided"),
        (verdicts(), {"target_precision": 0.9999}, "No part of the ranking reaches"),
        (verdicts(), {"goal": Goal.COST}, "needs the cost"),
        (verdicts(), {"goal": Goal.COST, "review_cost": 9, "find_value": 5}, "pays for itself"),
        (verdicts(audits=0), {"goal": Goal.F_BETA}, "needs recall"),
        (verdicts(audits=0), {"goal": Goal.FALSE_POSITIVE_RATE}, "only random audits"),
    ],
)
def test_a_policy_that_the_labels_cannot_support_says_so_and_leaves_the_line(evidence, policy, lack):
    result = line_for(evidence, threshold=0.97, **policy)
    assert (result.held, result.after.threshold) == (True, 0.97)
    assert lack in result.reason


def test_equal_scores_lie_on_one_side_of_the_line_together():
    evidence = Evidence(np.full(40, 0.5), np.arange(40) < 20, np.zeros(40, bool), np.zeros(40, int))
    result = recalibrate(evidence, [ScoreProfile.of(np.full(500, 0.5))], Policy(), threshold=None, capacity=40)
    assert (result.after.threshold, result.after.volume) == (0.5, 500)
    assert result.after.precision == pytest.approx(0.5, abs=0.03)


def test_reliability_sets_each_prediction_beside_what_happened():
    bins = reliability(np.repeat([0.1, 0.8], 40), np.tile(np.arange(40) < 10, 2))
    assert [(round(b.predicted, 9), b.observed.value, b.verdicts) for b in bins] == [(0.1, 0.25, 40), (0.8, 0.25, 40)]


def test_lucky_low_scoring_picks_and_two_audits_do_not_vouch_for_the_whole_pool():
    pool = np.linspace(1, 0, 3000)
    best, searched, audits = pool[:28], pool[1000:2000:50], pool[[1500, 2990]]
    scores = np.concatenate([best, searched, audits])
    confirmed = np.r_[np.ones(28, bool), np.arange(20) % 3 > 0, False, False]
    evidence = Evidence(scores, confirmed, np.arange(50) >= 48, np.zeros(50, np.int64))
    result = recalibrate(evidence, [ScoreProfile.of(pool)], Policy(), threshold=None, capacity=50)
    assert result.after.volume == pytest.approx(50, abs=1)
    assert result.probability_map.at(pool[1500]) < 0.25
