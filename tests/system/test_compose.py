"""docker-compose.yml, checked without a Docker engine."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.services import free_port, installed
from tests.support.waiting import wait_for
from tests.system.team import Team

ROOT = Path(__file__).parents[2]


def compose_config(**variables):
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("docker-compose is not installed")
    with tempfile.TemporaryDirectory() as folder:  # Away from the developer's own .env.
        shutil.copy(ROOT / "docker-compose.yml", folder)
        Path(folder, ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        return subprocess.run([compose, "config"], cwd=folder, env={"PATH": os.defpath}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    return yaml.safe_load(compose_config(POSTGRES_PASSWORD="chosen").stdout)["services"]


def test_there_is_no_default_password():
    refusal = compose_config()
    assert refusal.returncode
    assert "POSTGRES_PASSWORD" in refusal.stderr


def test_every_setting_in_the_env_file_reaches_every_process():
    chosen = {"REDIS_URL": "rediss://cache/1", "TRIAGE_OIDC_ONLY": "true", "AWS_DEFAULT_REGION": "eu-west-1"}
    services = yaml.safe_load(compose_config(POSTGRES_PASSWORD="chosen", **chosen).stdout)["services"]
    ours = [service["environment"] for service in services.values() if "build" in service]
    assert [chosen.items() <= environment.items() for environment in ours] == [True] * 5


def test_only_the_web_server_has_a_port_and_only_for_this_machine(services):
    [(name, [port])] = [(name, service["ports"]) for name, service in services.items() if "ports" in service]
    assert name == "web"
    assert "127.0.0.1" in str(port)


@pytest.mark.stress
def test_the_services_work_together_as_plain_processes(services, tmp_path):
    ours = {name: service for name, service in services.items() if "build" in service}
    [settings] = {tuple(service["environment"].items()) for service in ours.values()}
    port = str(free_port())

    def on_this_machine(words):
        return [word.replace("8000", port).replace("0.0.0.0", "127.0.0.1") for word in words]

    with installed(tmp_path, services=True) as installation:
        # Only the addresses differ from the file's.
        addresses = {name: installation.environment[name] for name in ("DATABASE_URL", "REDIS_URL", "TRIAGE_DATA_DIR")}
        installation.environment |= dict(map(on_this_machine, settings)) | addresses
        installation.run(*ours.pop("migrate")["command"])
        for name in [*ours, "long-worker"]:
            assert ours[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
            installation.start(*on_this_machine(ours[name]["command"]))
        installation.url = installation.environment["TRIAGE_URL"]
        wait_for(lambda: installation.status("/readyz") == 200 and len(installation.workers("long")) == 2)
        subprocess.run(on_this_machine(ours["web"]["healthcheck"]["test"][1:]), check=True)

        team = Team(installation, installation.client("lead"))
        team.load(600)
        team.review(5)
        team.check_nothing_is_lost()
