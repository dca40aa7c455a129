import json

import pytest
from click.testing import CliRunner

from tests.support.labelled_payments import payments
from triage.cli.main import main


@pytest.fixture
def compare(tmp_path):
    payments().drop(columns="time").to_csv(tmp_path / "payments.csv", index=False)
    command = ["compare", str(tmp_path / "payments.csv"), "--label", "fraud", "--no-supervised"]
    return lambda *options: CliRunner().invoke(main, [*command, *options], catch_exceptions=False)


def test_an_ignored_column_can_be_tried_and_the_plan_is_printed_first(compare):
    result = compare(
        "--detector",
        "zscore",
        "--ignore",
        "amount",
        "--column",
        "amount",
        "--k",
        "3",
        "--assumed-rate",
        "0.05",
        "--json",
    )

    best = json.loads(result.stdout)["standings"][0]
    assert (best["name"], best["average_precision"]["value"] > 0.7) == ("Triage before any verdict, with amount", True)
    assert result.stderr.startswith("Fixed before scoring: assumed rate 0.050, k = 3.")


def test_the_table_states_the_base_rate(compare):
    printed = compare("--detector", "iqr").stdout

    assert "Test part: 107 rows, base rate 0.112" in printed
    assert "IQR fences" in printed


def test_an_unknown_detector_is_refused_with_the_choices(compare):
    result = compare("--detector", "oracle")

    assert (result.exit_code, "iforest" in result.stderr) == (1, True)
