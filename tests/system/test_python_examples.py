"""The manual's page on Python, run by the interpreter beside the installed command. In CI that has only the wheel."""

import re
import subprocess
from pathlib import Path

import detection
from tests.support.installation import COMMAND

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_examples_run_and_the_verdicts_come_back(server, tmp_path):
    api = server.client("scientist")
    token = api.headers["Authorization"].split()[1]
    server.run("sample", "payments", tmp_path / "payments.csv")
    script = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL))
    script += "\nprint(dataset, len(top), len(second), len(scores) == len(payments))"
    environment = server.environment | {"TRIAGE_URL": server.url, "TRIAGE_TOKEN": token}

    printed = subprocess.check_output([Path(COMMAND).with_name("python"), "-c", script], cwd=tmp_path, env=environment)

    dataset, *sizes = printed.decode().splitlines()[-1].split()
    assert sizes == ["20", "5", "True"]
    roles = api.get(f"datasets/{dataset}/").json()["roles"]
    assert (roles["score"], roles["amount"]) == ("risk", "amount")
    alert = api.post(f"datasets/{dataset}/next/").json()
    api.post(f"alerts/{alert['id']}/verdict/", json={"verdict": "confirm"})
    verdicts = detection.Client(server.url, token).verdicts(dataset)
    assert verdicts[["verdict", "row"]].to_dict("index") == {alert["id"]: {"verdict": "confirm", "row": alert["row"]}}
