import pandas as pd
import pytest
from click.testing import CliRunner

from triage.cli.main import main


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        ("logs", ["203.0.113.66", "new user"]),
        ("ledger", ["Duplicate:", "retyped", "split", "Round amount", "Sunday", "same person", "Changed bank_account"]),
        ("metrics", ["web-1", "web-2", "db-1", "cache-1"]),
    ],
)
def test_what_a_sample_has_planted_leads_its_ranking(kind, told, tmp_path):
    file, ranked = tmp_path / "sample", tmp_path / "ranked.csv"

    for words in (["sample", kind, str(file)], ["rank", str(file), "--top", "15", "--out", str(ranked)]):
        assert CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0

    text = pd.read_csv(ranked).to_csv()
    assert [each for each in told if each not in text] == []


def test_a_sample_overwrites_nothing(tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("mine")

    assert "exists already" in CliRunner().invoke(main, ["sample", "payments", str(file)]).stderr
    assert file.read_text() == "mine"
