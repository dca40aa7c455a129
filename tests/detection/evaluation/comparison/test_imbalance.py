import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score

from detection.evaluation.comparison.imbalance import BoostedTrees, Remedy, focal_derivatives


def corner_incidents(seed):
    rows = np.random.default_rng(seed).random((600, 3))
    return rows, (rows[:, 0] > 0.8) & (rows[:, 1] < 0.25)


def test_each_remedy_learns_a_rare_corner_in_its_own_way():
    rows, incident = corner_incidents(1)

    scores = [BoostedTrees(remedy).fit(*corner_incidents(0)).score(rows) for remedy in Remedy]

    assert min(average_precision_score(incident, each) for each in scores) > 0.7
    assert len(np.unique(scores, axis=0)) == len(Remedy)


@pytest.mark.parametrize("incidents", [2, 30])
@pytest.mark.parametrize("remedy", [Remedy.SMOTE, Remedy.UNDER_SAMPLING])
def test_resampling_copes_with_blanks_and_with_two_incidents_or_a_majority(remedy, incidents):
    rows = np.arange(40.0).reshape(-1, 1)
    rows[35] = np.nan

    scores = BoostedTrees(remedy).fit(rows, np.arange(40) < incidents).score(rows)

    assert scores[1] > scores[-1]


@pytest.mark.parametrize("gamma", [0, 2])
def test_the_focal_derivatives_match_the_loss(gamma):
    margins, incident, step = np.linspace(-4, 4, 10), np.arange(10) % 2 == 0, 1e-4

    def loss(at):
        right = expit(np.where(incident, at, -at))
        return -((1 - right) ** gamma) * np.log(right)

    slope, curvature = focal_derivatives(margins, incident, gamma)

    above, below = loss(margins + step), loss(margins - step)
    assert slope == pytest.approx((above - below) / (2 * step), abs=1e-6)
    assert curvature == pytest.approx((above - 2 * loss(margins) + below) / step**2, abs=1e-5)
