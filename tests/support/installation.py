"""A real installation, run through the `triage` command in processes of its own."""

import os
import re
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
import pytest

from tests.support.waiting import wait_for

# CI points TEST_COMMAND at a `triage` that it installed elsewhere, from the wheel or from a git URL.
COMMAND = os.environ.get("TEST_COMMAND") or Path(sys.executable).with_name("triage")


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.data_dir = folder / "data"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DJANGO_")}
        self.environment = inherited | {"TRIAGE_DATA_DIR": str(self.data_dir), "DATABASE_URL": ""}
        self.url = None
        self.redis = None
        self._log = folder / "log"
        self._log.touch()
        self._processes = []
        self._clients = []

    @property
    def log(self):
        return self._log.read_text()

    @property
    def setup_link(self):
        return re.findall(r"one-time link: (\S+)", self.log)[-1]

    def run(self, *arguments, check=True, input=""):
        """Run a command to its end."""
        done = subprocess.run(**self._invocation(arguments), input=input, capture_output=True, text=True, timeout=300)
        assert not (check and done.returncode), done.stderr
        return done

    def shell(self, code):
        """Run Python with this installation's Django, and return what it prints."""
        environment = self.environment | {"DJANGO_SETTINGS_MODULE": "triage.settings"}
        command = [sys.executable, "-m", "django", "shell", "--no-imports", "--command", code]
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True)

    def query(self, sql):
        """Read the database apart from the product."""
        url = self.environment["DATABASE_URL"]
        connection = psycopg.connect(url) if url else sqlite3.connect(self.data_dir / "triage.sqlite3", timeout=60)
        with closing(connection):
            return connection.execute(sql).fetchall()

    def workers(self, lane=None):
        """The live worker processes that this installation started."""
        running = [parent for parent in self._processes if parent.poll() is None]
        started = {child.pid: child for parent in running for child in parent.children(recursive=True)}
        registered = [
            (int(name.split("@")[0]), its) for name, its in self.query("SELECT name, lane FROM triage_worker")
        ]
        return [started[pid] for pid, its in registered if pid in started and lane in (None, its)]

    def start(self, *arguments):
        """Leave a command running."""
        with self._log.open("a") as log:
            process = psutil.Popen(**self._invocation(arguments), stdout=log, stderr=log)
        self._processes.append(process)
        return process

    def serve(self, command="serve"):
        """Start `triage serve` or `triage web`, on the same port as last time, and wait until it answers."""
        earlier = len(self.log)
        process = self.start(command, "--port", urlsplit(self.url).port if self.url else 0)

        def address():
            assert process.poll() is None, self.log
            return re.search(r"running at (\S+)/ ", self.log[earlier:])

        self.url = wait_for(address)[1]
        assert self.status("/healthz") == 200
        return process

    def status(self, path):
        with suppress(httpx.TransportError):
            return httpx.get(self.url + path, timeout=60, trust_env=False).status_code

    def client(self, name, role="admin"):
        """An API client for a new account."""
        return self.client_with(self.run("adduser", name, "--role", role, "--token").stdout.splitlines()[-1])

    def client_with(self, token):
        headers = {"Authorization": f"Token {token}"}
        self._clients.append(
            httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=120, trust_env=False)
        )
        return self._clients[-1]

    def stop(self):
        for client in self._clients:
            client.close()
        for process in self._processes:
            if process.poll() is None:
                process.terminate()
        for process in psutil.wait_procs(self._processes, timeout=60)[1]:
            process.kill()

    def _invocation(self, arguments):
        return {"args": [COMMAND, *map(str, arguments)], "cwd": self.folder, "env": self.environment}


@contextmanager
def new_postgresql_database():
    """The URL of an empty database on the server that TEST_DATABASE_URL names."""
    if not (server := os.environ.get("TEST_DATABASE_URL")):
        pytest.skip("TEST_DATABASE_URL names no PostgreSQL server")
    name = f"triage_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=name).geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
