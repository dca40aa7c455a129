import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner

import detection
from detection.tables.data_frames import to_arrow
from tests.support.feeds import payments
from triage.cli.main import main


@pytest.fixture
def frame():
    return payments(400, days=4).set_axis([f"p{number}" for number in range(400)])


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, detection; print({'django', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(("labelled_rows", "in_json"), [(0, []), (150, []), (0, ["country", "amount"])])
def test_a_frame_ranks_as_its_file_does(frame, tmp_path, labelled_rows, in_json):
    if in_json:
        frame = frame.drop(columns=in_json).assign(details=list(map(json.dumps, frame[in_json].to_dict("records"))))
    known = frame.pop("fraud").iloc[:labelled_rows]
    frame.assign(**{"fraud": known} if labelled_rows else {}).to_csv(tmp_path / "rows.csv", index=False)
    label = ["--label", "fraud"] if labelled_rows else []
    CliRunner().invoke(main, ["rank", str(tmp_path / "rows.csv"), *label, "--out", str(tmp_path / "top.csv")])
    by_command = pd.read_csv(tmp_path / "top.csv")

    ranking = detection.rank(frame, labels=known if labelled_rows else None)

    assert list(ranking.columns) == ["rank", "score", "reasons"]
    assert ranking.index.tolist() == frame.index[by_command["row"] - 1].tolist()
    assert ranking["score"].tolist() == pytest.approx(by_command["score"].tolist())
    assert ranking["reasons"].tolist() == by_command["reasons"].tolist()
    assert ranking.index.intersection(known.index).empty


def test_any_arrow_frame_is_ranked_by_position(frame):
    by_arrow = detection.rank(pa.Table.from_pandas(frame, preserve_index=False))
    assert frame.index[by_arrow.index].tolist() == detection.rank(frame).index.tolist()


def test_the_frame_is_left_alone(frame):
    frame = frame.assign(time=frame["time"].astype(str), branch=pd.Categorical(np.arange(400) % 30 * 7))
    before = frame.copy(deep=True)

    roles = detection.rank(frame, score=np.arange(400.0)).roles

    pd.testing.assert_frame_equal(frame, before)
    assert (roles.time, "branch" in roles.numbers) == ("time", False)


def test_blank_rows_odd_names_and_mixed_cells_keep_each_row_its_place():
    sizes = np.random.default_rng(0).normal(50, 2, 200).round(1).astype(object)
    sizes[[3, 7, 120]] = None, "51.5", 900
    frame = pd.DataFrame({0: sizes, ("a", 1): None}, pd.MultiIndex.from_product([["x", "y"], range(100)]))
    assert detection.rank(frame, top=1, measures=0).index.tolist() == [("y", 20)]


def test_bands_and_periods_are_read_as_they_are_shown(frame):
    months = pd.period_range("2024-01", periods=2, freq="M").repeat(200)
    frame = frame.assign(band=pd.cut(frame["amount"], [0, 50, np.inf]), month=months)

    first = to_arrow(frame).to_pylist()[0]

    assert (first["band"], first["month"]) == (str(frame["band"].iloc[0]), "2024-01")
    assert "band" in detection.rank(frame).roles.categories


def test_an_index_of_times_is_the_time():
    times = pd.date_range("2024-03-01", periods=600, freq="h", tz="UTC")
    load = np.random.default_rng(0).normal(20, 1, 600) + 40 * (np.arange(600) == 400)
    [first] = detection.rank(pd.DataFrame({"load": load}, times), top=1).itertuples()
    assert (first.Index, first.start, first.kind) == (times[400], times[400], "spike")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda frame: detection.rank(frame.iloc[:0]), "empty"),
        (lambda frame: detection.rank(frame[[]]), "empty"),
        (lambda frame: detection.rank("rows.csv"), "not a data frame"),
        (lambda frame: detection.rank(pd.concat([frame, frame])), "repeats 'p0'"),
        (lambda frame: detection.rank(frame[["card", "amount", "amount"]]), 'named "amount"'),
        (lambda frame: detection.rank(frame, labels=pd.Series({"p1": True, "q": False})), "such as 'q'"),
        (lambda frame: detection.rank(frame, labels=pd.Series([True, False], ["p1", "p1"])), "twice"),
        (lambda frame: detection.rank(frame, score=[1.0, 2.0]), "each of the 400 rows"),
        (lambda frame: detection.rank(frame, entities=["shop"]), "shop"),
        (lambda frame: detection.rank(frame, entity="card"), 'no keyword "entity"'),
        (lambda frame: detection.rank(frame, top=0), '"top"'),
        (lambda frame: detection.rank(frame, seed=-1), '"seed"'),
        (lambda frame: detection.ReviewLoop(frame.reset_index(drop=True)).tell([True, False]), "which rows"),
        (lambda frame: detection.rank(frame, rank_by="size"), "chance or value"),
        (lambda frame: detection.replay(frame, None, 5), "needs labels"),
        (lambda frame: detection.evaluate(frame, "fraud", "amount", k=[]), '"k" cannot be'),
        (lambda frame: detection.evaluate(frame, "fraud", "amount", fpr=-1), "share from 0 to 1"),
        (lambda frame: detection.compare(frame, "fraud", k=-1), '"k" cannot be'),
    ],
)
def test_bad_input_names_its_cause(frame, call, cause):
    with pytest.raises(detection.InputError, match=cause):
        call(frame)


def test_a_notebook_draws_the_reasons_and_keeps_text_as_text(frame):
    frame = frame.rename(columns={"amount": "<b>"}, index="<i>{}".format).rename_axis("<u>")
    page = detection.rank(frame, top=5)._repr_html_()
    assert "<rect" in page
    assert "&lt;b&gt; is" in page
    assert not any(tag in page for tag in ("<b>", "<i>", "<u>"))


def test_a_replay_gives_its_picks_on_the_frames_index(frame):
    played = detection.replay(frame, "fraud", capacity=5)
    assert played.picks["day"].value_counts().tolist() == [5] * 4
    assert (played.picks["outcome"] == "incident").equals(frame["fraud"][played.picks.index].rename("outcome"))
    assert played.summary.loc["Triage", "finds"] == frame["fraud"][played.picks.index].sum()
    assert played._repr_html_().count("<polyline") == 3


def test_scores_are_evaluated_from_columns_or_series(frame):
    by_name = detection.evaluate(frame, "fraud", "amount", k=10)
    assert by_name.at_k[0].precision == frame.nlargest(10, "amount")["fraud"].mean()
    assert detection.evaluate(frame, frame["fraud"].iloc[::-1], frame["amount"].to_numpy(), k=10) == by_name


def test_a_comparison_takes_a_frame():
    frame = pd.read_csv(io.StringIO(payments(1500, days=10).to_csv(index=False)))
    comparison = detection.compare(frame, frame.pop("fraud"), detectors="zscore", supervised=False)
    assert all(standing.scorecard.roc_auc > 0.9 for standing in comparison.standings)
    assert len(comparison.standings) > 1


def test_a_table_of_nothing_but_text_can_be_replayed():
    notes = [f"paid for {row} things at the till" for row in range(40)] + ["send me gift cards right now"]
    frame = pd.DataFrame({"note": notes, "fraud": [False] * 40 + [True]})

    played = detection.replay(frame, "fraud", capacity=3, days=2, texts=["note"])

    assert len(played.picks) == 6
