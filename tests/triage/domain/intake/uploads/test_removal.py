from dataclasses import replace

import pandas as pd
import pytest

from detection.tables.table import DateOrder
from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored, waiting
from triage.domain.desk.review.claims import assign, claim_next
from triage.domain.desk.review.search import Search, find_verdicts
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.removal import loss_from_removing
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.storage.revisions import rewrite_rows
from triage.domain.store.storage.rows import read_keys, read_rows

pytestmark = pytest.mark.usefixtures("any_storage")

ROWS = payments(90).assign(payment_id=lambda rows: "P" + rows.index.astype(str))


def with_dates(rows, spelling):
    return rows.to_csv(index=False, date_format=f"{spelling} %H:%M:%S")


def test_wrong_amounts_leave_no_trace_in_the_queue_the_figures_or_the_learner(
    add, remove, dataset, twin, lead, analyst
):
    for each in (dataset, twin):
        update_dataset(lead, each, audit_share=0.2)
        add(ROWS[:60], to=each)
    wrong = add(ROWS[:70].assign(amount=ROWS["amount"] * 1000))
    (decided,) = review(analyst, dataset, 1)
    claim_next(analyst, dataset)
    assign(lead, dataset, [dataset.alerts.waiting().last().pk], lead)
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


def test_its_order_of_dates_is_forgotten_and_later_files_are_read_again(add, remove, dataset):
    add(with_dates(payments(30, "2024-03-25"), "%d/%m/%Y"))
    wrong = add(with_dates(payments(30, "2024-03-26", seed=1), "%m/%d/%Y"))
    add(with_dates(payments(30, "2024-04-02", seed=2), "%d/%m/%Y"))
    assert stored(dataset, "time")[-1].month == 2

    remove(wrong)

    assert [time.month for time in stored(dataset, "time")] == [3] * 30 + [4] * 30


def test_a_later_file_that_only_it_made_readable_is_taken_out_with_its_question(add, remove, dataset):
    add(payments(30, "2024-03-25"))
    wrong = add(with_dates(payments(30, "2024-03-26", seed=1), "%m/%d/%Y"))
    later = add(with_dates(payments(30, "2024-04-02", seed=2), "%d/%m/%Y"))

    remove(wrong)

    later.refresh_from_db()
    assert (later.status, len(stored(dataset))) == ("failed", 30)
    assert "date_order" in later.error


def test_files_that_relied_on_its_answer_take_one_from_those_after_them(add, remove, dataset):
    days = [with_dates(payments(30, f"2024-04-{day}", seed=int(day)), "%d/%m/%Y") for day in ("01", "02", "13")]
    first, *_ = add(days[0], date_order=DateOrder.DAY_FIRST), add(days[1]), add(days[2])

    remove(first)

    assert [time.month for time in stored(dataset, "time")] == [4] * 60


def test_its_columns_roles_options_and_carried_values_go_with_it(add, remove, dataset, twin):
    wrong = add(ROWS[:40].assign(note="wrong").to_csv(index=False, sep="~"), separator="~")
    update_dataset(wrong.user, dataset, roles=replace(dataset.roles, categories=("country",)))
    later = add(ROWS[20:].assign(amount=ROWS["amount"] + 1))
    add(ROWS[20:].assign(amount=ROWS["amount"] + 1), to=twin)
    assert (counts(later), stored(dataset, "note")[20]) == ((50, 20, 0), "wrong")

    remove(wrong)

    assert (dataset.columns, dataset.read_options, dataset.roles) == (twin.columns, {}, twin.roles)
    assert (counts(later), set(stored(dataset, "note")), waiting(dataset)) == ((70, 0, 0), {None}, waiting(twin))


def test_roles_that_it_suggested_are_suggested_afresh(add, remove, dataset, twin):
    wrong = add(ROWS[:30].assign(country=None))
    add(ROWS[30:])
    add(ROWS[30:], to=twin)
    remove(wrong)
    assert (dataset.roles, dataset.columns) == (twin.roles, twin.columns)


def test_an_upload_whose_file_is_no_longer_kept_survives_the_removal_of_another(add, remove, dataset):
    first, second = (
        add(ROWS[:50].assign(note=ROWS["payment_id"] + "!")),
        add(pd.concat([ROWS[30:45], ROWS[45:].assign(amount=7)])),
    )
    dataset.uploads.filter(pk=second.pk).update(source="")

    remove(first)

    assert (counts(second), stored(dataset)) == ((60, 0, 0), [*ROWS["amount"][30:45], *[7] * 45])
    assert "note" not in [column["name"] for column in dataset.columns]


def test_rewriting_rows_reaches_the_versions_that_a_removal_brings_back(add, remove, dataset):
    add(ROWS)
    update = add(ROWS[:5].assign(amount=1))
    rewrite_rows(dataset, lambda rows: rows.drop_columns("card"))
    remove(update)
    assert (set(stored(dataset, "card")), stored(dataset)) == ({None}, ROWS["amount"].tolist())


def test_an_imported_outcome_stays_for_as_long_as_its_row_does(add, remove, dataset):
    wrong = add(ROWS[:40])
    add(ROWS[20:60])
    gone, sent_again, later = read_rows(dataset, []).keys[[10, 30, 50]].tolist()
    for key in (gone, sent_again, later):
        dataset.outcomes.create(key=key, incident=True)

    remove(wrong)

    assert sorted(gather_feedback(dataset).keys) == [sent_again, later]
    assert read_keys(dataset, [sent_again, later], ["payment_id"]).values[0].to_pylist() == ["P30", "P50"]
