from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from detection.tables.roles import Role
from detection.tables.table import ColumnType
from tests.support.factories import api_for
from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.controls import cancel_job, retry_job
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode, rule_of
from triage.domain.intake.datasets.overview import overview
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads import columns, ingestion, rereading
from triage.domain.intake.uploads.changes import ANY_LOSS, WouldLose
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.store.storage.rows import read_rows
from triage.models import Dataset
from triage.models.jobs import Lane

ROWS = payments(90).assign(payment_id=lambda rows: "P" + rows.index.astype(str))
ORDERS = payments(200).assign(order_id=[f"A{n if n < 100 else n - n % 4}" for n in range(200)])


def test_an_update_is_not_counted_as_another_row(add, lead):
    add(ROWS)
    add(ROWS[:50].assign(amount=1))
    assert [summary.rows for summary in overview(lead)] == [90]


def test_roles_that_were_judged_against_older_ones_are_not_saved(add, dataset, lead):
    add(ROWS)
    mine, theirs = Dataset.objects.get(pk=dataset.pk), Dataset.objects.get(pk=dataset.pk)
    change_columns(lead, theirs, theirs.roles.with_role("card", Role.IGNORED), {})
    with pytest.raises(Conflict, match="just been changed"):
        change_columns(lead, mine, mine.roles.with_role("country", Role.IGNORED), {})
    assert Dataset.objects.get(pk=dataset.pk).roles == theirs.roles


def test_a_suggested_key_that_turns_out_to_repeat_stays_until_a_person_changes_the_rule(add, load_by, dataset):
    add(ORDERS[:10])
    assert "75 of 190 rows have the" in add(ORDERS[10:]).error
    load_by("overlap")
    assert counts(add(ORDERS[10:])) == (190, 0, 0)


def test_a_wrong_key_first_says_what_it_costs_and_changing_back_restores_everything(add, dataset, lead, run_jobs):
    def state():
        run_jobs()
        dataset.refresh_from_db()
        decided = dataset.alerts.decided().order_by("pk").values_list("pk", "key", "rank", "place", "decision")
        return read_rows(dataset, dataset.column_names).values, list(decided)

    add(ROWS.assign(shop=[f"S{number % 3}" for number in ROWS.index]))
    review(lead, dataset)
    before, roles = state(), dataset.roles
    with pytest.raises(WouldLose) as refusal:
        change_columns(lead, dataset, roles.with_role("shop", Role.ROW_ID), {})
    loss = refusal.value.loss
    assert (loss.rows, loss.verdicts >= 7, state()) == (87, True, before)

    change_columns(lead, dataset, roles.with_role("shop", Role.ROW_ID), {}, accepted=str(loss))
    assert [len(part) for part in state()] == [3, 10 - loss.verdicts]

    change_columns(lead, dataset, roles, {}, accepted=ANY_LOSS)
    assert state() == before


def test_a_large_dataset_s_job_counts_the_cost_and_a_retry_accepts_no_other(add, dataset, lead, run_jobs, monkeypatch):
    def outcome():
        run_jobs()
        job.refresh_from_db()
        answer = api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/").json()
        return answer["rows"], (answer["change_error"] or "")[:16]

    monkeypatch.setattr(columns, "lane_for_rows", lambda dataset: Lane.LONG)
    add(ROWS[:60])
    job = change_columns(lead, dataset, dataset.roles, {}, LoadingRule(Mode.KEY, ("country",)))
    assert outcome() == (60, "57 rows would go")
    add(ROWS)
    retry_job(lead, job)
    assert outcome() == (90, "87 rows would go")
    retry_job(lead, job)
    assert outcome() == (3, "")


def test_taking_the_key_away_first_says_how_many_rows_it_adds(add, dataset, lead):
    add(ROWS)
    add(ROWS[:9].assign(amount=1.5))
    with pytest.raises(WouldLose, match="0 rows would go, 9 be added"):
        change_columns(lead, dataset, dataset.roles.with_role("payment_id", Role.IGNORED), {})


def test_a_rule_that_is_chosen_while_the_first_file_is_read_stays(add, dataset, lead, monkeypatch):
    def choose_and_examine(*given):
        change_columns(lead, dataset, dataset.roles, {}, LoadingRule(Mode.APPEND))
        return examine(*given)

    examine = ingestion.examine
    monkeypatch.setattr(ingestion, "examine", choose_and_examine)
    assert "Add it again" in add(ROWS).error
    assert rule_of(dataset) == LoadingRule(Mode.APPEND)


