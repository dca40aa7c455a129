from itertools import cycle

import pytest

from triage import tasks
from triage.domain.core.jobs import runs
from triage.domain.core.jobs.health import record_heartbeat
from triage.domain.core.jobs.lifecycle import enqueue
from triage.models import Dataset
from triage.models.jobs import Job, Lane


@pytest.fixture
def other(dataset):
    return Dataset.objects.create(name="Another", capacity=5)


def served(lane=Lane.QUICK):
    order = []
    while job := runs.claim_next(lane, "worker"):
        Job.objects.filter(pk=job.pk).update(state=Job.State.DONE)
        order.append(job)
    return order


def test_a_push_does_not_wait_for_another_datasets_long_job(dataset, other):
    enqueue("ingest", other, lane=Lane.LONG)
    runs.claim_next(Lane.LONG, "busy")
    enqueue("reassess", dataset)
    push = enqueue("ingest", dataset)
    assert served() == [push]


def test_a_push_lets_an_earlier_job_go_first_only_while_a_worker_is_free_for_it(dataset, other):
    record_heartbeat("long", Lane.LONG)
    enqueue("reassess", dataset)
    push = enqueue("ingest", dataset)
    assert served() == []

    enqueue("study", other)
    runs.claim_next(Lane.LONG, "long")
    assert served() == [push]


@pytest.mark.parametrize("busy_with", [["ingest"], ["rerank"], ["ingest", "rerank"]])
def test_pushes_and_verdicts_that_never_pause_leave_turns_to_other_work(busy_with, dataset, other):
    merging = enqueue("compact", other)

    for number, kind in zip(range(tasks.OLDEST_EVERY), cycle(busy_with)):
        enqueue(kind, dataset, upload=-number)
        tasks.work(Lane.QUICK)

    assert merging not in Job.objects.unfinished()


def test_a_push_waits_for_its_own_datasets_earlier_file(dataset):
    enqueue("ingest", dataset, lane=Lane.LONG, upload=1)
    enqueue("ingest", dataset, upload=2)
    assert served() == []


def test_arrivals_go_before_the_days_routine(dataset, other):
    daily = enqueue("recalibrate_daily", other)
    ranking = enqueue("rerank", other)
    push = enqueue("ingest", dataset)
    assert served() == [push, ranking, daily]


def test_datasets_take_turns(dataset, other):
    pushes = [enqueue("ingest", each, upload=number) for each in (dataset, other) for number in range(3)]
    assert served() == [pushes[place] for place in (0, 3, 1, 4, 2, 5)]


def test_a_pull_does_not_wait_for_a_long_job(dataset):
    enqueue("study", dataset)
    runs.claim_next(Lane.LONG, "busy")
    pull = enqueue("pull", dataset, source=1)

    assert runs.claim_next(Lane.PULL, "free") == pull
