import pytest
from click.testing import CliRunner

from triage.cli.main import main


@pytest.fixture
def send(server, tmp_path):
    client = server.client("uploader", role="admin")
    dataset = client.post("datasets/", json={"name": "Sent by command", "capacity": 2}).json()["id"]
    file = tmp_path / "rows.csv"
    file.write_text("shop;amount\na;1.001\nb;2.500\na;12\nshort\n")
    env = {"TRIAGE_URL": server.url, "TRIAGE_TOKEN": client.headers["Authorization"].split()[1]}
    return lambda *more: CliRunner().invoke(main, ["upload", str(file), "--dataset", str(dataset), *more], env=env)


def test_the_command_reports_what_became_of_the_file(send):
    refused = send()
    assert refused.exit_code == 1
    assert "--decimal comma" in refused.stderr
    done = send("--decimal", "comma")
    assert (done.exit_code, done.stdout) == (0, "3 new rows, 0 updated, 0 already there.\n")
    assert "Line 5" in done.stderr
    assert "no such dataset" in send("--dataset", "999999").stderr
    assert "token" in send("--token", "wrong").stderr.lower()
