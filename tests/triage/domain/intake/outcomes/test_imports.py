import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.base import ContentFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from detection.errors import InputError
from tests.support import feeds
from tests.support.labelled_dataset import load
from tests.support.labelled_payments import payments
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.figures.reports.counts import totals_of
from triage.domain.intake.outcomes.imports import import_outcomes, remove_import, remove_outcomes
from triage.domain.ranking.scoring.feedback import gather_feedback


@pytest.fixture
def unlabelled(lead, dataset, run_jobs):
    return load(lead, dataset, run_jobs, payments(60).drop(columns="fraud"), label=None)


def send(user, dataset, *lines):
    return import_outcomes(user, dataset, ContentFile("\n".join(["payment_id,fraud", *lines]).encode(), "late.csv"))


def test_matched_ids_are_stored_and_the_others_reported(lead, unlabelled):
    result = send(lead, unlabelled, "00001,yes", "2,yes", "00003,no", "00004,", "nobody,no")

    assert (result.incidents, result.normal, result.blank, result.unmatched) == (1, 1, 1, ["2", "nobody"])
    assert gather_feedback(unlabelled).confirmed.tolist() == [True, False]


def test_importing_twice_changes_nothing_and_a_correction_replaces(lead, unlabelled):
    changes = [send(lead, unlabelled, f"00001,{outcome}").changed for outcome in ("yes", "yes", "no")]

    assert (changes, unlabelled.outcome_imports.count()) == ([1, 0, 1], 2)
    assert not unlabelled.outcomes.get().incident


def test_an_id_sent_again_as_pending_is_unknown_again_and_a_blank_says_nothing(lead, unlabelled):
    send(lead, unlabelled, "00001,yes", "00002,yes")

    result = send(lead, unlabelled, "00001,pending", "00002,")

    assert (result.incidents, result.changed, result.blank, unlabelled.outcomes.count()) == (0, 1, 2, 1)


@pytest.mark.parametrize(("removed", "left"), [(0, [False]), (1, [True, True]), (2, [False, True, True])])
def test_removing_one_file_leaves_what_the_others_say(lead, unlabelled, removed, left):
    send(lead, unlabelled, "00001,yes", "00002,yes", "00003,yes")
    send(lead, unlabelled, "00001,no")
    send(lead, unlabelled, "00003,pending")

    remove_import(lead, unlabelled, unlabelled.outcome_imports.order_by("pk")[removed].pk)

    assert list(unlabelled.outcomes.order_by("key").values_list("incident", flat=True)) == left


def test_after_a_removal_the_latest_of_the_other_files_counts(lead, unlabelled):
    for outcome in ("yes", "no", "pending"):
        send(lead, unlabelled, f"00001,{outcome}")

    remove_import(lead, unlabelled, unlabelled.outcome_imports.latest("pk").pk)

    assert not unlabelled.outcomes.get().incident


def test_a_refused_file_stores_none_of_its_rows(lead, unlabelled):
    with pytest.raises(InputError, match="opposite"):
        send(lead, unlabelled, "00001,yes", "00002,yes", "00002,no")
    with pytest.raises(InputError, match="leading zeros"):
        send(lead, unlabelled, "1,yes", "2,no")

    assert not unlabelled.outcomes.exists()


def test_an_id_that_several_rows_share_settles_none_of_them(lead, dataset, run_jobs, load_by):
    load_by("overlap")
    load(lead, dataset, run_jobs, payments(60).assign(payment_id=["twin"] * 59 + ["single"]))

    result = send(lead, dataset, "twin,yes", "single,yes")

    assert (result.ambiguous, result.incidents, dataset.outcomes.count()) == (["twin"], 1, 1)


def test_an_outcome_overrides_a_verdict_for_learning_and_not_for_precision(lead, unlabelled):
    alert = record_verdict(lead, claim_next(lead, unlabelled), "reject")

    send(lead, unlabelled, f"{alert.cells['payment_id']},yes")

    assert gather_feedback(unlabelled).confirmed.tolist() == [True]
    assert totals_of(unlabelled.alerts.measured()).tally.rejected == 1
    remove_outcomes(lead, unlabelled)
    assert gather_feedback(unlabelled).confirmed.tolist() == [False]


def test_a_row_with_an_outcome_leaves_the_queue(lead, unlabelled, run_jobs):
    waiting = unlabelled.alerts.waiting().first()

    send(lead, unlabelled, f"{waiting.cells['payment_id']},yes")
    run_jobs()

    assert not unlabelled.alerts.waiting().filter(key=waiting.key).exists()


def test_only_a_lead_imports_or_removes(analyst, dataset):
    with pytest.raises(PermissionDenied):
        send(analyst, dataset, "00001,yes")
    with pytest.raises(PermissionDenied):
        remove_outcomes(analyst, dataset)


def test_a_dataset_without_a_row_id_says_so(lead, dataset):
    with pytest.raises(InputError, match="no column that names a row"):
        send(lead, dataset, "00001,yes")


@pytest.mark.parametrize("named", [{}, {"match_columns": ["time", "card"]}], ids=["all shared columns", "named"])
def test_a_feed_without_an_id_takes_outcomes_by_any_columns_that_name_one_row(add, lead, dataset, named):
    rows = feeds.payments(60).drop(columns="fraud")
    add(rows)
    disputed = rows.loc[[3, 40], ["amount", "card", "time"]].rename(columns=str.upper)
    file = ContentFile(disputed.to_csv(index=False, date_format="%d %b %Y %H:%M:%S").encode(), "chargebacks.csv")
    assert import_outcomes(lead, dataset, file, all_incidents=True, **named).incidents == 2
    assert sorted(key % 100 for key in dataset.outcomes.values_list("key", flat=True)) == [4, 41]


def test_more_outcomes_take_no_more_queries(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(600).drop(columns="fraud"), label=None)
    send(lead, dataset, "00001,yes")
    counts = []
    for numbers in (range(2, 4), range(4, 601)):
        with CaptureQueriesContext(connection) as captured:
            send(lead, dataset, *(f"{number:05},{'yes' if number % 2 else 'no'}" for number in numbers))
        counts.append(len(captured))

    assert counts[0] == counts[1]
    assert (dataset.outcomes.count(), dataset.outcomes.filter(incident=True).count()) == (600, 300)
