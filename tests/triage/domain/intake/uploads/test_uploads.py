from dataclasses import replace
from datetime import UTC, datetime

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile

from detection.errors import InputError
from detection.samples.catalogue import SAMPLES
from detection.tables.roles import Role
from detection.tables.table import ColumnType, DateOrder
from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored, stored_files
from triage.domain.core.jobs.controls import cancel_job, retry_job
from triage.domain.intake.datasets.settings import remove_dataset, update_dataset
from triage.domain.intake.uploads import ingestion
from triage.domain.intake.uploads.changes import Loss
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.receiving import add_upload, mark_known_normal
from triage.domain.intake.uploads.removal import loss_from_removing, remove_upload
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import fetch_rows, read_rows

pytestmark = pytest.mark.usefixtures("any_storage")

ROWS = payments(60)
WITH_IDS = ROWS.assign(payment_id=[f"{number:04}" for number in range(500, 560)])


@pytest.mark.parametrize("rows", [ROWS, WITH_IDS], ids=["by values", "by id"])
def test_overlapping_exports_add_only_their_new_rows(add, dataset, rows):
    assert counts(add(rows[:40])) == (40, 0, 0)
    assert counts(add(rows[30:])) == (20, 0, 10)
    assert counts(add(rows[::-1])) == (0, 0, 60)
    assert stored(dataset) == rows["amount"].tolist()


def test_equal_rows_are_matched_by_count(add):
    assert counts(add(ROWS.iloc[[*range(30), 0]])) == (31, 0, 0)
    assert counts(add(ROWS.iloc[[0, 0, 0]])) == (1, 0, 2)
    assert counts(add(ROWS.iloc[[0, 0, 0]])) == (0, 0, 3)


def test_a_row_sent_again_updates_the_stored_one_and_keeps_its_verdict(add, dataset, analyst):
    add(WITH_IDS)
    (alert,) = review(analyst, dataset, 1)
    again = add(WITH_IDS.iloc[[alert.row - 1]].assign(amount=9999.5).drop(columns="fraud"))
    assert counts(again) == (0, 1, 0)
    row = fetch_rows(dataset, [alert.key])[alert.key]
    assert (row.upload_id, row.row, row.cells) == (again.pk, 1, alert.cells | {"amount": 9999.5})
    assert dataset.alerts.get(key=alert.key).decision == alert.decision


def test_an_outcome_that_arrives_later_updates_its_row(add, dataset):
    add(ROWS.assign(fraud=False))
    assert counts(add(ROWS)) == (0, ROWS["fraud"].sum(), 60 - ROWS["fraud"].sum())
    assert stored(dataset, "fraud") == ROWS["fraud"].tolist()


def test_line_numbers_that_start_again_replace_no_rows(add, dataset):
    first, second = (part.reset_index(drop=True).reset_index(names="line") for part in (ROWS[:35], ROWS[30:]))
    add(first)
    assert dataset.roles.row_id == "line"
    assert counts(add(second))[0] == 25
    assert counts(add(first))[0] == 0
    assert stored(dataset) == ROWS["amount"].tolist()


def test_a_short_file_with_line_numbers_replaces_no_rows_either(add, dataset):
    add(ROWS[:57].reset_index(names="line"))
    assert counts(add(ROWS[57:].reset_index(drop=True).reset_index(names="line"))) == (3, 0, 0)


def test_columns_are_matched_by_name_however_the_file_is_saved(add, dataset):
    add(ROWS)
    other = ROWS.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()}").drop(columns=" FRAUD").assign(note=None)
    upload = add(other.to_csv(index=False, sep=";", decimal=",", date_format="%d %b %Y %H:%M:%S"))
    assert counts(upload) == (0, 0, 60)
    assert Shown(upload).notices == [
        'The file has no column "fraud".',
        'New to this dataset, and ignored until given a role: "note".',
    ]


def test_a_file_without_a_ranked_column_is_refused_and_stores_nothing(add, dataset):
    add(ROWS[:40])
    upload = add(ROWS.drop(columns="amount"))
    assert (upload.status, len(stored(dataset))) == ("failed", 40)
    assert 'no column "amount"' in Shown(upload).error


def test_an_answer_is_remembered_for_the_next_file(add, dataset):
    first, second = (part.to_csv(index=False, date_format="%d/%m/%Y %X") for part in (ROWS[:30], ROWS[30:]))
    assert '"date_order"' in add(first).error
    add(first, date_order=DateOrder.DAY_FIRST)
    assert counts(add(second)) == (30, 0, 0)
    assert {time.month for time in stored(dataset, "time")} == {3}


