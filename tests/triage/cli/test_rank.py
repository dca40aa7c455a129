import csv
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tests.detection.records import START, noise, payments
from triage.cli.main import main

HOSTILE = "=1+1 [bold]\x1b[2J"


@pytest.fixture
def file(tmp_path):
    data = noise(300).round(2).assign(card=[f"{row % 30:04}" for row in range(300)], fraud=0)
    data.loc[41, ["a", "card"]] = [-500, HOSTILE]
    data.to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def written(path):
    with path.open(newline="") as lines:
        return list(csv.DictReader(lines))


def test_a_column_named_like_a_fixed_one_gets_a_header_of_its_own(tmp_path):
    noise(50).rename(columns={"a": "score"}).to_csv(tmp_path / "rows.csv", index=False)
    run("rank", tmp_path / "rows.csv", "--top", 1, "--out", tmp_path / "top.csv")
    assert list(written(tmp_path / "top.csv")[0])[:5] == ["rank", "row", "score", "reasons", "score (2)"]


def test_rank_writes_the_fixed_columns_then_the_cells_as_written(file, tmp_path):
    run("rank", file, "--top", 5, "--detector", "", "--out", tmp_path / "top.csv")

    first, *others = written(tmp_path / "top.csv")
    assert list(first) == ["rank", "row", "score", "reasons", "a", "b", "c", "d", "card", "fraud"]
    assert (first["rank"], first["row"], first["a"], first["card"]) == ("1", "42", "-500.0", f"'{HOSTILE}")
    assert first["reasons"].startswith("a is -500, below")
    assert [len(line["card"]) for line in others] == [4] * 4


def test_the_table_shows_a_users_text_as_text(file):
    shown = run("rank", file, "--top", 1, "--entity", "card").stdout

    assert "[bold]\\x1b[2J" in shown
    assert "\x1b" not in shown


def test_the_table_shows_the_amount_beside_many_entities_and_no_blank_cell(tmp_path):
    rows = payments(300, cards=10).assign(user=lambda table: table["card"].str.replace("c", "u"))
    rows.loc[0, ["amount", "card"]] = [987_654.5, None]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    roles = ["--time", "time", "--amount", "amount", "--entity", "card", "--entity", "device", "--entity", "user"]

    shown = run("rank", tmp_path / "rows.csv", "--top", 1, *roles).stdout

    assert ("amount: 987654.5" in shown, "user: u" in shown, "card:" in shown) == (True, True, False)


def test_a_first_queue_loads_neither_django_nor_scikit_learn(file):
    script = "import sys; from triage.cli.main import main; main(standalone_mode=False); print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", script, "rank", file], capture_output=True, text=True, check=True)

    assert not {"django", "sklearn"} & set(loaded.stdout.split())


def test_known_labels_teach_the_ranking_and_are_not_listed(tmp_path):
    # No label says on which side a row at the very edge of the band falls, so there is none.
    data = noise(800).query("not (53 < c < 54 or 57 < c < 58.5)").head(600).reset_index(drop=True)
    data["fraud"] = data["c"].between(54, 57).astype("Int64").where(data.index < 400)
    data.to_csv(tmp_path / "rows.csv", index=False)

    run("rank", tmp_path / "rows.csv", "--label", "fraud", "--top", 10, "--out", tmp_path / "top.csv")

    assert all(int(line["row"]) > 400 and 54 <= float(line["c"]) <= 57 for line in written(tmp_path / "top.csv"))


def test_replay_writes_days_and_rows_from_one(file, tmp_path):
    result = run("replay", file, "--label", "fraud", "--capacity", 2, "--picks", tmp_path / "picks.csv")

    picks = written(tmp_path / "picks.csv")
    assert picks[0] == {"day": "1", "row": "42"}
    assert [int(line["day"]) for line in picks] == sorted([*range(1, 11)] * 2)
    assert "Isolation Forest" not in result.stdout


def test_replay_compares_with_plainer_queues(file):
    shown = " ".join(run("replay", file, "--label", "fraud", "--capacity", 2, "--days", 2).stdout.split())

    assert "Isolation Forest 4 0" in shown
    assert "Triage without" in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rank", "--detector", "magic"], 'no detector "magic"'),
        (["rank", "--detector", "window"], "time column"),
        (["rank", "--out", "no/such/folder.csv"], "no folder"),
        (["replay", "--label", "verdict", "--capacity", 1], "verdict"),
        (["replay", "--label", "fraud", "--capacity", 1, "--arrival", "a"], 'Column "a", row 1'),
    ],
)
def test_bad_input_is_refused_with_its_cause(file, words, cause):
    result = run(*words, file)

    assert result.exit_code == 1
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rank", "--detector", "nope"], 'no detector "nope"'),
        (["rank", "--maintenance", "soon"], "is not a weekday"),
        (["rank", "--min-score", "nan"], "not a finite number"),
        (["compare", "--label", "fraud", "--detector", "nope"], 'no detector "nope"'),
    ],
)
def test_a_wrong_option_is_refused_before_any_fault_of_the_file(tmp_path, words, cause):
    (tmp_path / "empty.csv").touch()

    assert cause in run(*words, tmp_path / "empty.csv").stderr


