"""A team's own database, for Triage to pull from: real servers that the tests start on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest
import sqlalchemy as sql

from tests.support.programs import free_port, program
from tests.support.tls import Certificates
from tests.support.waiting import wait_for

PASSWORD = "hush-hush-42"
IS_ROOT = os.geteuid() == 0


class Server:
    """Subclasses give the commands, and the URL of an account that may do anything."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.as_owner = {"user": "nobody", "cwd": "/"} if IS_ROOT else {}  # Neither server runs as root.
        if IS_ROOT:
            shutil.chown(folder, "nobody")
        subprocess.run(self.install_command(), check=True, capture_output=True, **self.as_owner)
        self.start()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(self.serve_command(), **quiet, **self.as_owner)
        wait_for(self._answers)

    def stop(self):
        """Without an orderly shutdown, which nothing here needs."""
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    def new_database(self, options=""):
        name = f"shop_{uuid4().hex[:8]}"
        Database(self.url(self.first_database)).run(f"CREATE DATABASE {name} {options}")
        return Database(self.url(name), self)

    def _answers(self):
        with suppress(sql.exc.OperationalError):
            return Database(self.url(self.first_database)).run("SELECT 1")


class PostgreSQL(Server):
    first_database, stop_signal = "postgres", signal.SIGQUIT

    def install_command(self):
        (self.folder / "password").write_text(PASSWORD)
        options = ["--username=shop", f"--pwfile={self.folder}/password", "--auth=scram-sha-256", "--no-sync"]
        return [program("initdb"), f"{self.folder}/data", "--encoding=UTF8", *options]

    def serve_command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F"]
        return [program("postgres"), "-D", f"{self.folder}/data", *options]

    def url(self, name):
        return f"postgresql+psycopg://shop:{PASSWORD}@127.0.0.1:{self.port}/{name}"


class MariaDB(Server):
    first_database, stop_signal = "mysql", signal.SIGKILL

    def install_command(self):
        return [program("mariadb-install-db"), *self._options(), "--skip-test-db"]

    def serve_command(self):
        self.certificates, start = Certificates(self.folder), self.folder / "start.sql"
        start.write_text(f"GRANT ALL ON *.* TO 'shop'@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n")
        options = [f"--port={self.port}", f"--socket={self.folder}/socket", f"--init-file={start}"]
        options += [f"--ssl-ca={self.certificates.authority}", f"--ssl-cert={self.certificates.server}"]
        return [program("mariadbd"), *self._options(), "--bind-address=127.0.0.1", *options]

    def url(self, name):
        return f"mysql+pymysql://shop:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _options(self):
        small = ["--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--character-set-server=utf8mb4"]
        places = [f"--basedir={Path(program('mariadbd')).parents[1]}", f"--datadir={self.folder}/data"]
        return ["--no-defaults", *places, f"--tmpdir={self.folder}", "--skip-name-resolve", *small]


class Database:
    def __init__(self, url, server=None):
        self.url, self.server = url, server
        self._engine = sql.create_engine(url, poolclass=sql.NullPool, isolation_level="AUTOCOMMIT")
        self.dialect = self._engine.dialect.name

    def run(self, statement, rows=None):
        with self._engine.connect() as connection:
            result = connection.execute(sql.text(statement), rows)
            return result.all() if result.returns_rows else None

    def insert(self, table, rows):
        names = list(rows[0])
        self.run(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(f':{name}' for name in names)})", rows)


@contextmanager
def running(kind):
    with tempfile.TemporaryDirectory(prefix="triage-source-") as folder:
        server = kind(Path(folder))
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgresql_server():
    with running(PostgreSQL) as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with running(MariaDB) as server:
        yield server


@pytest.fixture
def sqlite_shop(tmp_path):
    return Database(f"sqlite:///{tmp_path}/shop.db")


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def shop(request):
    """An empty database of each kind, which Triage is allowed to call."""
    if request.param == "sqlite":
        return request.getfixturevalue("sqlite_shop")
    server = request.getfixturevalue(f"{request.param}_server")
    request.getfixturevalue("network").open(server.port)
    return server.new_database()
