import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.detectors.registry import DETECTORS
from detection.history.assessor import Assessor
from detection.history.ordering import in_event_order
from detection.history.sources import RowsInMemory
from detection.ranking import blocks
from detection.ranking.assessment import Assessment, assess
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import RowSource
from detection.tables.roles import Roles
from tests.detection.records import (
    AUTOMATIC,
    PAYMENTS,
    START,
    assessed,
    keys_of,
    noise,
    payments,
    queue,
    roles_for,
    typed,
    verdicts,
)


def test_a_stored_assessment_gives_the_same_queue():
    assessment, file = assessed(payments(1000), replace(PAYMENTS, timezone="Asia/Tokyo")), io.BytesIO()
    assessment.save(file)
    file.seek(0)

    assert queue(Assessment.load(file), 5, verdicts([1], [2])) == queue(assessment, 5, verdicts([1], [2]))


def test_a_tiny_upload_combines_with_a_large_one_and_a_resent_row_replaces_the_old():
    data = payments(1000)
    later = data[:3].assign(country=None, amount=[1e6, np.nan, 5])
    history = typed(data, PAYMENTS)
    parts = [assessed(data, PAYMENTS), assess(typed(later, PAYMENTS, 999), history, PAYMENTS, AUTOMATIC)]

    whole = Assessment.combine(parts)

    assert whole.keys.tolist() == list(range(1002))
    assert 999 in keys_of(queue(whole, 3))
    assert len(queue(whole, 1002, verdicts([5], [6]), explain=False)) == 1000


def test_the_rows_of_a_tiny_first_upload_do_not_outrank_later_outliers():
    first, later = typed(payments(5), PAYMENTS), payments(80, cards=4, seed=1)
    later.loc[7, "amount"] *= 18
    parts = [assess(first, None, PAYMENTS, AUTOMATIC), assess(typed(later, PAYMENTS, 5), first, PAYMENTS, AUTOMATIC)]

    keys = keys_of(queue(Assessment.combine(parts), 5))

    assert keys[0] == 12
    assert min(keys) >= 5


def test_rows_that_are_neither_eligible_nor_judged_have_no_say():
    assessment, feedback, eligible = assessed(payments(2000), PAYMENTS), verdicts([3, 4], [5, 6]), np.arange(1000, 2000)

    pruned = assessment.take(np.r_[feedback.keys, eligible])

    source = RowSource.of_frames([assessment.rows])
    assert queue(pruned, 45, feedback, eligible=eligible, source=source) == queue(
        assessment, 45, feedback, eligible=eligible
    )


def test_a_large_batch_is_assessed_as_its_blocks_would_be(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 600)
    rows = in_event_order(typed(payments(1000), PAYMENTS), PAYMENTS).reset_index(drop=True)

    _, second = Assessor(RowsInMemory(PAYMENTS, rows), AUTOMATIC, np.empty(0, int)).assess_arrivals(rows)

    pd.testing.assert_frame_equal(second.views, assess(rows[500:], rows[:500], PAYMENTS, AUTOMATIC).views)


def test_a_known_normal_reference_exposes_a_fault_that_fills_the_upload():
    normal, today = noise(), noise(seed=1)
    today.loc[:599, "a"] += 40
    roles = roles_for(normal)

    picks = queue(assess(typed(today, roles, 1000), None, roles, AUTOMATIC, normal=typed(normal, roles)), 10)

    assert all(pick.key < 1600 and pick.reasons[0].expected == pytest.approx(50, abs=1) for pick in picks)


def test_confirmed_rows_do_not_make_their_kind_usual():
    history, today = noise(), noise(200, seed=1)
    history.loc[:299, "a"] += 40
    today.loc[0, "a"] = 90
    roles = roles_for(history)

    assessment = assess(typed(today, roles, 1000), typed(history, roles), roles, AUTOMATIC, confirmed=np.arange(300))

    assert keys_of(queue(assessment, 1)) == [1000]


