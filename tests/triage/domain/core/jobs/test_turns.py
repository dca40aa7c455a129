import pytest

from triage.domain.core.jobs import runs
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
