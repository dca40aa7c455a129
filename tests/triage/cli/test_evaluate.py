import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from triage.cli.main import main


@pytest.fixture
def evaluate(tmp_path):
    def run(text, *options):
        (tmp_path / "scores.csv").write_text(text)
        command = ["evaluate", str(tmp_path / "scores.csv"), "--label", "label", "--score", "score", *options]
        return CliRunner().invoke(main, command, catch_exceptions=False)

    return run


def test_json_has_the_fixed_keys_and_expects_over_ties(evaluate):
    figures = json.loads(evaluate("label,score\n1,7\n1,7\n0,7\n0,7\n", "--k", "2,50", "--json").stdout)

    assert (figures["base_rate"], figures["average_precision"], figures["roc_auc"]) == (0.5, 0.5, 0.5)
    assert [(top["k"], top["precision"], top["recall"]) for top in figures["at_k"]] == [(2, 0.5, 0.5), (50, 0.5, 1)]


def test_text_says_what_is_unknown_blank_or_beyond_the_rows(evaluate):
    printed = evaluate("Label,Score,id\nno,3,a\nno,2,b\n,9,c\nno,,d\n").stdout

    for words in ("unknown", "blank label: 1 row", "blank score: 1 row", "k = 10 is beyond the 2 rows"):
        assert words in printed
    assert "nan" not in printed


def test_an_infinite_score_keeps_its_place(evaluate):
    figures = json.loads(evaluate("label,score\n1,inf\n0,2\n0,1\n0,-inf\n", "--k", "1", "--json").stdout)

    assert (figures["rows"], figures["average_precision"]) == (4, 1)


def test_interleaved_series_are_untangled_before_runs_are_counted(evaluate):
    readings = [(hour, host, int(host == "a" and 2 <= hour <= 5)) for hour in range(9, -1, -1) for host in "ab"]
    lines = [f"2024-01-01 0{hour}:00,{host},{label},{int(label and hour == 3)}" for hour, host, label in readings]
    text = "\n".join(["time,host,label,score", *lines])

    ranges = json.loads(evaluate(text, "--series", "--k", "1", "--json").stdout)["ranges"]
    printed = evaluate(text, "--series", "--entity", "host", "--threshold", "1").stdout

    assert (ranges["incidents"], ranges["incidents_caught"], ranges["recall"]) == (1, 1, 0.25)
    assert "inflates" in printed


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("label,points\n1,2\n0,1\n", [], 'no column "score"'),
        ("label,score\n1,high\n0,low\n", [], "score"),
        ("label,score\nred,2\nblue,1\n", [], "--incident-value"),
        ("label,score\n1,2\n0,1\n", ["--k", "10,0"], "--k"),
        ("label,score\n1,2\n0,1\n", ["--k", "ten"], "--k"),
        ("label,score\n1,2\n0,1\n", ["--fpr", "nan"], "finite"),
        ("label,score\n1,2\n0,1\n", ["--entity", "label"], "--series"),
    ],
)
def test_bad_input_is_named_on_standard_error(evaluate, text, options, message):
    result = evaluate(text, *options)

    assert result.exit_code
    assert message in result.stderr
    assert not result.stdout


def test_django_is_not_loaded():
    modules = "triage.cli.evaluate, triage.cli.compare, detection.evaluation.labelled"
    code = f"import sys, {modules}; sys.exit('django' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
