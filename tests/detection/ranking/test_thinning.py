from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, QueueState, Slot
from detection.ranking.ranker import pick
from detection.ranking.thinning import thinned_context
from tests.detection import readings
from tests.detection.records import AUTOMATIC, PAYMENTS, assessed, noise, payments, typed, verdicts

ROWS, NOBODY = 6000, np.empty(0, np.int64)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr("detection.ranking.thinning.WHOLE_UP_TO", 2000)


@pytest.fixture(scope="module")
def data():
    """Row 5 is far too large."""
    rows = payments(ROWS)
    rows.loc[5, "amount"] *= 500
    return rows


@pytest.fixture(scope="module")
def blocks(data):
    rows = typed(data, PAYMENTS)
    return AssessedBlocks(
        [assess(rows[start : start + 2000], rows[:start], PAYMENTS, AUTOMATIC) for start in (0, 2000, 4000)]
    )


def thinned(blocks, feedback=None, settings=AUTOMATIC, eligible=None, needed=NOBODY, day=1):
    feedback = feedback or Feedback.none()
    eligible = np.setdiff1d(blocks.keys, feedback.keys) if eligible is None else eligible
    context = thinned_context(blocks, feedback, settings, eligible, QueueState(day, waiting=needed), [])
    weights = np.ones(len(context.assessment.keys)) if context.stands_for is None else context.stands_for
    return pd.Series(weights, context.assessment.keys).iloc[context.open]


def test_a_small_pool_is_seen_whole(blocks):
    assert len(thinned(blocks, eligible=blocks.keys[:2000])) == 2000


def test_a_group_is_seen_whole_or_not_at_all(blocks, data):
    seen = thinned(blocks, settings=replace(AUTOMATIC, group_by="card"))

    shares_seen = pd.Series(data.index.isin(seen.index)).groupby([data["card"], data["time"].dt.date]).mean()
    assert set(shares_seen) == {0, 1}
    assert len(seen) < ROWS / 2


def test_a_thinned_series_gives_its_episode_the_same_rows_and_reasons(monkeypatch):
    frame = readings.readings("5min", load=50 + readings.noise(ROWS))
    frame.loc[1900:1950, "load"] += 12

    [among_some] = readings.alerts(frame, 1)
    monkeypatch.undo()

    assert [among_some] == list(readings.alerts(frame, 1))


def test_the_newest_the_oddest_the_related_and_the_needed_rows_are_always_seen(blocks, data):
    same_card = data.index[data["card"] == data["card"][9]].drop(9)

    seen = thinned(blocks, verdicts([9], [10]), needed=np.array([11]))

    assert len(seen) <= 1401
    assert {5, 11, *range(ROWS - 400, ROWS), *same_card} <= set(seen.index[seen == 1])


def test_old_rows_like_the_confirmed_ones_are_seen_though_they_are_not_odd():
    rows = noise(ROWS)
    alike = rows.index[rows["a"].between(53, 55) & rows["b"].between(45, 47)]

    seen = thinned(AssessedBlocks([assessed(rows)]), verdicts(alike[:20]))

    assert np.isin(alike[20:], seen.index[seen == 1]).mean() >= 0.9


def test_every_row_gets_its_turn(blocks):
    assert len(np.unique(np.concatenate([thinned(blocks, day=day).index for day in range(200)]))) == ROWS


def selected(blocks, feedback, slots, **state):
    eligible = np.setdiff1d(blocks.keys, feedback.keys)
    return pick(blocks, feedback, AUTOMATIC, eligible=eligible, slots=slots, state=QueueState(**state), explain=False)


def test_counts_and_audits_speak_for_the_whole_pool(blocks):
    estimates = []
    for day in range(1, 11):
        selection = selected(blocks, Feedback.none(), slots=100, audits=100, day=day)
        assert selection.pool_weights.sum() == pytest.approx(ROWS)
        estimates += [(each.key < ROWS / 2) / each.audit_probability for each in selection.picks]

    assert np.mean(estimates) == pytest.approx(ROWS / 2, rel=0.1)


@pytest.mark.parametrize("feedback", [Feedback.none(), verdicts([9], [10])])
def test_a_row_that_stands_for_others_is_served_only_as_an_audit(blocks, feedback):
    seen = thinned(blocks, feedback)

    picks = selected(blocks, feedback, slots=2000, audits=100).picks

    assert len({each.key for each in picks}) == len(picks)
    assert {each.slot for each in picks if each.key in seen.index[seen > 1]} == {Slot.AUDIT}


def test_blocks_side_by_side_read_as_they_do_combined(blocks, data):
    corrected = assess(typed(data[:3].assign(amount=1.0), PAYMENTS, first_key=4), None, PAYMENTS, AUTOMATIC)
    both, keys = AssessedBlocks([blocks.whole, corrected]), np.array([5999, 5, 2, 5, 7000])

    amounts = both.gather(lambda batch: batch.rows["amount"].to_numpy())

    assert (both.keys.tolist(), amounts[-2]) == ([*range(4), *range(7, ROWS), 4, 5, 6], 1.0)
    assert amounts.tolist() == both.whole.rows["amount"].tolist()
    pd.testing.assert_frame_equal(both.take(keys).views, both.whole.views.loc[[2, 5999, 5]])


def test_a_shortlisted_actor_brings_the_rows_of_that_date_and_a_drawn_one_all_of_its_own(blocks, data, monkeypatch):
    monkeypatch.setattr("detection.ranking.thinning.SHORTLISTED", 500)
    settings, state = replace(AUTOMATIC, follow="card"), QueueState(shortlist=[5])

    seen = thinned_context(blocks, Feedback.none(), settings, blocks.keys, state, []).assessment.keys

    is_seen, is_own, dates = data.index.isin(seen), data["card"] == data["card"][5], data["time"].dt.date
    assert dates[is_own].nunique() > 1
    assert is_seen[is_own].tolist() == (dates[is_own] == dates[5]).tolist()
    assert set(pd.Series(is_seen)[~is_own].groupby(data["card"]).mean()) == {0, 1}