def test_conventions_are_not_carried_over_to_a_file_of_another_style(add):
    add("day,card,amount\n25/11/2024,a,1.5\n26/11/2024,b,2.25\n")
    assert '"decimal"' in add("day;card;amount\n27/11/2024;a;3.098\n").error
    assert '"date_order"' in add("day,card,amount\n12-01-2024,a,3.5\n").error
    assert counts(add("day,card,amount\n01/12/2024,a,3.098\n")) == (1, 0, 0)


def test_alike_files_that_disagree_leave_the_question_open_until_the_wrong_one_is_removed(add, remove, dataset):
    add("day,card,amount\n25/11/2024,a,1.5\n26/11/2024,b,2.25\n")
    wrong = add("day,card,amount\n11/27/2024,a,3.5\n")
    assert '"date_order"' in add("day,card,amount\n01/12/2024,a,3.5\n").error
    remove(wrong)
    add("day,card,amount\n01/12/2024,a,3.5\n")
    assert stored(dataset, "day")[-1].month == 12


def test_a_file_whose_rows_are_all_too_old_to_be_queued_says_so(add):
    add(ROWS)
    assert "All 30 new rows are more than 30 days older" in add(payments(30, "2023-03-01")).notices[0]


def test_a_ledger_takes_a_later_upload_whose_findings_rest_on_earlier_rows(add, dataset):
    header, *lines = SAMPLES["ledger"].write(datetime(2024, 7, 31, tzinfo=UTC)).splitlines(keepends=True)
    for part in (lines[:1680], lines[1680:2100]):
        assert counts(add("".join([header, *part]))) == (len(part), 0, 0)
    reasons = [(alert, reason) for alert in dataset.alerts.waiting() for reason in alert.reasons]
    related = {key: alert.cells["supplier"] for alert, reason in reasons for key in reason["related"]}
    assert {key: row.cells["supplier"] for key, row in fetch_rows(dataset, list(related)).items()} == related != {}


def test_a_remembered_layout_gives_way_to_a_file_that_has_another(add):
    add(ROWS[:20].to_csv(index=False, sep="~"), separator="~")
    assert counts(add(ROWS[20:40].to_csv(index=False, sep="~"))) == (20, 0, 0)
    assert counts(add(ROWS[40:])) == (20, 0, 0)


def test_cells_are_fit_for_json_and_ids_stay_as_written(add, dataset, lead):
    update_dataset(lead, dataset, timezone="Asia/Tokyo")
    add("time,card,amount,note\n2024-03-01 09:00,007,inf,a\0b\n2024-03-01 10:00,1234567890123456789,5.5,NA\n")
    assert [row.cells for row in fetch_rows(dataset, [*read_rows(dataset, []).keys, 5]).values()] == [
        {"time": "2024-03-01T09:00:00+09:00", "card": "007", "amount": None, "note": "a\ufffdb"},
        {"time": "2024-03-01T10:00:00+09:00", "card": "1234567890123456789", "amount": 5.5, "note": "NA"},
    ]


def test_rows_are_found_across_the_groups_of_a_file(add, dataset, monkeypatch):
    monkeypatch.setattr("triage.domain.store.storage.segments.GROUP_ROWS", 7)
    add(WITH_IDS[:50])
    add(WITH_IDS[20:].assign(amount=lambda rows: rows["amount"].where(rows.index % 3 > 0, 2)))
    everything = read_rows(dataset, ["amount"])
    found = fetch_rows(dataset, everything.keys[::-2])
    assert [found[key].cells["amount"] for key in everything.keys[::-2]] == everything.values[0].to_pylist()[::-2]
    assert everything.values[0].to_pylist()[21::3] == [2] * 13


def test_an_upload_stopped_half_way_leaves_nothing_and_can_be_retried(lead, dataset, run_jobs, monkeypatch):
    upload = add_upload(lead, dataset, ContentFile(ROWS.to_csv(index=False).encode(), "rows.csv"))
    with monkeypatch.context() as patch:
        patch.setattr(ingestion, "assess_and_rank", lambda _, go: (cancel_job(lead, dataset.jobs.get()), go(0.5)))
        job, *_ = run_jobs()
    dataset.refresh_from_db()
    assert (dataset.uploads.get().status, dataset.columns, stored(dataset)) == ("failed", [], [])
    retry_job(lead, job)
    run_jobs()
    upload.refresh_from_db()
    assert counts(upload) == (60, 0, 0)


