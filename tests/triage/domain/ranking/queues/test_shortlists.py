import json

import pandas as pd
import pytest

from detection.ranking import thinning
from detection.tables.roles import Role
from tests.support.feeds import payments, review, upload
from triage.domain.core.jobs import runs
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.ranking.queues import pool, shortlists
from triage.domain.ranking.queues.rulebook import add_rule
from triage.domain.ranking.queues.shortlists import renew_stale_shortlists
from triage.domain.ranking.queues.today import add_slots, is_being_made, refill_queue
from triage.models import Dataset, Rule, Scoring
from triage.models.jobs import Lane
from triage.models.queues import UrgentRows


@pytest.fixture(autouse=True)
def large(lead, dataset, run_jobs, monkeypatch):
    monkeypatch.setattr(pool, "LARGE_ROWS", 1000)
    monkeypatch.setattr(thinning, "SHORTLISTED", 60)
    monkeypatch.setattr(thinning, "SHORTLISTED_A_VIEW", 10)
    upload(lead, dataset, payments(1500), run_jobs)


def waiting(dataset):
    return list(dataset.alerts.waiting().exclude(slot="audit").order_by("position"))


def usual_payment(number):
    rows = payments(1500).query("not fraud")
    usual = rows[rows["amount"].between(19, 21)].groupby("card").head(1)
    return usual[number : number + 1].assign(time=rows["time"].max(), amount=20.0 + number)


def push(lead, dataset, rows, run_jobs):
    push_rows(lead, dataset, json.loads(rows.to_json(orient="records", date_format="iso")))
    run_jobs()


def kinds(jobs):
    return [job.kind for job in jobs]


def test_a_rejection_is_followed_from_the_shortlist_and_within_the_minute_from_all_rows(lead, dataset, run_jobs):
    record_verdict(lead, claim_next(lead, dataset), "reject")

    assert kinds(run_jobs()) == ["rerank"]
    assert all(alert.reasons for alert in waiting(dataset))
    assert dataset.alerts.count() == dataset.capacity
    renew_stale_shortlists()
    assert kinds(run_jobs()) == ["rank_whole"]
    renew_stale_shortlists()
    assert run_jobs() == []


def test_a_first_confirmation_has_all_rows_ranked_at_once(lead, dataset, run_jobs):
    review(lead, dataset, limit=3)

    assert kinds(run_jobs()) == ["rerank", "rank_whole"]
    settled = [alert.key for alert in waiting(dataset)]
    refill_queue(dataset, whole=True)
    assert [alert.key for alert in waiting(dataset)][:5] == settled[:5]


def test_a_new_row_competes_with_the_shortlist(lead, dataset, run_jobs, monkeypatch):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    later = payments(5, start="2024-03-01 23:59", seed=1).assign(amount=[20, 20, 20, 20, 9e6], fraud=False)

    upload(lead, dataset, later, run_jobs)

    dataset.scoring.refresh_from_db()
    assert dataset.scoring.is_shortlist_stale
    assert 9e6 in [alert.amount for alert in waiting(dataset)]


def test_a_push_has_the_queue_ranked_only_if_a_row_would_enter_it(lead, dataset, run_jobs, monkeypatch):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    upload(lead, dataset, usual_payment(0), run_jobs)
    ranking = dataset.queues.get().ranking_applied

    upload(lead, dataset, usual_payment(1), run_jobs)
    assert dataset.queues.get().ranking_applied == ranking
    upload(lead, dataset, usual_payment(2).assign(amount=9e6), run_jobs)
    assert 9e6 in [alert.amount for alert in waiting(dataset)]


def test_the_shortlist_is_renewed_while_pushed_rows_wait_to_be_assessed(lead, dataset, run_jobs):
    record_verdict(lead, claim_next(lead, dataset), "reject")
    run_jobs()
    for seed in (1, 2):
        push_rows(lead, dataset, json.loads(payments(5, seed=seed).to_json(orient="records", date_format="iso")))
    runs.run(runs.claim_next(Lane.QUICK, "test"))
    assert is_being_made(dataset)

    renew_stale_shortlists()
    runs.run(runs.claim_next(Lane.LONG, "test"))

    assert not Scoring.objects.get(dataset=dataset).is_shortlist_stale