@pytest.mark.parametrize("factor", [2.0**-600, 1000, 2.0**600])
def test_rescaling_a_column_keeps_the_order(factor):
    data = payments(1500)

    rescaled = assessed(data.assign(amount=data["amount"] * factor), PAYMENTS)

    assert keys_of(queue(rescaled, 10)) == keys_of(queue(assessed(data, PAYMENTS), 10))


def test_an_enormous_value_hides_no_other_outlier():
    data = noise().assign(flat=14.62)
    data.loc[[3, 4], "a"] = [1e308, 120]

    assert keys_of(queue(assessed(data), 2)) == [3, 4]


def test_a_row_that_departs_from_equal_rows_comes_first():
    data = pd.DataFrame(np.full((101, 3), 7.0), columns=list("abc"))
    data.loc[50] = 999

    assert keys_of(queue(assessed(data), 3)) == [50, 0, 1]


numbers = st.sampled_from([np.nan, 0, 2, 2, 2, -3.5, 14.62, 1e-300, 1e308, -1e308])
labels = st.sampled_from([None, "a", "b", ""])
moments = st.sampled_from([pd.NaT, START, START + pd.Timedelta(days=3), START + pd.Timedelta(days=900)])
HARD_ROLES = [
    Roles(measures=("x",)),
    Roles(categories=("c", "e")),
    Roles(entities=("e",)),
    Roles(score="x"),
    Roles("t", ("e", "f"), "x", ("y",), ("c",)),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("roles", HARD_ROLES)
@given(st.lists(st.tuples(numbers, numbers, labels, labels, labels, moments), min_size=1, max_size=17), st.booleans())
def test_any_few_rows_fill_the_queue_with_finite_scores_and_reasons(roles, cells, has_verdicts):
    data = pd.DataFrame(cells, columns=list("xyceft"))
    data["t"] = pd.to_datetime(data["t"], utc=True)
    feedback = verdicts([0] * has_verdicts)

    picks = queue(assessed(data, roles), 10, feedback)

    assert len(set(keys_of(picks))) == min(10, len(data) - has_verdicts)
    assert all(0 <= pick.score <= 1 and pick.reasons for pick in picks)
    assert not any("nan" in reason.text for pick in picks for reason in pick.reasons)


@pytest.mark.parametrize("name", DETECTORS)
def test_every_detector_can_be_the_ranking_of_events(name):
    data = payments(400, cards=20).assign(fee=lambda rows: rows["amount"] / 50 + 1)
    data.loc[9, ["amount", "fee"]] = [1e6, 0.01]
    settings = RankingSettings(detectors={name: {"steps": 100} if name in ("autoencoder", "deep-svdd") else {}})

    picks = queue(assessed(data, replace(PAYMENTS, measures=("fee",)), settings), 20, settings=settings)

    assert {pick.source for pick in picks} == {name}
    assert 9 in keys_of(picks)
    assert all(pick.reasons[0].columns for pick in picks)


def test_a_lone_chosen_detector_keeps_its_own_order():
    data, settings = noise(columns="a"), RankingSettings(detectors={"zscore": {}})

    picks = queue(assessed(data, settings=settings), 200, settings=settings)

    assert keys_of(picks) == (data["a"] - data["a"].mean()).abs().nlargest(200).index.tolist()


def test_a_detector_that_does_not_apply_steps_aside_with_a_note_and_the_queue_is_still_good():
    data, settings = noise(), RankingSettings(detectors={"seasonal": {}})
    data.loc[3, "a"] = 500

    assessment = assessed(data, settings=settings)

    assert "time" in assessment.notes["seasonal"]
    assert keys_of(queue(assessment, 1, settings=settings)) == [3]


def test_an_outside_score_can_be_the_whole_ranking():
    data = noise().assign(model=np.random.default_rng(0).random(1000))
    data.loc[3, ["a", "model"]], data.loc[4, "model"] = [500, np.nan], 30
    roles, alone = Roles(measures=tuple("abcd"), score="model"), RankingSettings(outside_score_only=True)

    by_score = queue(assessed(data, roles, alone), 50, verdicts([3]), alone)

    assert by_score[0].reasons[0].columns == ("model",)
    assert keys_of(by_score) == data["model"].nlargest(50).index.tolist()
