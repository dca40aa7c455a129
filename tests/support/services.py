"""Fixtures for real installations: on the embedded defaults, or with TEST_DATABASE_URL on PostgreSQL and Redis."""

import os
import subprocess
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.support.installation import Installation, new_postgresql_database
from tests.support.programs import free_port, is_listening, program
from tests.support.waiting import wait_for


class Redis:
    """A server for one installation. It keeps nothing on disk, so stopping it also flushes it."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port))

    def close(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def using_s3(installation):
    """Keep the installation's files on a local S3 server. Yields the bucket."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    installation.environment |= {name.upper(): value for name, value in keys.items()}
    installation.environment |= {"TRIAGE_S3_BUCKET": "triage", "TRIAGE_S3_ENDPOINT_URL": endpoint}
    try:
        yield boto3.resource("s3", "us-east-1", endpoint_url=endpoint, **keys).create_bucket(Bucket="triage")
    finally:
        installation.stop()
        server.stop()


@contextmanager
def installed(folder, *, services=None):
    if services is None:
        services = bool(os.environ.get("TEST_DATABASE_URL"))
    with ExitStack() as stack:
        installation = Installation(folder)
        if services:
            installation.environment["DATABASE_URL"] = stack.enter_context(new_postgresql_database())
            installation.redis = stack.enter_context(closing(Redis()))
            installation.environment["REDIS_URL"] = installation.redis.url
        stack.callback(lambda: print(installation.log))  # pytest shows it when the test has failed.
        stack.callback(installation.stop)
        yield installation


@pytest.fixture
def installation(tmp_path_factory):
    """An empty installation with nothing running."""
    with installed(tmp_path_factory.mktemp("installation")) as installation:
        yield installation


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One `triage serve` that tests share."""
    with installed(tmp_path_factory.mktemp("server")) as installation:
        installation.serve()
        yield installation
