from dataclasses import replace

import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.core.management.color import no_style
from django.db import connection

from detection.errors import InputError
from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored, waiting
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.review.search import Search, find_verdicts
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads import changes
from triage.domain.intake.uploads.changes import Loss
from triage.domain.intake.uploads.drafts import Entered, preview_draft, start_draft
from triage.domain.intake.uploads.removal import loss_from_removing, remove_upload
from triage.domain.ranking.scoring import assessments
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.storage import segments
from triage.domain.store.storage.rows import read_keys, read_rows
from triage.models import Upload

pytestmark = pytest.mark.usefixtures("any_storage")

ROWS = payments(90).assign(payment_id=lambda rows: "P" + rows.index.astype(str))


def test_wrong_amounts_leave_no_trace_in_the_queue_the_figures_or_the_learner(
    add, remove, dataset, twin, lead, analyst
):
    for each in (dataset, twin):
        update_dataset(lead, each, audit_share=0.2)
        add(ROWS[:60], to=each)
    wrong = add(ROWS[:70].assign(amount=ROWS["amount"] * 1000))
    (decided,) = review(analyst, dataset, 1)
    dataset.drift_notices.create(upload=wrong, kind="column", text="Moved")
    assert loss_from_removing(wrong).verdicts == 1

    remove(wrong)

    assert waiting(dataset) == waiting(twin)
    assert (dataset.alerts.served().count(), len(gather_feedback(dataset).keys)) == (0, 0)
    assert not dataset.drift_notices.exists()
    undo, given = find_verdicts(lead, dataset, Search())
    assert (given.decision, given.alert.withdrawn) == (decided.decision, True)
    assert undo.note == "No longer counts: rows.csv was removed."


def test_verdicts_from_before_the_wrong_file_stay_with_their_ranks_closed_up(add, remove, dataset, analyst):
    add(ROWS[:60])
    before = review(analyst, dataset, 2)
    wrong = add(ROWS[60:].assign(amount=ROWS["amount"] * 1000))
    later = review(analyst, dataset, 6)
    kept = [alert.pk for alert in before + later if alert.upload_id != wrong.pk]
    assert len(kept) < 8

    remove(wrong)

    assert list(dataset.alerts.decided().order_by("rank").values_list("pk", "rank")) == list(
        zip(kept, range(1, 9), strict=False)
    )
    assert dataset.alerts.count() == 10


def test_the_dry_run_counts_verdicts_on_wrong_values_that_a_later_file_corrected(add, remove, dataset, analyst):
    add(ROWS[:30])
    wrong = add(ROWS[:35].assign(amount=ROWS["amount"] * 1000))
    review(analyst, dataset, 3)
    add(ROWS[:60])
    assert loss_from_removing(wrong) == Loss(rows=0, alerts=3, verdicts=3)
    remove(wrong)
    assert (dataset.alerts.decided().count(), stored(dataset)) == (0, ROWS["amount"][:60].tolist())


@pytest.mark.parametrize("rows", [ROWS, ROWS.drop(columns="payment_id")], ids=["by key", "by values"])
def test_verdicts_cases_and_outcomes_count_again_when_the_same_file_comes_back(add, remove, dataset, lead, rows):
    def state():
        decided = dataset.alerts.decided().order_by("pk").values_list("pk", "key", "rank", "place", "decision")
        return list(decided), read_keys(dataset, keys, ["amount"]).values, list(dataset.outcomes.values_list("key"))

    upload = add(rows)
    review(lead, dataset, 4)
    keys = read_rows(dataset, []).keys[[5, 50]].tolist()
    open_case(lead, dataset, title="Two rows", keys=keys)
    dataset.outcome_imports.create(name="late.csv", incidents=1, normal=0, unknown=0, meanings=[[keys[0], 1]])
    dataset.outcomes.create(key=keys[0], incident=True)
    before = state()
    assert loss_from_removing(upload) == Loss(rows=90, alerts=4, verdicts=4, case_rows=2)

    remove(upload)
    assert [len(part) for part in state()] == [0, 0, 0]
    assert counts(add(rows)) == (90, 0, 0)
    assert state() == before
    assert dataset.alerts.count() == 10


