"""Other people's servers, run on loopback for as long as a test needs them."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.waiting import wait_for


def program(*names):
    """The path of the first that is installed. `./test` installs them all."""
    folders = [os.environ["PATH"], "/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    paths = (shutil.which(name, path=os.pathsep.join(map(str, folders))) for name in names)
    return next(filter(None, paths), None) or pytest.skip(f"{names[0]} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(name, *arguments, port):
    with subprocess.Popen([program(name), *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield
        finally:
            process.kill()
