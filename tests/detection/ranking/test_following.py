"""An actor's suspicious rows of a day are one alert, and a followed actor uses no slot."""

import numpy as np
import pandas as pd
import pytest

import detection
from detection.errors import InputError
from detection.ranking.picks import QueueState
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from tests.detection.records import PAYMENTS, assessed, keys_of, payments, queue, verdicts

FOLLOWING = RankingSettings(follow="card")
ROWS = 3000
SPREE, ORDINARY, NEXT_DAY, ABROAD = range(ROWS, ROWS + 3), ROWS + 3, ROWS + 4, ROWS + 5


@pytest.fixture(scope="module")
def data():
    """One card has three large payments and a usual one on one day, a large one next day, and later one from abroad."""
    rows = payments(ROWS)
    more = rows.loc[[0] * 6].assign(amount=rows["amount"][0] * np.array([300, 310, 320, 1, 290, 1]))
    more["time"] = rows["time"][0].normalize() + pd.to_timedelta([25, 29, 33, 37, 60, 100], unit="h")
    more["country"] = [*more["country"][:5], "BR"]
    return pd.concat([rows, more], ignore_index=True)


@pytest.fixture(scope="module")
def assessment(data):
    return assessed(data, PAYMENTS)


def test_an_actor_gets_one_slot_which_covers_its_suspicious_rows_of_that_date(data, assessment):
    eligible = np.setdiff1d(assessment.keys, [NEXT_DAY, ABROAD])

    picks = queue(assessment, 50, settings=FOLLOWING, eligible=eligible, explain=False)

    assert data["card"][keys_of(picks)].is_unique
    [alert] = [each for each in picks if each.key in SPREE]
    assert sorted(alert.keys) == list(SPREE)


def test_a_followed_actors_rows_are_scored_and_use_no_slot_unless_they_are_odd_in_a_new_way(data, assessment):
    state = QueueState(2, followed=[SPREE[0]])

    selection = pick(assessment, verdicts([SPREE[0]]), FOLLOWING, eligible=assessment.keys, slots=200, state=state)

    assert [key for key in keys_of(selection.picks) if data["card"][key] == data["card"][0]] == [ABROAD]
    assert set(selection.followed_scores) == set(data.index[data["card"] == data["card"][0]]) - {SPREE[0], ABROAD}
    assert selection.followed_scores[NEXT_DAY] > 2 * selection.followed_scores[ORDINARY]


def test_a_confirmed_actor_that_is_no_longer_followed_comes_back(data, assessment):
    picks = queue(assessment, 5, verdicts([SPREE[0]]), FOLLOWING, day=2, explain=False)

    assert data["card"][0] in set(data["card"][keys_of(picks)])


def test_a_replay_gives_an_actor_one_pick_a_day_and_none_after_its_confirmation():
    rows = payments(800, cards=40, days=5)
    rows["fraud"] = rows["card"].isin([f"c{number}" for number in range(10)])

    picks = detection.replay(rows, "fraud", 8, follow="card", baselines=False).picks.join(rows["card"])

    assert not picks.duplicated(["day", "card"]).any()
    confirmed = picks["card"][picks["outcome"] == "incident"]
    assert len(confirmed) > 2
    assert confirmed.is_unique


def test_every_queue_of_a_replay_finds_a_followed_actor_once():
    rows = payments(300)
    rows["fraud"] = rows["card"].isin(rows["card"].unique()[:5])
    gain = detection.replay(rows, "fraud", 8, follow="card", days=4).gain
    for run in gain.runs:
        found = rows.iloc[[review.position for review in run.reviews]].query("fraud")["card"]
        assert run.found == len(found) == found.nunique() > 0
    assert gain.incidents <= 5


def test_only_an_entity_can_be_followed():
    with pytest.raises(InputError, match="Only an entity can be followed"):
        detection.replay(payments(100).assign(fraud=False), "fraud", 8, follow="amount", amount="amount")