def test_the_keys_of_removed_rows_go_to_no_others(add, remove, dataset, lead):
    add(ROWS[:30])
    upload = add(ROWS[40:60])
    keys = read_rows(dataset, []).keys[31:33].tolist()
    open_case(lead, dataset, title="Two rows", keys=keys)
    remove(upload)
    with connection.cursor() as cursor:  # As a restore leaves it.
        on_sqlite = [
            "UPDATE sqlite_sequence SET seq = (SELECT MAX(id) FROM triage_upload) WHERE name = 'triage_upload'"
        ]
        for statement in connection.ops.sequence_reset_sql(no_style(), [Upload]) or on_sqlite:
            cursor.execute(statement)

    draft = start_draft(lead, ContentFile(ROWS[30:60].to_csv(index=False).encode(), "rows.csv"), dataset)
    assert preview_draft(draft, Entered()).arrival.upload.new_rows == 30
    assert counts(add(ROWS[30:60])) == (30, 0, 0)
    assert read_keys(dataset, keys, ["payment_id"]).values["payment_id"].to_pylist() == ["P41", "P42"]


def test_a_removal_that_cannot_write_changes_nothing_and_one_that_cannot_rank_has_succeeded(
    add, dataset, lead, run_jobs, monkeypatch
):
    def full(*_):
        raise InputError("The disk is full.")

    first, _ = add(ROWS[:60]), add(ROWS[40:])
    for writer, state, rows in ((segments, "failed", 90), (assessments, "done", 50)):
        with monkeypatch.context() as patch:
            patch.setattr(writer, "store_written", full)
            remove_upload(lead, first)
            assert (run_jobs()[0].state, len(stored(dataset))) == (state, rows)


def test_its_columns_and_carried_values_go_with_it(add, remove, dataset, twin):
    wrong = add(ROWS[:40].assign(note="wrong"))
    update_dataset(wrong.user, dataset, roles=replace(dataset.roles, categories=("country",)))
    later = add(ROWS[20:].assign(amount=ROWS["amount"] + 1))
    add(ROWS[20:].assign(amount=ROWS["amount"] + 1), to=twin)
    assert (counts(later), stored(dataset, "note")[20]) == ((50, 20, 0), "wrong")

    remove(wrong)

    assert (dataset.columns, dataset.roles) == (twin.columns, twin.roles)
    assert (counts(later), set(stored(dataset, "note")), waiting(dataset)) == ((70, 0, 0), {None}, waiting(twin))


def test_roles_that_it_suggested_are_suggested_afresh(add, remove, dataset, twin):
    wrong = add(ROWS[:30].assign(country=None))
    add(ROWS[30:])
    add(ROWS[30:], to=twin)
    remove(wrong)
    assert (dataset.roles, dataset.columns) == (twin.roles, twin.columns)


def test_a_removal_reads_no_file(add, remove, dataset):
    first, second = (
        add(ROWS[:50].assign(note=ROWS["payment_id"] + "!")),
        add(pd.concat([ROWS[30:45], ROWS[45:].assign(amount=7)])),
    )
    dataset.uploads.filter(pk=second.pk).update(source="")

    remove(first)

    assert (counts(second), stored(dataset)) == ((60, 0, 0), [*ROWS["amount"][30:45], *[7] * 45])
    assert "note" not in [column["name"] for column in dataset.columns]


def test_the_dry_run_reads_the_cells_of_no_row_but_those_of_alerts(add, dataset, monkeypatch):
    add(ROWS[:20])
    upload, read, read_versions = add(ROWS.assign(note="new")), [], changes.read_versions
    monkeypatch.setattr(changes, "read_versions", lambda *given: read.append(read_versions(*given)) or read[-1])
    assert loss_from_removing(upload) == Loss(rows=70)
    assert [set(versions.keys) for versions in read] == [set(dataset.alerts.values_list("key", flat=True))]


def test_an_imported_outcome_stays_for_as_long_as_its_row_does(add, remove, dataset):
    wrong = add(ROWS[:40])
    add(ROWS[20:60])
    gone, sent_again, later = read_rows(dataset, []).keys[[10, 30, 50]].tolist()
    for key in (gone, sent_again, later):
        dataset.outcomes.create(key=key, incident=True)

    remove(wrong)

    assert sorted(gather_feedback(dataset).keys) == [sent_again, later]
    assert read_keys(dataset, [sent_again, later], ["payment_id"]).values[0].to_pylist() == ["P30", "P50"]
