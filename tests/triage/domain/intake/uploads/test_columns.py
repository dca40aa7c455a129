from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError

from detection.tables.roles import Role
from detection.tables.table import ColumnType
from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored
from triage.domain.core.jobs import runs
from triage.domain.core.jobs.controls import cancel_job
from triage.domain.intake.datasets.overview import overview
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads import ingestion
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.rebuilding import rebuild
from triage.domain.store.storage.rows import count_rows

ROWS = payments(90).assign(payment_id=lambda rows: "P" + rows.index.astype(str))
ORDERS = payments(200).assign(order_id=[f"A{n if n < 100 else n - n % 4}" for n in range(200)])


def test_an_update_is_not_counted_as_another_row(add, lead):
    add(ROWS)
    add(ROWS[:50].assign(amount=1))
    assert [summary.rows for summary in overview(lead)] == [90]


def test_a_suggested_id_that_turns_out_to_repeat_loses_its_role_and_no_rows(add, dataset):
    add(ORDERS[:10])
    assert dataset.roles.row_id == "order_id"

    upload = add(ORDERS[10:])

    assert (count_rows(dataset), dataset.roles.row_id) == (200, None)
    assert '"order_id" went from row id to' in dataset.changes.filter(subject="Suggested roles").get().after
    assert counts(upload) == (190, 0, 0)


def test_rows_that_a_suggested_id_merged_come_back_even_if_the_job_is_interrupted(add, dataset, monkeypatch):
    def fail_once(dataset):
        monkeypatch.setattr(ingestion, "rebuild", rebuild)
        raise OperationalError

    add(ORDERS[:10])
    add(ORDERS[:1].assign(amount=1))
    assert count_rows(dataset) == 10
    monkeypatch.setattr(ingestion, "rebuild", fail_once)
    monkeypatch.setattr(runs, "close_old_connections", lambda: None)

    assert add(ORDERS[10:]).status == "done"
    assert count_rows(dataset) == 201


def test_a_suggested_id_that_two_unlike_rows_of_a_file_share_drops_neither(add, dataset):
    add(ROWS[:40])
    reused = ROWS[40:].replace({"P80": "P50"})
    corrected = pd.concat([reused, ROWS[60:61].assign(amount=1)])

    assert counts(add(corrected)) == (50, 0, 0)
    assert counts(add(corrected)) == (0, 0, 50)
    assert (stored(dataset, "payment_id").count("P50"), dataset.roles.row_id) == (2, "payment_id")


def test_taking_the_row_id_away_brings_back_the_rows_that_it_merged(add, dataset, lead, analyst, run_jobs):
    add(ORDERS[:10])
    update_dataset(lead, dataset, roles=dataset.roles)
    add(ORDERS[10:112])
    alerts = review(analyst, dataset)
    assert count_rows(dataset) == 103

    change_columns(lead, dataset, dataset.roles.with_role("order_id", Role.IGNORED), {})
    run_jobs()

    assert count_rows(dataset) == 112
    assert {alert.pk: alert.cells for alert in dataset.alerts.decided()} == {alert.pk: alert.cells for alert in alerts}


def test_a_column_that_was_blank_at_first_gets_its_type_and_role_when_it_is_filled(add, dataset):
    add(ROWS[:20].assign(fee=None))
    upload = add(ROWS[20:].assign(FEE=np.linspace(0.5, 9, 70) ** 2))
    assert ("fee" in dataset.roles.measures, stored(dataset, "fee")[20]) == (True, 0.25)
    assert upload.notices == ['With more rows, the roles were suggested again: "fee" went from ignored to measure.']


def test_a_few_readings_become_a_series_as_more_come(add, dataset):
    readings = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=80, freq="5min"), "load": np.sin(range(80))})
    add(readings[:12])
    assert not dataset.roles.series
    add(readings[12:])
    assert dataset.roles.series


def test_roles_that_a_person_has_confirmed_stay(add, dataset, lead):
    add(ROWS[:20].assign(fee=None))
    update_dataset(lead, dataset, roles=dataset.roles)
    confirmed = dataset.roles
    add(ROWS[20:].assign(fee=np.linspace(0.5, 9, 70)))
    assert dataset.roles == confirmed


def test_a_new_type_keeps_the_values_that_later_files_lacked(add, dataset, lead, run_jobs):
    add(ROWS.assign(code="1.10"))
    update_dataset(lead, dataset, roles=dataset.roles.with_role("code", Role.IGNORED))
    add(ROWS[:5].assign(amount=1))
    kind = ColumnType.TEXT if dataset.columns[-1]["type"] == "number" else ColumnType.NUMBER

    change_columns(lead, dataset, dataset.roles, {"code": kind})
    run_jobs()

    assert set(stored(dataset, "code")) == {"1.10" if kind is ColumnType.TEXT else 1.1}


def test_a_waiting_change_of_type_does_not_undo_a_later_change_of_role(add, dataset, lead, run_jobs):
    add(ROWS.assign(size=ROWS.index % 3 + 0.5))
    change_columns(lead, dataset, dataset.roles.with_role("size", Role.CATEGORY), {"size": ColumnType.TEXT})
    change_columns(lead, dataset, dataset.roles.with_role("country", Role.IGNORED), {})
    run_jobs()
    dataset.refresh_from_db()
    assert dataset.roles.categories == ("size",)


def test_a_cancelled_change_of_zone_leaves_the_zone_that_the_times_were_read_in(add, dataset, lead, run_jobs):
    add(ROWS)
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    cancel_job(lead, dataset.jobs.get(kind="reread"))
    assert counts(add(ROWS)) == (0, 0, 90)
    assert (dataset.timezone, stored(dataset, "time")[0].replace(tzinfo=None)) == ("UTC", ROWS["time"][0])


def test_a_zone_in_which_it_is_still_yesterday_opens_no_second_queue(add, dataset, lead, run_jobs, time_machine):
    time_machine.move_to(datetime(2024, 3, 5, 2, tzinfo=UTC))
    add(ROWS)
    first = review(lead, dataset, 3)

    update_dataset(lead, dataset, timezone="America/Lima")
    run_jobs()

    rest = review(lead, dataset)
    assert (dataset.queues.count(), len(rest), {alert.key for alert in first} & {alert.key for alert in rest}) == (
        1,
        7,
        set(),
    )


def test_files_that_cannot_be_read_again_do_not_stop_later_uploads(add, dataset, lead, run_jobs):
    source = add(ROWS[:50]).source
    default_storage.delete(source)
    default_storage.save(source, ContentFile(b""))
    update_dataset(lead, dataset, timezone="Asia/Tokyo")

    assert counts(add(ROWS)) == (40, 0, 50)
    assert (dataset.jobs.get(kind="reread").state, dataset.timezone) == ("failed", "UTC")


def test_a_label_can_be_accepted_without_assessing_anything_again(add, dataset, lead, run_jobs):
    add(ROWS)
    paths = dataset.scoring.paths
    update_dataset(lead, dataset, roles=replace(dataset.roles, label="fraud"))
    assert "reassess" not in [job.kind for job in run_jobs()]
    assert type(dataset).objects.get(pk=dataset.pk).scoring.paths == paths
