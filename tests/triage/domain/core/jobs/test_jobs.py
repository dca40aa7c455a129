import errno
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.core.exceptions import PermissionDenied
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs import runs
from triage.domain.core.jobs.controls import cancel_job, list_jobs, retry_job
from triage.domain.core.jobs.kinds import KINDS
from triage.domain.core.jobs.lifecycle import QUICK_FILE_BYTES, enqueue, lane_for, report_progress
from triage.models import Dataset
from triage.models.jobs import SILENCE_LIMIT, Job, Lane

pytestmark = pytest.mark.usefixtures("handlers")


def claim(lane=Lane.QUICK):
    return runs.claim_next(lane, "worker")


def fall_silent():
    Job.objects.update(heartbeat=timezone.now() - SILENCE_LIMIT)
    runs.sweep()


def raising(error):
    def handler(job):
        raise error

    return handler


def at_once(action, threads=8):
    barrier = threading.Barrier(threads)

    def act(_):
        barrier.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(act, range(threads)))


def test_every_kind_names_functions_that_exist():
    paths = [path for kind in KINDS.values() for path in (kind.handler, kind.on_failure) if path]
    assert all(callable(import_string(path)) for path in paths)


def test_a_handler_gets_its_arguments_and_its_job_ends_done(dataset, handlers, run_jobs):
    given = []
    handlers.run = lambda job: given.append(job.arguments)
    enqueue("free", dataset, number=1)
    [job] = run_jobs()
    assert (job.state, job.progress, given) == ("done", 1, [{"number": 1}])


def test_only_an_identical_job_that_still_waits_is_reused(dataset):
    job = enqueue("free", dataset, a=1, b=2)
    assert enqueue("free", dataset, b=2, a=1) == job
    assert enqueue("free", dataset, a=1, b=3) != job
    assert enqueue("free", Dataset.objects.create(name="Other"), a=1, b=2) != job
    assert claim() == job
    assert enqueue("free", dataset, a=1, b=2) != job


@pytest.mark.django_db(transaction=True)
def test_a_burst_of_requests_makes_one_job_which_one_worker_gets(dataset):
    [job] = set(at_once(lambda: enqueue("free", dataset)))
    assert [claimed for claimed in at_once(claim) if claimed] == [job]


@pytest.mark.django_db(transaction=True)
def test_a_reused_job_does_not_start_before_the_change_that_asked_for_it_is_saved(dataset):
    enqueue("free", dataset)
    with ThreadPoolExecutor(1) as worker, transaction.atomic():
        enqueue("free", dataset)
        claimed = worker.submit(at_once, claim, threads=1)
        # SQLite makes the worker wait, and PostgreSQL makes it skip the job.
        assert not wait([claimed], timeout=0.3).done or claimed.result() == [None]


def test_a_sequence_runs_one_at_a_time_in_order_across_lanes(dataset):
    first, second = enqueue("ordered", dataset, lane=Lane.LONG, n=1), enqueue("ordered", dataset, n=2)
    assert claim() is None
    running = claim(Lane.LONG)
    assert (running, claim()) == (first, None)
    runs.run(running)
    assert claim() == second


def test_a_long_job_holds_up_neither_other_kinds_nor_other_teams(dataset):
    enqueue("ordered", dataset, lane=lane_for(QUICK_FILE_BYTES + 1))
    assert claim(Lane.LONG)
    others = [enqueue("free", dataset), enqueue("ordered", Dataset.objects.create(name="Other"), lane=lane_for(1000))]
    assert {claim(), claim()} == set(others)


def test_bad_input_becomes_the_error_and_frees_the_sequence(dataset, handlers, run_jobs):
    handlers.run = raising(InputError("Row 3 is not a date."))
    enqueue("ordered", dataset, n=1)
    enqueue("ordered", dataset, n=2)
    assert (
        [(job.state, job.error) for job in run_jobs()] == handlers.given_up == [("failed", "Row 3 is not a date.")] * 2
    )