def test_running_the_job_twice_changes_nothing(add, dataset):
    upload = add(ROWS)
    ingestion.ingest(upload.job)
    assert (len(stored(dataset)), dataset.changes.count(), dataset.alerts.count()) == (60, 1, 10)


def test_removing_an_upload_keeps_the_rows_and_verdicts_that_another_holds(add, lead, dataset, analyst, run_jobs):
    first = add(ROWS[:40])
    alerts = review(analyst, dataset)
    second = add(ROWS[20:])
    kept = {alert.key: alert.row - 20 for alert in alerts if alert.row > 20}
    assert 0 < len(kept) < 10
    assert loss_from_removing(first) == Loss(rows=20, alerts=10 - len(kept), verdicts=10 - len(kept))
    remove_upload(lead, first)
    run_jobs()
    second.refresh_from_db()
    assert (counts(second), stored(dataset)) == ((40, 0, 0), ROWS["amount"][20:].tolist())
    assert dict(second.alerts.decided().values_list("key", "row")) == kept


def test_removing_an_update_brings_back_the_earlier_version(add, lead, dataset, run_jobs):
    add(WITH_IDS)
    remove_upload(lead, add(WITH_IDS[:5].assign(amount=1)))
    run_jobs()
    assert stored(dataset) == ROWS["amount"].tolist()


def test_after_its_only_upload_is_removed_a_dataset_takes_other_columns(add, lead, dataset, run_jobs):
    remove_upload(lead, add(ROWS))
    run_jobs()
    assert counts(add("host,load\na,1.5\nb,2.5\n")) == (2, 0, 0)


def test_no_file_outlives_its_dataset(add, lead, dataset, django_capture_on_commit_callbacks):
    add(ROWS)
    add("")
    with django_capture_on_commit_callbacks(execute=True):
        remove_dataset(lead, dataset)
    assert stored_files() == []


def test_known_normal_rows_leave_the_queue(add, lead, dataset, run_jobs):
    first, second = add(ROWS[:40]), add(ROWS[40:])
    mark_known_normal(lead, first, True)
    run_jobs()
    assert set(dataset.alerts.values_list("upload", flat=True)) == {second.pk}


def test_a_new_type_is_read_again_from_the_files(add, lead, dataset, run_jobs):
    rows = ROWS.assign(version="1.10")
    add(rows)
    keys = read_rows(dataset, []).keys
    change_columns(lead, dataset, dataset.roles.with_role("version", Role.CATEGORY), {"version": ColumnType.TEXT})
    run_jobs()
    dataset.refresh_from_db()
    assert (stored(dataset, "version")[0], dataset.roles.role_of("version")) == ("1.10", Role.CATEGORY)
    assert read_rows(dataset, []).keys.tolist() == keys.tolist()
    assert counts(add(rows)) == (0, 0, 60)


def test_a_type_that_the_files_do_not_fit_changes_nothing(add, lead, dataset, run_jobs):
    add(ROWS)
    before = dataset.columns, dataset.roles
    change_columns(lead, dataset, dataset.roles.with_role("country", Role.MEASURE), {"country": ColumnType.NUMBER})
    assert 'rows.csv: Column "country"' in run_jobs()[0].error
    dataset.refresh_from_db()
    assert (dataset.columns, dataset.roles) == before


def test_a_label_whose_values_are_unclear_is_not_accepted(add, lead, dataset):
    add(ROWS)
    roles = dataset.roles.with_role("country", Role.LABEL)
    with pytest.raises(InputError, match="mean an incident"):
        change_columns(lead, dataset, roles, {})
    assert change_columns(lead, dataset, replace(roles, incident_values=("NL",)), {}) is None


def test_rows_sent_again_after_a_change_of_zone_are_still_the_same_rows(add, lead, dataset):
    add(ROWS)
    update_dataset(lead, dataset, timezone="America/Lima")
    assert counts(add(ROWS)) == (0, 0, 60)


def test_only_a_lead_adds_files_and_only_up_to_the_limit(lead, analyst, dataset, settings):
    file = ContentFile(b"a,b\n1,2\n", "rows.csv")
    with pytest.raises(PermissionDenied):
        add_upload(analyst, dataset, file)
    settings.MAX_UPLOAD_BYTES = 5
    with pytest.raises(InputError, match="larger than the limit"):
        add_upload(lead, dataset, file)
