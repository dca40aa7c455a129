"""The image, and docker-compose.yml's own commands run from it, without a Docker engine."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import psutil
import pytest
import yaml
from django.urls import reverse

from tests.support import databases
from tests.support.accounts import PASSWORD, code_for
from tests.support.container import ImageInstallation
from tests.support.programs import free_port, is_listening, program
from tests.support.services import Redis, using_s3
from tests.support.tls import nginx
from tests.support.waiting import wait_for
from tests.system.first_day import work_a_first_day
from tests.system.team import Team

pytestmark = pytest.mark.image

ROOT = Path(__file__).parents[2]


def compose_config(**variables):
    command = [program("docker-compose"), "config"]
    with tempfile.TemporaryDirectory() as folder:  # Away from the developer's own .env.
        shutil.copy(ROOT / "docker-compose.yml", folder)
        Path(folder, ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        return subprocess.run(command, cwd=folder, env={"PATH": os.defpath}, capture_output=True, text=True)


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


def on_loopback(words, port):
    return [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words]


@pytest.fixture
def image(tmp_path):
    installation = ImageInstallation(tmp_path)
    yield installation
    installation.stop()
    print(installation.log)  # pytest shows it when the test has failed.


def test_the_image_alone_takes_a_new_user_through_a_first_day_and_is_not_root(image, page, tmp_path):
    port = free_port()
    image.url = image.environment["TRIAGE_URL"] = f"http://localhost:{port}"
    image.start(*on_loopback(image.config["Cmd"], port), "--port", port)
    wait_for(lambda: image.status("/readyz") == 200)
    work_a_first_day(image, page, tmp_path)
    assert {worker.uids().effective for worker in image.workers()} == {1000}


class Deployment:
    """Compose's services, two of each but the scheduler. The web servers stand behind nginx."""

    def __init__(self, installation, services):
        self.installation, self._services = installation, services
        self.ports, self.webs = [free_port(), free_port()], []
        installation.environment = services["web"]["environment"]
        installation.run(*services["migrate"]["command"])
        self.scheduler = self.start("scheduler")
        for name in ["quick-worker", "long-worker"] * 2:
            self.start(name)
        for port in self.ports:  # In turn, since each start replaces the link that creates the first admin.
            self.webs.append(self.start("web", port))
            wait_for(lambda: installation.log.count("is running at") == len(self.webs))
            check = on_loopback(services["web"]["healthcheck"]["test"][1:], port)
            subprocess.run(installation.in_container(check), check=True)
        wait_for(lambda: len(installation.workers()) == 6)

    def start(self, name, port=None):
        service = self._services[name]
        assert service["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        assert service["environment"] == self.installation.environment
        return self.installation.start(*on_loopback(service["command"], port))


def kill(container):
    """As when its machine goes: no process has time to tell of another's end."""
    processes = [container, *container.children(recursive=True)]
    for process in processes:
        process.suspend()
    for process in processes:
        process.kill()
    psutil.wait_procs(processes, timeout=5)


@pytest.fixture
def deployment(image, tmp_path, monkeypatch):
    with ExitStack() as stack:
        image.postgresql = stack.enter_context(databases.running(databases.PostgreSQL))
        image.redis = stack.enter_context(closing(Redis()))
        image.bucket = stack.enter_context(using_s3(image))
        image.url = f"http://127.0.0.1:{(port := free_port())}"
        env_file = image.environment | {
            "POSTGRES_PASSWORD": databases.PASSWORD,
            "DATABASE_URL": f"postgres://shop@127.0.0.1:{image.postgresql.port}/postgres",
            "REDIS_URL": image.redis.url,
            "TRIAGE_URL": image.url,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        monkeypatch.setenv("PGPASSWORD", databases.PASSWORD)  # For the test's own queries.
        deployment = Deployment(image, yaml.safe_load(compose_config(**env_file).stdout)["services"])
        stack.enter_context(nginx(tmp_path, port, deployment.ports))
        yield deployment


def test_composes_services_work_together_and_outlive_one_of_each(deployment, image, page, tmp_path):
    def kill_holder_of(worker):
        kill(next(parent for parent in worker.parents() if parent.ppid() == os.getpid()))

    def lose_a_web_server_and_a_quick_worker():
        kill(deployment.webs[0])
        kill_holder_of(image.workers("quick")[0])

    work_a_first_day(image, page, tmp_path, midway=lose_a_web_server_and_a_quick_worker)
    deployment.start("web", deployment.ports[0])

    team = Team(image, image.client("lead"))
    upload = team.upload(100_000)
    running = "SELECT worker FROM triage_job WHERE state = 'running' AND sequence = 'rows'"
    [(name,)] = wait_for(lambda: image.query(running))
    kill_holder_of(psutil.Process(int(name.partition("@")[0])))
    kill(deployment.scheduler)
    deployment.start("scheduler")
    image.redis.close()
    image.redis.start()
    assert team.outcome(upload)["status"] == "done"
    team.review(3)

    image.postgresql.stop()
    image.postgresql.start()
    team.load(600)
    team.review(3)
    team.check_nothing_is_lost()
    assert (any(image.bucket.objects.all()), list(image.data_dir.glob("files/*/*"))) == (True, [])

    wait_for(lambda: is_listening(deployment.ports[0]))
    check_that_second_factors_are_shared(image, *deployment.ports)


def check_that_second_factors_are_shared(installation, first, second):
    installation.run("adduser", "ada", "--role", "viewer", input=f"{PASSWORD}\n" * 2)

    def post(browser, path, **fields):
        browser.get(path)
        return browser.post(path, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

    def past_the_password(port):
        browser = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
        post(browser, "/login/", login="ada", password=PASSWORD)
        return browser

    def is_let_in(port, code):
        with closing(past_the_password(port)) as browser:
            return post(browser, reverse("mfa_authenticate"), code=code).is_redirect

    with closing(past_the_password(first)) as browser:
        activation = reverse("mfa_activate_totp")
        secret = re.search(r'id="authenticator_secret" value="(\w+)"', browser.get(activation).text)[1]
        browser.post(activation, data={"code": code_for(secret), "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        codes = browser.get(reverse("mfa_view_recovery_codes")).text
    recovery_code = re.search(r"<textarea[^>]*>\s*(\w+)", codes)[1]

    code = code_for(secret, steps_ahead=1)
    assert [is_let_in(first, code), is_let_in(second, code)] == [True, False]
    for port in (first, second, first, second):
        assert not is_let_in(port, "123")
    assert not is_let_in(first, recovery_code)
