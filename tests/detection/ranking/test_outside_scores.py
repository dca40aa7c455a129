"""The team's own scores start the queue, and verdicts decide how far each is followed."""

from dataclasses import replace

import numpy as np
import pytest

from detection.ranking.picks import Feedback
from tests.detection.records import assessed, keys_of, noise, queue, roles_for

ROWS, SLOTS = 5000, 20


@pytest.fixture(scope="module")
def data():
    """Incidents are ordinary in every measure, and only the score `good` knows them."""
    rng = np.random.default_rng(3)
    is_incident = rng.random(ROWS) < 0.03
    good = rng.normal(size=ROWS) + 2.5 * is_incident
    return noise(ROWS).assign(good=good, reversed=-good, useless=rng.normal(size=ROWS)), is_incident


def played(data, *scores, days=3):
    """Each day's picks."""
    rows, is_incident = data
    roles = replace(roles_for(noise()), score=scores[0], other_scores=scores[1:])
    assessment, served, queues = assessed(rows, roles), np.empty(0, np.int64), []
    for day in range(1, days + 1):
        queues.append(queue(assessment, SLOTS, Feedback(served, is_incident[served]), day=day))
        served = np.r_[served, keys_of(queues[-1])]
    return queues


def share_among_the_highest(data, score, picks):
    return np.isin(keys_of(picks), data[0][score].nlargest(ROWS // 20).index).mean()


def test_a_score_is_followed_from_the_first_alert_and_is_its_reason(data):
    first, _, third = played(data, "good")

    assert len(set(keys_of(first)) & set(data[0]["good"].nlargest(SLOTS).index)) >= SLOTS - 1
    assert first[0].reasons[0].columns == ("good",)
    assert share_among_the_highest(data, "good", third) >= 0.9


@pytest.mark.parametrize("score", ["useless", "reversed"])
def test_a_score_whose_picks_fail_is_dropped(data, score):
    *_, last = played(data, score)

    assert share_among_the_highest(data, score, last) <= 0.2
    assert not any(score in reason.columns for each in last for reason in each.reasons)


def test_of_two_scores_the_verdicts_choose_the_good_one(data):
    *_, last = played(data, "useless", "good", days=4)

    assert share_among_the_highest(data, "good", last) >= 0.8
    assert share_among_the_highest(data, "useless", last) <= 0.3
