"""The learner and the ways of searching compete for slots by their record."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.ranking.learning.target_encoding import LabelVerdicts
from detection.ranking.picks import LEARNER, Feedback, Origin, Slot
from detection.ranking.sharing.coverage import COVERAGE
from detection.ranking.sharing.slots import whose_turns
from tests.detection.records import assessed, keys_of, noise, queue, verdicts

VIEW = "extreme value"


def record(*runs):
    """From (source, confirmed, picks), oldest first."""
    sources, confirmed = zip(*((source, hit) for source, hit, picks in runs for _ in range(picks)), strict=True)
    keys = np.arange(len(sources))
    return Feedback.of(keys, confirmed, Origin.VERDICT, keys, sources)


def test_a_learner_whose_picks_fail_loses_the_queue_and_wins_it_back():
    assessment, misled = assessed(noise(2000)), [(VIEW, False, 19), (VIEW, True, 1), (LEARNER, False, 40)]

    def exploring(feedback):
        return np.mean([each.slot is Slot.EXPLORING for each in queue(assessment, 100, feedback, day=3, explain=False)])

    assert exploring(record(*misled)) > 0.5
    assert exploring(record(*misled, (LEARNER, True, 15))) < 0.05


@given(
    st.lists(
        st.tuples(st.sampled_from([VIEW, LEARNER, COVERAGE]), st.booleans(), st.integers(1, 40)), min_size=1, max_size=5
    ),
    st.integers(1, 60),
    st.integers(1, 300),
)
def test_whatever_the_record_every_slot_goes_to_another_open_row(runs, slots, day):
    feedback = record(*runs)

    keys = keys_of(queue(assessed(noise(400)), slots, feedback, day=day, explain=False))

    assert len(keys) == len(set(keys) - set(feedback.keys)) == slots


def test_the_order_of_a_day_s_rows_does_not_change_a_record():
    assessment, keys = assessed(noise(2000)), np.arange(100)

    def exploring(confirmed):
        feedback = Feedback.of(keys, confirmed, Origin.VERDICT, np.ones(100), [LEARNER] * 100)
        return sum(each.slot is Slot.EXPLORING for each in queue(assessment, 100, feedback, day=2, explain=False))

    assert exploring(keys < 8) == exploring(keys >= 92) > 0


def test_one_wrong_confirmation_does_not_keep_the_queue():
    feedback = record((VIEW, False, 19), (VIEW, True, 1), (LEARNER, False, 20))

    picks = queue(assessed(noise(2000)), 20, feedback, day=3, explain=False)

    assert sum(each.slot is Slot.EXPLORING for each in picks) >= 8


def test_empty_days_move_the_search_from_outliers_to_where_no_review_has_been():
    assessment = assessed(noise(2000))

    def covering(feedback):
        return sum(each.source == COVERAGE for each in queue(assessment, 40, feedback, day=2, explain=False))

    assert covering(Feedback.none()) == 0
    assert 0 < covering(record((VIEW, False, 2))) < covering(record((VIEW, False, 60)))


def test_the_learner_tells_rows_apart_in_the_bulk_of_a_very_skewed_column():
    data = pd.DataFrame(np.random.default_rng(0).lognormal(0, 5, (4000, 4)), columns=list("abcd"))
    incidents = data.index[data["a"].between(0.01, 0.02)]

    picks = queue(assessed(data), 20, verdicts(incidents[:8], data.index.difference(incidents)[:40]), explain=False)

    assert np.isin(keys_of(picks), incidents).mean() > 10 * len(incidents) / len(data)


@pytest.mark.parametrize("telling", [None, "k"])
def test_the_learner_finds_a_telling_blank_or_value_among_many_categories(telling):
    rng = np.random.default_rng(0)
    shares = np.arange(12, 0, -1) / 78
    data = pd.DataFrame({f"c{n}": rng.choice(list("abcdefghijkl"), 4000, p=shares) for n in range(24)})
    data["c0"] = data["c0"].mask(data["c0"] == "k", telling)
    incidents = data.index[data["c0"].fillna("k") == "k"]

    picks = queue(assessed(data), 20, verdicts(incidents[:5], data.index.difference(incidents)[:40]), day=2)

    assert np.isin(keys_of(picks), incidents).mean() > 0.9
    value = '"k"' if telling else "blank"
    assert f"Like 5 confirmed alerts with c0 {value}" in [reason.text for reason in picks[0].reasons]


@pytest.mark.parametrize("share", [0, 0.02, 0.3, 1])
def test_turns_come_as_often_as_their_share(share):
    assert whose_turns({min: 1 - share, max: share}, 1, 200).count(max) == pytest.approx(200 * share, abs=2)


def test_an_outcome_that_overrides_a_verdict_counts_in_the_record_of_its_pick():
    judged = Feedback.of([3, 5], [True, True], Origin.VERDICT, [7, 8], [VIEW, LEARNER])

    both = Feedback.combine([Feedback.of([5, 4], [False, True], Origin.OUTCOME), judged])

    assert both.confirmed.tolist() == [True, True, False]
    assert (both.picked_by.tolist(), both.times.tolist()) == ([VIEW, "", LEARNER], [7, 0, 8])


def test_a_verdict_says_much_about_a_rare_label_and_little_about_a_common_one():
    labels = pd.Series(["common"] * 998 + ["rare"] * 2, dtype="category")

    learned = LabelVerdicts.fit(labels[[0, 998]], np.zeros(2), np.array([True, True]), labels)

    confirmed, _ = learned.shares(labels, np.zeros(1000))

    assert confirmed[1] < 0.02
    assert confirmed[999] > 0.4