def test_many_new_rows_are_ranked_with_all_others(lead, dataset, run_jobs, monkeypatch):
    monkeypatch.setattr(shortlists, "MOST_NEW_ROWS", 50)

    upload(lead, dataset, payments(100, start="2024-03-02", seed=1), run_jobs)

    assert dataset.queues.get().pool["size"] == 1600


def test_a_request_leaves_the_days_first_ranking_to_a_job_and_fills_further_slots_itself(lead, dataset, run_jobs):
    dataset.queues.all().delete()

    assert claim_next(lead, dataset) is None
    assert is_being_made(dataset)
    run_jobs()
    assert add_slots(lead, dataset, 5).alerts.count() == dataset.capacity + 5


def test_an_undo_after_a_push_that_another_worker_ranked_has_the_queue_ranked_again(
    lead, dataset, run_jobs, monkeypatch
):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    alert = claim_next(lead, dataset)
    push(lead, dataset, usual_payment(0), run_jobs)
    with monkeypatch.context() as another_worker:
        another_worker.setattr(shortlists, "_last_rankings", {})
        record_verdict(lead, alert, "reject")
        push(lead, dataset, usual_payment(1), run_jobs)
    ranking = dataset.queues.get().ranking_applied

    undo_verdict(lead, alert)
    run_jobs()

    assert dataset.queues.get().ranking_applied > ranking


@pytest.mark.parametrize("is_put_off", [False, True])
def test_a_row_that_is_corrected_into_an_urgent_hit_is_announced_at_once(lead, run_jobs, monkeypatch, is_put_off):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    dataset = Dataset.objects.create(name="With a status", capacity=10)
    dataset.memberships.create(user=lead, role="lead")
    rows = payments(1500).rename_axis("payment_id").reset_index().assign(status="fine")
    upload(lead, dataset, rows, run_jobs)
    roles = dataset.roles.with_role("status", Role.IGNORED)
    change_columns(lead, dataset, roles, {}, LoadingRule(Mode.KEY, ("payment_id",), True))
    run_jobs()
    dataset.refresh_from_db()
    conditions = [{"column": "status", "operator": "is", "value": "stolen"}]
    add_rule(lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=conditions, urgent=True))
    run_jobs()
    later = [usual_payment(number).assign(payment_id=2000 + number, status="fine") for number in range(3)]
    push(lead, dataset, later[0], run_jobs)

    corrected = rows.loc[usual_payment(9).index].assign(status="stolen")
    for sent in [pd.concat([corrected, later[1]]), later[2]][: 1 + is_put_off]:
        push_rows(lead, dataset, json.loads(sent.to_json(orient="records", date_format="iso")))
    runs.run(runs.claim_next(Lane.QUICK, "test"))

    [key] = UrgentRows.objects.get(dataset=dataset).keys
    run_jobs()
    assert dataset.ranking.follow == "card"
    assert claim_next(lead, dataset).key == key


def test_once_a_text_is_learned_from_a_push_is_scored_among_the_pool(lead, run_jobs, monkeypatch):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    dataset = Dataset.objects.create(name="With notes", capacity=10)
    dataset.memberships.create(user=lead, role="lead")
    rows = payments(1500)
    notes = [f"paid for {row} things at the till" + " and gift cards" * fraud for row, fraud in rows["fraud"].items()]
    upload(lead, dataset, rows.assign(note=notes), run_jobs)
    assert dataset.roles.texts
    record_verdict(lead, claim_next(lead, dataset), "confirm")
    run_jobs()
    push(lead, dataset, usual_payment(0).assign(note="paid for 7 things at the till"), run_jobs)
    ranking = dataset.queues.get().ranking_applied

    push(lead, dataset, usual_payment(1).assign(note="paid for 8 things at the till"), run_jobs)

    assert dataset.queues.get().ranking_applied > ranking