@pytest.mark.parametrize(
    ("error", "cause"),
    [(KeyError("4111-1111"), "(KeyError)"), (OSError(errno.ENOSPC, "No space left"), "No space left")],
)
def test_an_unforeseen_error_fails_the_job_without_quoting_data(dataset, handlers, run_jobs, error, cause):
    handlers.run = raising(error)
    job = enqueue("free", dataset)
    with pytest.raises(type(error)):
        run_jobs()
    job.refresh_from_db()
    assert job.state == "failed"
    assert cause in job.error


@pytest.mark.django_db(transaction=True)
def test_a_database_failure_is_tried_again_and_then_given_as_the_cause(dataset, handlers, run_jobs):
    handlers.run = raising(OperationalError("database or disk is full"))
    enqueue("free", dataset)
    attempts = run_jobs()
    assert [job.state for job in attempts] == ["queued", "queued", "failed"]
    assert "disk is full" in attempts[-1].error


def test_the_sweep_leaves_a_job_with_a_heartbeat_alone(dataset):
    enqueue("free", dataset)
    claim()
    runs.sweep()
    assert Job.objects.get().state == "running"


def test_a_job_whose_worker_keeps_falling_silent_fails_in_the_end(dataset, handlers):
    enqueue("free", dataset)
    for _ in range(runs.MAX_CRASHES):
        assert claim()
        fall_silent()
    [(state, error)] = handlers.given_up
    assert (state, claim()) == ("failed", None)
    assert "worker died" in error


def test_stopping_a_worker_on_purpose_is_not_held_against_its_job(dataset):
    job = enqueue("free", dataset)
    for _ in range(runs.MAX_CRASHES + 1):
        assert claim() == job
        runs.release_worker("worker", crashed=False)


@pytest.mark.parametrize("handler", [lambda job: None, lambda job: report_progress(job, 0.5), raising(InputError())])
def test_a_worker_that_was_taken_for_dead_cannot_touch_the_next_attempt(dataset, handlers, handler):
    handlers.run = handler
    enqueue("free", dataset)
    superseded = claim()
    fall_silent()
    claim()
    runs.run(superseded)
    assert list(Job.objects.values_list("state", "progress", "attempt")) == [("running", 0, 2)]


def test_a_cancelled_job_keeps_its_turn_until_it_next_reports(dataset, lead, handlers):
    handlers.run = lambda job: report_progress(job, 0.5)
    enqueue("ordered", dataset, n=1)
    following = enqueue("ordered", dataset, n=2)
    running = claim()
    cancel_job(lead, Job.objects.get(pk=running.pk))
    assert claim() is None
    runs.run(running)
    assert (handlers.given_up, claim()) == ([("cancelled", "Cancelled.")], following)


def test_a_job_can_be_retried_while_an_identical_one_waits(dataset, lead, run_jobs):
    job = enqueue("free", dataset)
    cancel_job(lead, job)
    assert run_jobs() == []
    enqueue("free", dataset)
    retry_job(lead, job)
    assert [(job.state, job.error) for job in run_jobs()] == [("done", "")] * 2


@pytest.mark.parametrize("action", [cancel_job, retry_job])
def test_a_finished_job_stays_finished_and_analysts_have_no_say(dataset, lead, analyst, run_jobs, action):
    enqueue("free", dataset)
    [job] = run_jobs()
    with pytest.raises(Conflict):
        action(lead, job)
    with pytest.raises(PermissionDenied):
        action(analyst, job)


def test_only_old_records_of_routine_jobs_are_forgotten(dataset):
    enqueue("rerank", dataset)
    other = enqueue("free", dataset)
    Job.objects.update(state="done", finished_at=timezone.now() - runs.ROUTINE_RECORD_LIFE)
    waiting = enqueue("rerank", dataset)
    runs.forget_routine_jobs()
    assert set(Job.objects.all()) == {other, waiting}


def test_the_list_puts_failures_first_and_only_the_latest_routine_job(dataset):
    def ended(kind, state):
        job = enqueue(kind, dataset)
        Job.objects.filter(pk=job.pk).update(state=state)
        return job

    failed, upload = ended("rerank", "failed"), ended("free", "done")
    *_, latest = [ended("rerank", "done") for _ in range(3)]
    assert list(list_jobs(dataset)) == [failed, latest, upload]