def test_roles_that_were_meant_for_an_empty_dataset_do_not_replace_its_first_file_s(add, dataset, lead):
    stale = copy(dataset)
    add(ROWS)
    with pytest.raises(Conflict, match="just been changed"):
        change_columns(lead, stale, stale.roles, {}, LoadingRule(Mode.APPEND))
    assert Dataset.objects.get(pk=dataset.pk).roles == dataset.roles


def test_a_new_type_reads_pushes_at_once_and_small_files_at_once(add, push, dataset, lead, run_jobs, monkeypatch):
    rows = ROWS.assign(code=[f"{number}.10" for number in range(90)], memo="")
    for start in (0, 30):
        push(rows[start : start + 15])
        add(rows[start + 15 : start + 30].to_csv(index=False, lineterminator="\r\n" if start else "\n").strip())
    add(rows[60:].assign(memo="two\nlines"))
    reads, read_path = [], rereading.read_path
    monkeypatch.setattr(rereading, "read_path", lambda *given: reads.append(given) or read_path(*given))
    change_columns(lead, dataset, dataset.roles.with_role("code", Role.IGNORED), {"code": ColumnType.TEXT})
    run_jobs()
    assert (len(reads), stored(dataset, "code")) == (3, rows["code"].tolist())


def test_small_files_that_write_times_differently_keep_them_in_a_new_zone(add, dataset, lead, run_jobs):
    rows = ROWS.assign(time=ROWS["time"].dt.floor("s"))
    days = (rows["time"] - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    add(rows[:50])
    add(rows[50:70].to_csv(index=False, date_format="%Y%m%d%H%M%S"))
    add(rows.assign(time=days)[70:])
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    run_jobs()
    assert stored(dataset, "time") == list(rows["time"].dt.tz_localize("Asia/Tokyo"))


def test_files_that_do_not_read_cleanly_as_one_are_read_apart(add, dataset, lead, run_jobs):
    add(ROWS[:70])
    add(ROWS[70:].to_csv(index=False, date_format="%Y%m%d%H%M%S"))
    dataset.uploads.update(fold_key="alike")
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    assert {job.error for job in run_jobs()} == {""}
    assert None not in stored(dataset, "time")


def test_a_new_zone_moves_decided_episodes_with_their_rows(add, dataset, lead, run_jobs):
    load = np.sin(np.arange(300)) + 40 * np.isin(np.arange(300), [200, 201, 202])
    add(pd.DataFrame({"time": pd.date_range("2024-03-01", periods=300, freq="5min"), "load": load}))
    before = record_verdict(lead, claim_next(lead, dataset), "confirm")
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    run_jobs()
    after = dataset.alerts.get(pk=before.pk)
    assert (before.start - after.start, before.end - after.end) == (timedelta(hours=9),) * 2
    assert after.start <= datetime.fromisoformat(after.cells["time"]) <= after.end


def test_a_change_of_zone_that_is_cancelled_while_it_runs_changes_nothing(add, dataset, lead, run_jobs, monkeypatch):
    def cancel_and_read(*given):
        cancel_job(lead, dataset.jobs.get(kind="reread"))
        return read_path(*given)

    add(ROWS)
    times, read_path = stored(dataset, "time"), rereading.read_path
    monkeypatch.setattr(rereading, "read_path", cancel_and_read)
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    assert run_jobs()[0].state == "cancelled"
    dataset.refresh_from_db()
    assert (dataset.timezone, stored(dataset, "time")) == ("UTC", times)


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


def test_a_role_that_is_changed_while_a_job_changes_another_stays(add, dataset, lead, run_jobs, monkeypatch):
    def change_and_read(*given):
        change_columns(lead, dataset, dataset.roles.with_role("country", Role.IGNORED), {})
        return read_path(*given)

    add(ROWS.assign(size=ROWS.index % 3 + 0.5))
    read_path = rereading.read_path
    monkeypatch.setattr(rereading, "read_path", change_and_read)
    change_columns(lead, dataset, dataset.roles.with_role("size", Role.CATEGORY), {"size": ColumnType.TEXT})
    run_jobs()
    dataset.refresh_from_db()
    assert dataset.roles.categories == ("size",)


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
