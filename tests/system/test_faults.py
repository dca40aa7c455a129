"""Faults injected into real processes. With TEST_DATABASE_URL they run on PostgreSQL and Redis."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import httpx
import psutil
import pytest

from tests.support.waiting import wait_for
from tests.system.team import Team, payments_file
from triage.domain.core.jobs.runs import MAX_CRASHES

pytestmark = pytest.mark.stress

SMALL = 600
LARGE = 300_000  # For the long lane, and slow enough to be caught half done.
RECOVERY_SECONDS = 60


@pytest.fixture
def serving(installation):
    return installation.serve()


@pytest.fixture
def team(installation, serving):
    team = Team(installation, installation.client("lead"), capacity=200)
    team.load(SMALL)
    team.review(3)
    yield team
    team.check_nothing_is_lost()


def busy_worker(installation, attempt=1):
    """Wait until an upload is being taken in for the nth time, and return the process that does it."""
    sql = f"SELECT worker FROM triage_job WHERE state = 'running' AND sequence = 'rows' AND attempt = {attempt}"
    [(name,)] = wait_for(lambda: installation.query(sql), RECOVERY_SECONDS)
    return wait_for(lambda: [worker for worker in installation.workers() if name.startswith(f"{worker.pid}@")])[0]


def retry_failed_jobs(installation):
    installation.shell(
        "from triage.domain.core.jobs.controls import retry_job; from triage.models import Job, User\n"
        "for job in Job.objects.filter(state='failed').order_by('pk'): retry_job(User.objects.get(), job)"
    )


@contextmanager
def full_disk(process, room):
    """The process's writes fail once a file reaches this size."""
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (room, before[1]))
    yield
    # A child that it started meanwhile has inherited the limit.
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            each.rlimit(psutil.RLIMIT_FSIZE, before)


@contextmanager
def broker_away(installation):
    """The broker takes no messages, and comes back without those that it had."""
    if installation.redis:
        installation.redis.close()
        yield
        installation.redis.start()
    else:
        with closing(sqlite3.connect(installation.data_dir / "broker.sqlite3", timeout=60)) as broker, broker:
            broker.execute("BEGIN EXCLUSIVE")
            broker.execute("DELETE FROM kombu_message")
            yield


def test_a_worker_killed_in_mid_job_is_restarted_and_finishes_it(installation, team):
    upload = team.upload(LARGE)
    worker = busy_worker(installation)
    wait_for(
        lambda: installation.query(
            "SELECT id FROM triage_job WHERE state = 'running' AND lane = 'long' AND progress > 0"
        )
    )
    worker.kill()
    assert busy_worker(installation, attempt=2) != worker
    team.review(3)
    assert team.outcome(upload)["status"] == "done"


def test_a_job_survives_the_loss_of_the_whole_machine(installation, serving, team):
    upload = team.upload(LARGE)
    busy_worker(installation)
    workers = installation.workers()
    serving.kill()
    wait_for(lambda: not any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers))
    installation.serve()
    busy_worker(installation, attempt=2)
    assert team.outcome(upload)["status"] == "done"


def test_a_job_in_hand_at_a_clean_stop_goes_back_to_wait(installation, serving, team):
    upload = team.upload(LARGE)
    busy_worker(installation)
    serving.terminate()
    assert serving.wait(60) == 0
    assert installation.query("SELECT id FROM triage_job WHERE state = 'running' OR crashes > 0") == []
    installation.serve()
    assert team.outcome(upload)["status"] == "done"


def test_a_job_that_kills_its_worker_every_time_fails_and_can_be_retried(installation, team):
    upload = team.upload(LARGE)
    for attempt in range(1, MAX_CRASHES + 1):
        busy_worker(installation, attempt).kill()
    wait_for(lambda: team.status(upload) == "failed", RECOVERY_SECONDS)
    assert "worker died" in team.outcome(upload)["error"]
    team.review(3)
    retry_failed_jobs(installation)


def test_verdicts_outlive_the_web_server_being_killed_among_them(installation, serving, team):
    def review_until_the_server_goes(reached):
        while True:
            alert = None
            try:
                team.decide(alert := team.next())
            except httpx.TransportError:
                return alert
            if len(team.verdicts) % 10 == 0:
                reached.set()

    for _ in range(3):
        with ThreadPoolExecutor(1) as analyst:
            reviewing = analyst.submit(review_until_the_server_goes, reached := threading.Event())
            wait_for(lambda: reached.is_set() or reviewing.done())  # noqa: B023
            serving.kill()
        serving = installation.serve()
        if in_doubt := reviewing.result():
            team.decide(in_doubt)


def test_work_is_accepted_while_the_broker_is_away_and_done_when_it_is_back(installation, team):
    with broker_away(installation):
        upload = team.upload(SMALL)
        team.review(10)
        wait_for(lambda: "broker did not take" in installation.log)
        assert team.status(upload) == "queued"
        assert installation.status("/healthz") == 200
    wait_for(lambda: team.status(upload) != "queued", RECOVERY_SECONDS)


def test_a_worker_that_loses_the_broker_in_mid_job_finishes_it_and_takes_the_next(installation, team):
    upload = team.upload(LARGE)
    busy_worker(installation)
    with broker_away(installation):
        assert team.outcome(upload)["status"] == "done"
    upload = team.upload(LARGE)
    wait_for(lambda: team.status(upload) != "queued", RECOVERY_SECONDS)


def test_a_message_delivered_many_times_runs_its_job_once(installation, team):
    installation.start("worker", "--lane", "quick")
    wait_for(lambda: len(installation.workers("quick")) == 2)
    with ThreadPoolExecutor(1) as broker:
        repeating = broker.submit(
            installation.shell,
            "import time; from triage.celery import WORK_TASK, app\n"
            "for _ in range(100): app.send_task(WORK_TASK, ['quick'], queue='quick'); time.sleep(0.03)",
        )
        for _ in range(5):
            team.load(SMALL)
    repeating.result()
    assert installation.query("SELECT DISTINCT attempt FROM triage_job WHERE state = 'done'") == [(1,)]


def test_a_worker_with_a_full_disk_fails_the_job_with_that_cause(installation, team):
    [worker] = installation.workers("long")
    # The room is more than the database and the log need, and less than the upload's rows.
    with full_disk(worker, room=8 * 2**20):
        upload = team.upload(LARGE)
        assert "File too large" in team.outcome(upload)["error"]
    team.review(3)
    retry_failed_jobs(installation)


def test_a_web_server_with_a_full_disk_acknowledges_nothing_that_it_did_not_store(installation, serving, team):
    def send(rows):
        return team.api.post(f"datasets/{team.dataset}/uploads/", files={"file": payments_file(rows, part=9)})

    wait_for(lambda: not team.unfinished_jobs())
    with full_disk(serving, room=10_000):
        refusal = send(SMALL)
        with pytest.raises(httpx.TransportError):  # Too large for memory, so it fails while it is received.
            send(50_000)
    assert refusal.status_code == 503
    assert "File too large" in refusal.json()["detail"]
    assert "File too large" in installation.log
    team.load(SMALL)
    team.review(3)
