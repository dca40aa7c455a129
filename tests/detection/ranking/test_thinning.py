from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking import thinning
from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, Slot
from detection.ranking.ranker import pick
from detection.ranking.shelf import Shelf
from tests.detection.records import AUTOMATIC, PAYMENTS, payments, typed, verdicts

ROWS, NOBODY = 6000, np.empty(0, np.int64)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, rows in {
        "WHOLE_UP_TO": 2000,
        "NEWEST": 400,
        "ODDEST": 100,
        "RELATED": 100,
        "DRAWN": 400,
        "PROXIES": 300,
    }.items():
        monkeypatch.setattr(thinning, name, rows)


@pytest.fixture(scope="module")
def data():
    """Row 5 is far too large."""
    rows = payments(ROWS)
    rows.loc[5, "amount"] *= 500
    return rows


@pytest.fixture(scope="module")
def shelf(data):
    rows = typed(data, PAYMENTS)
    return Shelf([assess(rows[start : start + 2000], rows[:start], PAYMENTS, AUTOMATIC) for start in (0, 2000, 4000)])


def thinned(shelf, feedback=None, settings=AUTOMATIC, eligible=None, needed=NOBODY, day=1):
    feedback = feedback or Feedback.none()
    eligible = np.setdiff1d(shelf.keys, feedback.keys) if eligible is None else eligible
    return thinning.thin(shelf, feedback, settings, eligible=eligible, needed=needed, turn=(day, 0))


def test_a_small_pool_and_a_grouped_one_are_seen_whole(shelf):
    assert len(thinned(shelf, eligible=shelf.keys[:2000]).eligible) == 2000
    assert len(thinned(shelf, settings=replace(AUTOMATIC, group_by="card")).eligible) == ROWS


def test_the_newest_the_oddest_the_related_and_the_needed_rows_are_always_seen(shelf, data):
    same_card = data.index[data["card"] == data["card"][9]].drop(9)

    seen = thinned(shelf, verdicts([9], [10]), needed=np.array([11]))

    assert len(seen.eligible) <= 1301
    assert {5, 11, *range(ROWS - 400, ROWS), *same_card} <= set(seen.eligible) - set(seen.proxies.keys)
    assert set(seen.assessment.keys) == {9, 10, *seen.eligible}


def test_every_row_gets_its_turn(shelf):
    assert len(np.unique(np.concatenate([thinned(shelf, day=day).eligible for day in range(200)]))) == ROWS


def selected(seen, feedback, **options):
    options |= {"eligible": seen.eligible, "proxies": seen.proxies, "explain": False}
    return pick(seen.assessment, feedback, AUTOMATIC, **options)


def test_counts_and_audits_speak_for_the_whole_pool(shelf):
    estimates = []
    for day in range(1, 11):
        selection = selected(thinned(shelf, day=day), Feedback.none(), slots=100, audits=100, day=day)
        assert selection.pool_weights.sum() == pytest.approx(ROWS)
        estimates += [(each.key < ROWS / 2) / each.audit_probability for each in selection.picks]

    assert np.mean(estimates) == pytest.approx(ROWS / 2, rel=0.1)


@pytest.mark.parametrize("feedback", [Feedback.none(), verdicts([9], [10])])
def test_a_proxy_is_served_only_as_an_audit(shelf, feedback):
    seen = thinned(shelf, feedback)

    picks = selected(seen, feedback, slots=2000, audits=250).picks

    assert len({each.key for each in picks}) == len(picks)
    assert {each.slot for each in picks if each.key in seen.proxies.keys} == {Slot.AUDIT}


def test_a_shelf_reads_as_its_batches_combined_do(shelf, data):
    corrected = assess(typed(data[:3].assign(amount=1.0), PAYMENTS, first_key=4), None, PAYMENTS, AUTOMATIC)
    both, keys = Shelf([shelf.whole, corrected]), np.array([5999, 5, 2, 5, 7000])

    amounts = both.gather(lambda batch: batch.rows["amount"].to_numpy())

    assert (both.keys.tolist(), amounts[5]) == (list(range(ROWS)), 1.0)
    assert amounts.tolist() == both.whole.rows["amount"].tolist()
    pd.testing.assert_frame_equal(both.take(keys).views, both.whole.views.loc[[2, 5, 5999]])