def test_the_file_being_read_is_never_overwritten(file):
    before = file.read_bytes()

    assert run("rank", file, "--out", file).exit_code == 1
    assert file.read_bytes() == before


def test_a_replay_waits_for_rows_that_give_it_something_to_rank_by(tmp_path):
    (tmp_path / "rows.csv").write_text("day,kind,fraud\n1,,0\n" + "2,usual,0\n" * 30 + "2,rare,1\n")
    replay = ["replay", tmp_path / "rows.csv", "--label", "fraud", "--capacity", 2, "--arrival", "day"]

    run(*replay, "--picks", tmp_path / "picks.csv")

    assert {"day": "2", "row": "32"} in written(tmp_path / "picks.csv")
    assert "No column is left" in run(*replay, "--days", 1).stderr


@pytest.fixture
def paid(tmp_path):
    data = payments(1500).assign(fraud=[1, 1, 0, 0, 0] + [None] * 1495)
    data.to_csv(tmp_path / "paid.csv", index=False)
    return tmp_path / "paid.csv"


@pytest.mark.parametrize("options", [[], ["--label", "fraud"], ["--rank-by", "value"]])
def test_a_short_list_is_the_start_of_a_long_one(paid, tmp_path, options):
    lists = []
    for top in (3, 14, 40):
        run("rank", paid, "--top", top, *options, "--out", tmp_path / "top.csv")
        lists.append(written(tmp_path / "top.csv"))

    worth = [float(line["score"]) * (float(line["amount"]) if "value" in options else 1) for line in lists[-1]]
    assert [lists[-1][:3], lists[-1][:14]] == lists[:2]
    assert worth == pytest.approx(sorted(worth, reverse=True), rel=1e-3)


def test_rank_says_which_roles_it_chose_and_takes_others(file):
    said = run("rank", file, "--category", "b", "--measure", "a", "--ignore", "c").stderr

    assert 'Roles. entity: "card"; measure: "a", "d"; category: "b"; ignored: "c", "fraud"' in said


@pytest.mark.parametrize("command", [["rank"], ["replay", "--label", "fraud", "--capacity", 5]])
def test_ranking_by_value_without_an_amount_is_refused(file, command):
    result = run(command[0], file, *command[1:], "--rank-by", "value")

    assert result.exit_code == 1
    assert "needs a column with the role of amount" in result.stderr


def test_a_brand_new_account_is_raised_by_its_age(tmp_path):
    data = noise(1000).round(2).assign(time=START + pd.to_timedelta(np.arange(1000) ** 1.5, unit="min").round("s"))
    data["signup"] = data["time"] - pd.to_timedelta(np.random.default_rng(0).integers(100, 900, 1000), unit="D")
    data.loc[77, "signup"] = data["time"][77] - pd.Timedelta(hours=2)
    data.to_csv(tmp_path / "rows.csv", index=False)

    run("rank", tmp_path / "rows.csv", "--top", 1, "--out", tmp_path / "top.csv")

    [first] = written(tmp_path / "top.csv")
    assert first["row"] == "78"
    assert first["reasons"].startswith("signup is 2 hours before time (usually from ")


def test_a_gap_in_events_is_written_with_its_start_end_and_kind(tmp_path):
    seconds = np.random.default_rng(0).integers(14 * 86_400, size=3000)
    times = pd.Series(START + pd.to_timedelta(np.sort(seconds[seconds // 36_000 != 25]), unit="s"))
    pd.DataFrame({"time": times, "user": [f"u{row % 97}" for row in times.index]}).to_csv(
        tmp_path / "a.csv", index=False
    )
    run("rank", tmp_path / "a.csv", "--top", 2, "--out", tmp_path / "top.csv")

    gap, other = written(tmp_path / "top.csv")
    after = times.diff().idxmax()
    assert [pd.Timestamp(gap["start"]), pd.Timestamp(gap["end"]), gap["kind"]] == [*times[[after - 1, after]], "gap"]
    assert other["kind"] == ""


def test_an_interval_that_later_became_usual_is_told_against_the_earlier_rows(tmp_path):
    sent = pd.Series(START + pd.to_timedelta(np.sort(np.random.default_rng(0).integers(59 * 86_400, size=600)), "s"))
    is_later = sent >= sent[0].replace(day=27) + pd.Timedelta(days=1)
    rows = pd.DataFrame({"sent": sent, "logged": sent + pd.to_timedelta(7 + is_later, "h")})
    rows.assign(user=[f"u{row % 9}" for row in rows.index]).to_csv(tmp_path / "a.csv", index=False)
    run("rank", tmp_path / "a.csv", "--time", "sent", "--out", tmp_path / "top.csv")

    told = " ".join(line["reasons"] for line in written(tmp_path / "top.csv"))
    assert "logged is 8 hours after sent (until then usually 7 hours after it)" in told
