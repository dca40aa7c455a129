import json
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from detection.history import assessor, periods
from tests.support.factories import api_for
from tests.support.feeds import payments, review
from tests.support.uploads import waiting
from triage.domain.core.jobs import runs
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.ranking.queues import today
from triage.domain.ranking.queues.pool import gather_pool
from triage.domain.ranking.scoring import working_set
from triage.domain.upkeep.schedule import tick
from triage.models import Scoring
from triage.models.jobs import Lane


@pytest.fixture
def large(monkeypatch):
    """A few hundred rows behave as millions do."""
    monkeypatch.setattr(assessor, "SMALL_ROWS", 0)
    monkeypatch.setattr(periods, "SPAN_ROWS", 150)


@pytest.fixture
def next_day(time_machine, run_jobs):
    def next_day():
        time_machine.move_to(timezone.now() + timedelta(days=1))
        tick()
        run_jobs()

    return next_day


def readings(hours=100, hosts=3):
    times = pd.date_range("2024-03-01", periods=hours, freq="h").repeat(hosts)
    load = np.random.default_rng(0).normal(50, 2, len(times)).round(2)
    return pd.DataFrame({"time": times, "host": [f"host-{n}" for n in range(hosts)] * hours, "load": load})


def shuffled_into(rows, files):
    return [rows.iloc[part] for part in np.array_split(np.random.default_rng(1).permutation(len(rows)), files)]


UNTIMED = payments().drop(columns="time").drop_duplicates()
"""Without a time or an id, equal rows in two files are one row."""


@pytest.mark.parametrize("rows", [payments(days=20), UNTIMED, readings()], ids=["events", "untimed", "series"])
def test_the_same_rows_give_the_same_alerts_however_they_were_cut(add, dataset, twin, rows):
    add(rows, to=twin)
    for part in shuffled_into(rows, 3):
        add(part)
    assert waiting(dataset) == waiting(twin)


def test_a_large_dataset_does_so_by_the_next_day_and_with_its_verdicts(add, dataset, twin, lead, large, next_day):
    rows = payments(400, days=20)
    for each in (dataset, twin):
        add(rows[300:], to=each)
        review(lead, each, 4)
    add(rows[:300], to=twin)
    for part in shuffled_into(rows[:300], 3):
        add(part)
    assert waiting(dataset) != waiting(twin)

    next_day()

    assert waiting(dataset) == waiting(twin)
    assert len(Scoring.objects.get(dataset=dataset).blocks) > 2


def test_a_push_goes_between_the_spans_of_the_nights_rebuild(add, dataset, twin, lead, large, time_machine, run_jobs):
    rows = payments(600, days=20).drop(columns="fraud")
    add(rows, to=twin)
    add(rows[:-5])
    time_machine.move_to(timezone.now() + timedelta(days=1))
    tick()
    rebuild = runs.claim_next(Lane.QUICK, "test")
    while (rebuild.kind, rebuild.dataset) != ("reassess", dataset):
        runs.run(rebuild)
        rebuild = runs.claim_next(Lane.QUICK, "test")
    push_rows(lead, dataset, json.loads(rows[-5:].to_json(orient="records", date_format="iso")))

    runs.run(rebuild)
    [prepared] = Scoring.objects.get(dataset=dataset).prepared_blocks
    kinds = [job.kind for job in run_jobs() if job.dataset == dataset]

    assert kinds.index("ingest") < kinds.index("reassess") < kinds.index("recalibrate")
    assert prepared in Scoring.objects.get(dataset=dataset).blocks
    assert waiting(dataset) == waiting(twin)


def test_a_row_is_judged_against_what_happened_before_it_whenever_that_came(add, dataset, twin, lead):
    update_dataset(lead, dataset, eligible_days=90)
    november, december = (payments(300, start, days=30, seed=1).query("not fraud") for start in ("2023-11", "2023-12"))
    december.loc[december["card"] == "card-07", "amount"] *= 100
    november.loc[november.index[november["card"] == "card-07"][-1], "amount"] = 2000
    add(november, to=twin)
    add(december)
    add(november)

    cells, score, _ = waiting(twin)[0]
    assert cells["amount"] == 2000
    assert (cells, score) in [alert[:2] for alert in waiting(dataset)]


