import signal
import socket

import httpx
import psutil
import pytest

from tests.support.programs import free_port
from tests.support.waiting import wait_for


def test_serve_replaces_a_dead_worker_and_stops_cleanly_on_ctrl_c(installation, tmp_path):
    installation.environment["TMPDIR"] = str(tmp_path)
    serving = installation.serve()
    wait_for(lambda: installation.status("/readyz") == 200)
    assert {connection.laddr.ip for connection in serving.net_connections() if connection.status == "LISTEN"} == {
        "127.0.0.1"
    }

    [killed] = installation.workers("quick")
    killed.kill()
    wait_for(lambda: [worker for worker in installation.workers("quick") if worker != killed])

    workers = installation.workers()
    for process in [serving, *workers]:  # As a terminal does.
        process.send_signal(signal.SIGINT)
    assert serving.wait(60) == 0
    assert psutil.wait_procs(workers, timeout=60)[1] == []
    assert installation.query("SELECT name FROM triage_worker") == []
    assert list(tmp_path.iterdir()) == []
    assert "Traceback" not in installation.log


def test_a_body_past_the_upload_limit_is_refused_before_it_is_sent(server, settings):
    url = httpx.URL(server.url)
    with socket.create_connection((url.host, url.port), timeout=60) as connection:
        length = settings.MAX_UPLOAD_BYTES + 2**21
        connection.sendall(
            f"POST /api/v1/datasets/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        assert b" 413 " in connection.recv(100)


@pytest.mark.stress
def test_a_start_that_cannot_work_ends_with_the_cause_and_no_traceback(installation):
    def refusal(*arguments):
        done = installation.run(*arguments, check=False)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        return done.stderr

    assert "triage migrate" in refusal("worker")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in refusal("serve", "--port", taken.getsockname()[1])
    assert "TRIAGE_URL" in refusal("serve", "--host", "0.0.0.0", "--port", 0)

    installation.shell(
        "from django.db import connection; from django.db.migrations.recorder import MigrationRecorder\n"
        "MigrationRecorder(connection).record_applied('triage', '9999_future')"
    )
    assert "newer version" in refusal("serve")
    installation.environment["DATABASE_URL"] = f"postgres://triage@127.0.0.1:{free_port()}/triage"
    assert "Check DATABASE_URL" in refusal("serve")
    installation.environment["REDIS_URL"] = "localhost"
    assert "REDIS_URL must" in refusal("serve")
