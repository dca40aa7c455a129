from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from detection.evaluation.calibration import Evidence, Source, reliability
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.threshold import Goal, Policy, Ranking

RANKS = np.arange(1, 2001)
CHANCES = 1 / (1 + (RANKS / 30) ** 1.5)
SCORES = 1 / (1 + RANKS / 200)
YESTERDAY, TODAY = 0, 1


def evidence_at(rows, real, sources, day=YESTERDAY):
    return Evidence(SCORES[rows], RANKS[rows], real, np.broadcast_to(sources, len(rows)), np.full(len(rows), day))


def verdicts(*, depth=300, audits=200, days=20):
    """One date's worth of recency, so that every verdict weighs the same."""
    rng = np.random.default_rng(0)
    rows = np.append(np.tile(np.arange(depth), days), rng.integers(depth, 2000, audits))
    sources = np.where(np.arange(len(rows)) >= depth * days, Source.AUDIT, Source.RANKED)
    return evidence_at(rows, rng.random(len(rows)) < CHANCES[rows], sources)


def ranking_of(evidence, scores=SCORES):
    return Ranking(ScoreProfile.of(scores), evidence, TODAY, capacity=50)


def line_for(evidence, threshold=None, **policy):
    return ranking_of(evidence).recalibrate(Policy(**policy), threshold)


def test_the_map_recovers_the_true_chances():
    assert line_for(verdicts()).probability_map.at(SCORES) == pytest.approx(CHANCES, abs=0.07)


def test_the_default_line_is_the_lowest_at_which_the_alerts_above_together_meet_the_target():
    ideal = (np.cumsum(CHANCES) / RANKS >= 0.25).sum()
    result = line_for(verdicts())
    assert result.after.volume == pytest.approx(ideal, rel=0.12)
    assert result.before.volume == 50


def test_the_line_never_goes_below_the_scores_that_verdicts_cover():
    result = line_for(verdicts(depth=40, audits=0))
    assert result.after.threshold == pytest.approx(SCORES[39], abs=0.01)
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
        (replace(verdicts(depth=5, audits=0, days=1), real=np.zeros(5, bool)), {}, "5 decided, 0 confirmed"),
        (replace(verdicts(depth=40, audits=0, days=1), real=np.arange(40) < 4), {}, "4 confirmed"),
        (verdicts(depth=29, audits=0, days=1), {}, "29 decided"),
        (verdicts(), {"target_precision": 0.9999}, "No part of the ranking reaches"),
        (verdicts(), {"goal": Goal.COST}, "needs the cost"),
        (verdicts(), {"goal": Goal.COST, "review_cost": 9, "find_value": 5}, "pays for itself"),
        (verdicts(audits=0), {"goal": Goal.F_BETA}, "needs recall"),
        (verdicts(audits=0), {"goal": Goal.FALSE_POSITIVE_RATE}, "only audits or outcomes"),
    ],
)
def test_a_policy_that_the_labels_cannot_support_says_so_and_leaves_the_line(evidence, policy, lack):
    result = line_for(evidence, threshold=0.97, **policy)
    assert (result.held, result.after.threshold) == (True, 0.97)
    assert lack in result.reason


def test_equal_scores_lie_on_one_side_of_the_line_together():
    evidence = replace(evidence_at(np.arange(40), np.arange(40) % 4 > 0, Source.RANKED), scores=np.full(40, 0.5))
    result = ranking_of(evidence, np.full(500, 0.5)).recalibrate(Policy(), None)
    assert (result.after.threshold, result.after.volume) == (0.5, 500)


def test_reliability_sets_each_prediction_beside_what_happened():
    bins = reliability(np.repeat([0.1, 0.8], 40), np.tile(np.arange(40) < 10, 2))
    assert [(round(b.predicted, 9), b.observed.value, b.verdicts) for b in bins] == [(0.1, 0.25, 40), (0.8, 0.25, 40)]


def test_lucky_low_scoring_picks_and_three_audits_do_not_vouch_for_the_whole_pool():
    rows = np.r_[np.arange(47), 900, 1200, 1900]
    evidence = evidence_at(rows, rows != 1900, np.where(rows < 47, Source.RANKED, Source.AUDIT))

    assert line_for(evidence).after.volume <= 100


def test_known_outcomes_let_the_line_go_deeper_than_the_queue():
    rows = np.arange(2000)
    real = np.random.default_rng(0).random(2000) < CHANCES
    evidence = evidence_at(rows, real, np.where(rows < 50, Source.RANKED, Source.OUTCOME))

    assert line_for(evidence).after.volume == pytest.approx((np.cumsum(CHANCES) / RANKS >= 0.25).sum(), rel=0.25)


@pytest.mark.parametrize(
    ("decided", "day", "expected"),
    [
        (50, TODAY, (0.4, 0.4, 0.4)),
        (30, TODAY, (0.4, None, 0.8)),
        (20, TODAY, (None,) * 3),
        (50, YESTERDAY, (None,) * 3),
    ],
)
def test_a_lines_precision_is_counted_from_its_own_days_verdicts(decided, day, expected):
    line = ranking_of(evidence_at(np.arange(decided), np.arange(decided) < 20, Source.RANKED, day)).line_at(None)

    assert (line.precision_low, line.precision, line.precision_high) == expected
