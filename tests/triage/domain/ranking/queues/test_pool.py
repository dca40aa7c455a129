from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest
from django.utils import timezone

from tests.support.feeds import payments, review, upload
from triage.domain.desk.review.precedents import similar_alerts
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.pool import gather_pool
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.privacy.shown import Shown


def eligible_days(dataset):
    pool = gather_pool(dataset)
    return pool.assessed.take(pool.eligible).rows["time"].dt.date


def test_the_first_upload_is_eligible_whole_until_the_lead_says_otherwise(dataset, lead, run_jobs):
    rows = payments(days=90)
    upload(lead, dataset, rows, run_jobs)
    assert len(eligible_days(dataset)) == len(rows)
    update_dataset(lead, dataset, first_upload_whole=False)
    run_jobs()
    assert len(eligible_days(dataset)) == (rows.time >= rows.time.max() - timedelta(days=30)).sum()


def test_old_rows_become_history_and_their_verdicts_still_teach(dataset, lead, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    reviewed = [alert.key for alert in review(lead, dataset)]
    later = payments(start="2024-05-01", days=60, seed=1)
    upload(lead, dataset, later, run_jobs)
    assert len(eligible_days(dataset)) == (later.time >= later.time.max() - timedelta(days=30)).sum()
    assert set(reviewed) <= set(gather_pool(dataset).assessed.keys)


@pytest.mark.parametrize("age", [2, 400])
def test_a_date_mistyped_into_the_future_does_not_empty_the_pool(dataset, lead, run_jobs, age):
    update_dataset(lead, dataset, first_upload_whole=False)
    rows = payments(50, start=dataset.today - timedelta(days=age))
    rows.loc[49, "time"] = pd.Timestamp("2099-01-01")
    upload(lead, dataset, rows, run_jobs)
    assert len(eligible_days(dataset)) == 50


def test_untimed_rows_stay_eligible_until_reviewed(dataset, lead, run_jobs, time_machine):
    upload(lead, dataset, payments(40).drop(columns="time"), run_jobs)
    review(lead, dataset)
    time_machine.move_to(timezone.now() + timedelta(days=400))
    upload(lead, dataset, payments(40, seed=1).drop(columns="time"), run_jobs)
    assert len(gather_pool(dataset).eligible) == 70


def test_known_normal_dates_are_not_queued(dataset, lead, run_jobs):
    upload(lead, dataset, payments(days=3), run_jobs)
    update_dataset(lead, dataset, normal_until=date(2024, 3, 2))
    run_jobs()
    assert set(eligible_days(dataset)) == {date(2024, 3, 3)}


def test_a_label_counts_only_once_accepted_and_a_young_negative_stays_unknown(dataset, lead, run_jobs):
    rows = payments(start=dataset.today - timedelta(days=60), days=59)
    upload(lead, dataset, rows, run_jobs)
    assert len(gather_feedback(dataset).keys) == 0
    update_dataset(lead, dataset, roles=replace(dataset.roles, label="fraud"))
    run_jobs()
    is_young = rows.time.dt.tz_localize("UTC") > timezone.now() - timedelta(days=30)
    assert gather_feedback(dataset).confirmed.sum() == rows.fraud.sum()
    assert len(gather_pool(dataset).eligible) == (is_young & ~rows.fraud).sum()


def test_an_imported_outcome_overrides_a_verdict_for_learning_only(dataset, lead, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    [alert] = review(lead, dataset, limit=1)
    dataset.outcomes.create(key=alert.key, incident=alert.decision != "confirm")
    assert gather_feedback(dataset).confirmed.tolist() == [alert.decision != "confirm"]
    assert dataset.alerts.decided().get().decision == alert.decision


def test_changed_roles_replace_the_cached_scores(dataset, lead, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    update_dataset(lead, dataset, roles=replace(dataset.roles, amount=None))
    run_jobs()
    assert len(dataset.scoring.paths) == 1
    assert not any("amount" in reason["columns"] for alert in dataset.alerts.all() for reason in alert.reasons)


def test_similar_alerts_are_reviewed_ones_about_other_rows(dataset, lead, run_jobs):
    upload(lead, dataset, payments(), run_jobs)
    first, *others = review(lead, dataset, limit=3)
    assert set(similar_alerts(first, 5)) == set(others)


def test_a_corrected_old_row_is_ranked_as_it_now_stands(dataset, lead, run_jobs):
    rows = payments(days=90).assign(payment_id=lambda rows: "P" + rows.index.astype(str))
    upload(lead, dataset, rows, run_jobs)
    upload(lead, dataset, rows.iloc[[5]].assign(amount=99_999), run_jobs)
    assert "99,999" in Shown(dataset.alerts.get(cells__payment_id="P5")).reasons[0].text
