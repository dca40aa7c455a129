import gc
from dataclasses import fields, replace
from datetime import timedelta

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from django.utils import timezone

from detection import tuning
from detection.ranking import blocks
from detection.ranking.replay import Recording, ReplayPlan, play
from detection.ranking.strategies import Ranker
from detection.tables.outcomes import known_outcomes
from tests.support.feeds import payments, upload
from triage.domain.datasets.settings import update_dataset
from triage.domain.jobs.lifecycle import enqueue
from triage.domain.jobs.runs import claim_next as claim_job
from triage.domain.jobs.runs import run
from triage.domain.queues.pool import gather_pool
from triage.domain.queues.today import refill_queue
from triage.domain.review.claims import claim_next, snooze
from triage.domain.review.verdicts import record_verdict
from triage.domain.scoring import working_set
from triage.models.jobs import Lane


@pytest.fixture(params=["whole", "thinned"])
def any_pool(request, tune):
    if request.param == "thinned":
        tune("candidates", **{field.name: 30 for field in fields(tuning.candidates)})


@pytest.mark.parametrize("seed", [0, 7])
def test_the_app_and_the_replay_pick_the_same_rows(dataset, lead, run_jobs, time_machine, seed, any_pool):
    time_machine.move_to(timezone.now().replace(hour=9))
    update_dataset(lead, dataset, ranking=replace(dataset.ranking, seed=seed), audit_share=0.1)
    days = [payments(200, start=f"2024-03-0{day}", seed=day) for day in range(1, 5)]
    in_app, earlier_rows = [], {}
    for day, rows in enumerate(days):
        earlier_rows[upload(lead, dataset, rows, run_jobs).pk] = 200 * day
        served = []
        while alert := claim_next(lead, dataset):
            served.append(alert)
            snooze(lead, alert)
        for alert in served:
            record_verdict(lead, alert, "confirm" if alert.cells["fraud"] else "reject")
            in_app.append((day + 1, earlier_rows[alert.upload_id] + alert.row - 1))
        run_jobs()
        time_machine.shift(timedelta(days=1))

    everything = pd.concat(days, ignore_index=True)
    values = pa.Table.from_pandas(everything.assign(time=everything.time.dt.tz_localize("UTC")))
    arrivals = (everything.index // 200 + 1).to_numpy()
    recording = Recording(values, known_outcomes(values["fraud"]), lambda _: dataset.roles, arrivals)
    replayed = play(recording, ReplayPlan(dataset.capacity, audit_share=0.1), Ranker(recording, dataset.ranking))
    assert len(in_app) == 40
    assert in_app == [(review.day, review.position) for review in replayed]


def test_the_reports_count_every_row_of_the_pool(dataset, lead, run_jobs, any_pool):
    update_dataset(lead, dataset, audit_share=0.5)
    upload(lead, dataset, payments(500), run_jobs)

    pool = dataset.queues.get().pool
    assert (pool["size"], pool["arrivals"], round(pool["profile"]["counts"][-1])) == (500, 500, 500)


def test_a_ranking_during_the_day_sees_the_rows_that_were_waiting(dataset, lead, run_jobs, tune):
    upload(lead, dataset, payments(500), run_jobs)
    claim_next(lead, dataset)
    waiting = set(dataset.alerts.waiting().values_list("key", flat=True))
    tune("candidates", **{field.name: 1 for field in fields(tuning.candidates)})

    refill_queue(dataset)

    assert dataset.alerts.waiting().filter(key__in=waiting).count() >= len(waiting) - 3 > 0


@pytest.mark.skipif(not psutil.LINUX, reason="Lists the mapped files")
def test_rows_read_for_the_alert_screen_do_not_keep_their_file_mapped(dataset, lead, run_jobs):
    batch = upload(lead, dataset, payments(300), run_jobs).batches.get()
    working_set._shelf.cache_clear()

    rows = working_set.load_beside(dataset, batch.lowest_key, np.array([batch.highest_key]))

    gc.collect()
    assert rows.keys.tolist() == [batch.lowest_key, batch.highest_key]
    assert not [mapped for mapped in psutil.Process().memory_maps() if mapped.path.endswith(batch.path)]


@pytest.mark.parametrize("newest", [2, 3])
def test_the_alert_screen_reads_an_alerts_own_batch_and_the_newest(dataset, lead, run_jobs, monkeypatch, newest):
    monkeypatch.setattr(working_set, "NEARBY_BATCHES", newest)
    keys = [upload(lead, dataset, payments(50, seed=seed), run_jobs).batches.get().lowest_key for seed in range(5)]

    rows = working_set.load_beside(dataset, keys[0], np.array(keys[1:]))

    assert rows.keys.tolist() == [keys[0], *keys[-newest:]]


def test_a_block_scored_by_another_worker_gives_the_same_result(dataset, lead, run_jobs, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 100)
    fed = upload(lead, dataset, payments(300), run_jobs)
    alone = gather_pool(dataset).shelf.whole
    assert (dataset.jobs.filter(kind="assess").count(), len(alone.keys)) == (2, 300)

    fed.batches.filter(block=1).delete()
    enqueue("assess", dataset, upload=fed.pk, block=1)
    run(claim_job(Lane.LONG, "another"))
    pd.testing.assert_frame_equal(gather_pool(dataset).shelf.whole.views, alone.views)


def test_scoring_an_upload_again_uses_no_rows_that_came_after_it(dataset, lead, run_jobs):
    first = upload(lead, dataset, payments(), run_jobs)
    before = gather_pool(dataset).shelf.whole
    upload(lead, dataset, payments(start="2024-03-02", seed=1).eval("amount = amount * 50"), run_jobs)
    first.batches.all().delete()
    enqueue("reassess", dataset)
    run_jobs()
    pd.testing.assert_frame_equal(
        gather_pool(dataset).shelf.whole.take(before.keys).views[[*before.views]], before.views
    )
