from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, QueueState, Slot
from detection.ranking.ranker import pick
from detection.ranking.selection.candidates import find_candidates
from tests.detection.records import AUTOMATIC, PAYMENTS, assessed, noise, payments, typed, verdicts

ROWS, NOBODY = 6000, np.empty(0, np.int64)


@pytest.fixture(autouse=True)
def small_limits(tune):
    tune("candidates", whole_up_to=2000, newest=400, oddest=100, related=100, lookalikes=200, drawn=400, proxies=300)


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
    return find_candidates(blocks, feedback, settings, eligible, QueueState(day, waiting=needed))


def test_a_small_pool_and_a_grouped_one_are_seen_whole(blocks):
    assert len(thinned(blocks, eligible=blocks.keys[:2000]).eligible) == 2000
    assert len(thinned(blocks, settings=replace(AUTOMATIC, group_by="card")).eligible) == ROWS


def test_the_newest_the_oddest_the_related_and_the_needed_rows_are_always_seen(blocks, data):
    same_card = data.index[data["card"] == data["card"][9]].drop(9)

    seen = thinned(blocks, verdicts([9], [10]), needed=np.array([11]))

    assert len(seen.eligible) <= 1501
    assert {5, 11, *range(ROWS - 400, ROWS), *same_card} <= set(seen.eligible) - set(seen.proxies.keys)
    assert set(seen.assessment.keys) == {9, 10, *seen.eligible}


def test_old_rows_like_the_confirmed_ones_are_seen_though_they_are_not_odd():
    rows = noise(ROWS)
    alike = rows.index[rows["a"].between(53, 55) & rows["b"].between(45, 47)]

    seen = thinned(AssessedBlocks([assessed(rows)]), verdicts(alike[:20]))

    assert np.isin(alike[20:], np.setdiff1d(seen.eligible, seen.proxies.keys)).mean() >= 0.9


def test_every_row_gets_its_turn(blocks):
    assert len(np.unique(np.concatenate([thinned(blocks, day=day).eligible for day in range(200)]))) == ROWS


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
def test_a_proxy_is_served_only_as_an_audit(blocks, feedback):
    seen = thinned(blocks, feedback)

    picks = selected(blocks, feedback, slots=2000, audits=250).picks

    assert len({each.key for each in picks}) == len(picks)
    assert {each.slot for each in picks if each.key in seen.proxies.keys} == {Slot.AUDIT}


def test_blocks_side_by_side_read_as_they_do_combined(blocks, data):
    corrected = assess(typed(data[:3].assign(amount=1.0), PAYMENTS, first_key=4), None, PAYMENTS, AUTOMATIC)
    both, keys = AssessedBlocks([blocks.whole, corrected]), np.array([5999, 5, 2, 5, 7000])

    amounts = both.gather(lambda batch: batch.rows["amount"].to_numpy())

    assert (both.keys.tolist(), amounts[5]) == (list(range(ROWS)), 1.0)
    assert amounts.tolist() == both.whole.rows["amount"].tolist()
    pd.testing.assert_frame_equal(both.take(keys).views, both.whole.views.loc[[2, 5, 5999]])
