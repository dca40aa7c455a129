import pandas as pd
import pytest

import detection
from detection.history import assessor
from tests.support.feeds import payments


@pytest.fixture
def frame():
    return payments(600, days=3).set_axis([f"p{number}" for number in range(600)])


def test_the_first_rows_are_those_of_a_ranking_and_stay_until_they_are_decided(frame):
    loop = detection.ReviewLoop(frame)
    first = loop.next(5)
    assert first.index[0] == detection.rank(frame).index[0]
    pd.testing.assert_frame_equal(loop.next(5), first)

    loop.tell({first.index[0]: True, first.index[1]: None, first.index[2]: True})
    loop.tell({first.index[2]: False})

    assert loop.next(50).index.intersection(first.index[:3]).empty
    assert loop.verdicts.tolist() == [True, pd.NA, False]


def test_verdicts_teach_it_what_is_not_odd(frame):
    is_incident = (frame["country"] == "NL") & ~frame.pop("fraud") & (frame["amount"] > 25)
    loop = detection.ReviewLoop(frame)
    assert is_incident[loop.next(10).index].sum() <= 3
    loop.tell(is_incident.iloc[:300])
    assert is_incident[loop.next(10).index].sum() >= 7


@pytest.mark.parametrize("small_rows", [5_000, 250])
def test_a_saved_loop_goes_on_as_the_one_in_memory(frame, tmp_path, monkeypatch, small_rows):
    monkeypatch.setattr(assessor, "SMALL_ROWS", small_rows)
    truth = frame.pop("fraud")
    loop = detection.ReviewLoop(frame.iloc[:200], score=frame["amount"].iloc[:200])
    for start in (200, 400):
        loop.tell(truth[loop.next(5).index])
        loop.add(frame.iloc[start : start + 200], score=frame["amount"].iloc[start : start + 200])
    loop.save(tmp_path / "loop.zip")

    resumed = detection.ReviewLoop.load(tmp_path / "loop.zip")

    pd.testing.assert_frame_equal(resumed.next(10), loop.next(10))
    pd.testing.assert_series_equal(resumed.verdicts, loop.verdicts)
    assert not loop.next(10).index.intersection(frame.index[400:]).empty


def test_what_does_not_fit_is_refused_and_changes_nothing(frame, tmp_path):
    loop = detection.ReviewLoop(frame.iloc[:300])
    before = loop.next(5)
    (tmp_path / "other.zip").write_text("text")
    for call, cause in [
        (lambda: loop.add(frame.iloc[299:]), "'p299' already"),
        (lambda: loop.add(frame.iloc[300:].drop(columns="amount")), "lack.*amount"),
        (lambda: loop.tell({"p1": True, "p300": True}), "such as 'p300'"),
        (lambda: loop.tell({"p1": "maybe"}), "true, false"),
        (lambda: detection.ReviewLoop.load(tmp_path / "other.zip"), "not a saved review loop"),
    ]:
        with pytest.raises(detection.InputError, match=cause):
            call()
    pd.testing.assert_frame_equal(loop.next(5), before)