def test_a_burst_that_a_later_upload_completes_is_raised(add, dataset, large):
    rows = payments(400, days=20).query("not fraud")
    times = pd.Timestamp("2024-03-21 12:00") + pd.to_timedelta(range(0, 240, 20), "s")
    burst = pd.DataFrame({"time": times, "card": "card-07", "country": "DE", "amount": 20.5, "fraud": False})
    add(pd.concat([rows, burst[:2]]))
    for start in (2, 7):
        add(burst[start : start + 5])
    assert any(cells["time"].startswith("2024-03-21T12") for cells, _, _ in waiting(dataset)[:3])


def test_a_series_that_falls_silent_is_raised_before_it_resumes(add, dataset):
    rows = readings()
    add(rows[:240])
    add(rows[240:].query("host != 'host-1'"))
    cells, _, reasons = waiting(dataset)[0]
    assert (cells["host"], "No reading" in reasons[0]) == ("host-1", True)


@pytest.mark.parametrize("stray", ["2099-01-01", "yesterday"])
def test_one_stray_time_leaves_the_queue_full_and_is_pointed_out(add, dataset, stray):
    rows = payments(200, dataset.today - timedelta(days=300))
    add(rows)
    time = pd.Timestamp(dataset.today - timedelta(days=1) if stray == "yesterday" else stray)
    upload = add(rows[:1].assign(time=time))
    assert (len(waiting(dataset)), "long after all others" in upload.notices[0]) == (10, True)


@pytest.mark.parametrize("stray", ["2099-01-01", "1970-01-02"])
def test_a_stray_time_in_a_series_is_no_silence(add, dataset, stray):
    add(readings())
    add(readings()[:1].assign(time=pd.Timestamp(stray)))
    assert not [reason for _, _, reasons in waiting(dataset) for reason in reasons if "No reading" in reason]


def test_rows_that_are_sent_again_as_known_normal_leave_the_queue(add, dataset):
    rows = payments(100)
    add(rows)
    add(rows[:95], known_normal=True)
    assert sorted(cells["amount"] for cells, _, _ in waiting(dataset)) == sorted(rows["amount"][95:])


def test_history_is_not_kept_assessed_and_an_outcome_for_it_still_teaches(add, dataset, lead, run_jobs):
    update_dataset(lead, dataset, first_upload_whole=False)
    upload = add(payments(300, days=120))
    old = upload.pk * 100_000_000 + 1
    assert len(gather_pool(dataset).assessed.keys) < 100

    dataset.outcomes.create(key=old, incident=True)
    today.request_rerank(dataset)
    run_jobs()

    assert old in gather_pool(dataset).assessed.keys


def test_after_a_change_of_seed_requests_serve_the_queue_there_is_and_leave_assessing_to_a_job(
    add, dataset, lead, run_jobs, monkeypatch
):
    add(payments())
    api, address = api_for(lead), f"/api/v1/datasets/{dataset.pk}"
    update_dataset(lead, dataset, ranking=replace(dataset.ranking, seed=5))
    with monkeypatch.context() as patch:
        patch.setattr(assessor, "assess", None)
        progress = api.post(f"{address}/queue/more/", {"count": 5}).json()
        assert (progress["size"], progress["total"], progress["is_being_made"]) == (15, 10, True)
        assert len(review(lead, dataset)) == 10
        assert api.post(f"{address}/next/").headers["Retry-After"]

    run_jobs()

    assert len(review(lead, dataset)) == 5


def test_asking_for_more_adds_no_slots_if_it_fails(add, dataset, lead, monkeypatch):
    add(payments())
    monkeypatch.setattr(today, "fill_slots", None)
    with pytest.raises(TypeError):
        today.add_slots(lead, dataset)
    assert (dataset.queues.get().size, dataset.changes.filter(subject__startswith="Slots").count()) == (10, 0)


@pytest.mark.parametrize("damage", ["lost", "cut short"])
def test_a_cached_file_that_is_lost_is_made_again(add, dataset, lead, run_jobs, damage):
    add(payments())
    review(lead, dataset)
    working_set._assessed.cache_clear()
    working_set._in_use.clear()
    (path,) = dataset.scoring.paths
    with default_storage.open(path) as file:
        start = ContentFile(file.read(5000))
    default_storage.delete(path)
    if damage == "cut short":
        default_storage.save(path, start)

    today.add_slots(lead, dataset)
    run_jobs()

    assert claim_next(lead, dataset).rank == 11
