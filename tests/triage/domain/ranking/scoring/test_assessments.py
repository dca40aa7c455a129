from dataclasses import replace
from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pytest
from django.utils import timezone

from detection.evaluation.strategies import Ranker
from detection.ranking.replay import Recording, ReplayPlan, play
from detection.tables.outcomes import label_outcomes
from detection.tables.roles import Roles
from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next, snooze
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.today import refill_queue


@pytest.fixture(params=["whole", "thinned"])
def any_pool(request, monkeypatch):
    if request.param == "thinned":
        monkeypatch.setattr("detection.ranking.thinning.WHOLE_UP_TO", 190)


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
    recording = Recording(values, label_outcomes(values, Roles(label="fraud")), lambda _: dataset.roles, arrivals)
    replayed = play(recording, ReplayPlan(dataset.capacity, audit_share=0.1), Ranker(recording, dataset.ranking))
    assert len(in_app) == 40
    assert in_app == [(review.day, review.position) for review in replayed]


def test_the_reports_count_every_row_of_the_pool(dataset, lead, run_jobs, any_pool):
    update_dataset(lead, dataset, audit_share=0.5)
    upload(lead, dataset, payments(500), run_jobs)

    pool = dataset.queues.get().pool
    assert (pool["size"], pool["arrivals"], round(pool["profile"]["counts"][-1])) == (500, 500, 500)


def test_a_ranking_during_the_day_sees_the_rows_that_were_waiting(dataset, lead, run_jobs, monkeypatch):
    upload(lead, dataset, payments(500), run_jobs)
    claim_next(lead, dataset)
    waiting = set(dataset.alerts.waiting().values_list("key", flat=True))
    monkeypatch.setattr("detection.ranking.thinning.WHOLE_UP_TO", 10)

    refill_queue(dataset)

    assert dataset.alerts.waiting().filter(key__in=waiting).count() >= len(waiting) - 3 > 0
