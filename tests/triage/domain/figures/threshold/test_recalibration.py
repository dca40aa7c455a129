from datetime import timedelta

import pytest
import time_machine
from django.core.exceptions import PermissionDenied
from django.utils.timezone import now

from tests.support.receivers import deliver
from tests.support.review_history import make_history
from triage.domain.core.errors import Conflict
from triage.domain.figures.reports.advice import Action, capacity_advice
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.calibrations import reliability_of
from triage.domain.figures.threshold.recalibration import (
    apply_line,
    request_recalibration,
    update_policy,
)
from triage.domain.figures.threshold.versions import ACTIONS, approve, decline, release, roll_back
from triage.domain.upkeep.schedule import tick
from triage.models.jobs import Lane


@pytest.fixture
def recalibrate(dataset, lead, run_jobs):
    def recalibrate(**policy):
        update_policy(lead, dataset, **policy)
        run_jobs()
        return dataset.calibrations.first()

    return recalibrate


@pytest.fixture
def history(dataset, analyst):
    dataset.capacity = 40
    make_history(dataset, analyst)


def test_five_rejections_leave_the_line_alone_with_a_reason(dataset, analyst, recalibrate):
    dataset.capacity = 5
    make_history(dataset, analyst, days=1, base_rate=0)
    version = recalibrate()
    assert (version.threshold, version.held, version.probability(0.9)) == (None, True, None)
    assert "5 decided, 0 confirmed" in version.reason


def test_a_dataset_without_a_ranking_gets_no_version(recalibrate):
    assert recalibrate() is None


def test_verdicts_move_the_line_and_give_each_score_a_chance(dataset, history, recalibrate):
    version = recalibrate()
    assert version == dataset.calibrations.in_force()
    above = dataset.alerts.filter(queue__date=dataset.today, score__gte=version.threshold)
    assert version.precision == above.filter(decision="confirm").count() / above.count()
    assert 0 < version.probability(0.1) < version.probability(0.9) < 1
    assert dataset.changes.get(subject="Threshold").before == "capacity"


def test_a_watchlists_verdicts_do_not_teach_what_a_score_means(dataset, history, recalibrate):
    dataset.alerts.filter(place=1).update(slot="watchlist")
    assert recalibrate().decided == 160 - 4


def test_running_twice_adds_one_version(history, recalibrate):
    assert recalibrate() == recalibrate()


def test_rows_above_the_line_that_do_not_fit_are_the_overflow(dataset, history, recalibrate):
    recalibrate(goal="anomaly_rate", anomaly_rate=0.05)
    overflow = Report(dataset).overflow
    assert overflow.rows == overflow.above_threshold - 40 == pytest.approx(0.05 * 3880 - 40, rel=0.25)


def test_an_overflow_that_refills_has_no_day_on_which_it_is_cleared(dataset, lead, analyst, recalibrate):
    dataset.capacity = 40
    make_history(dataset, analyst, days=1, base_rate=0.3)
    first = recalibrate()
    assert (first.cut_short, Report(dataset).overflow.days_to_clear) == (True, None)

    recalibrate(goal="anomaly_rate", anomaly_rate=0.1)
    assert (Report(dataset).overflow.rows, Report(dataset).overflow.days_to_clear) == (60, None)

    roll_back(lead, dataset, first.version + 1)
    recalibrate()
    assert Report(dataset).overflow.days_to_clear == 2


def test_a_line_that_ends_with_the_verdicts_is_no_reason_to_keep_the_capacity(dataset, analyst, recalibrate):
    dataset.capacity, dataset.audit_share = 40, 0
    make_history(dataset, analyst, days=1, base_rate=0.3)
    recalibrate()
    report = Report(dataset)
    assert (report.overflow.rows, capacity_advice(report).action) == (0, Action.TRY_CAPACITY)


def test_the_daily_line_is_drawn_after_the_rows_are_scored_again(dataset, history, run_jobs, monkeypatch):
    monkeypatch.setattr("triage.domain.ranking.scoring.assessments.lane_for", lambda size: Lane.LONG)
    tick()
    kinds = [job.kind for job in run_jobs()]
    assert kinds.index("reassess") < kinds.index("recalibrate")


def test_with_approval_on_the_line_waits_for_the_lead(dataset, lead, history, recalibrate):
    proposal = recalibrate(needs_approval=True)
    assert (dataset.calibrations.in_force(), dataset.calibrations.proposed()) == (None, proposal)
    for _ in range(2):
        approve(lead, dataset, proposal.version)
    assert (dataset.calibrations.in_force(), dataset.calibrations.proposed()) == (proposal, None)
    assert dataset.changes.get(subject="Threshold").user == lead


def test_the_lead_is_told_once_of_a_proposal(lead, history, recalibrate, mailbox):
    lead.email = "lead@example.test"
    lead.save()
    proposal = recalibrate(needs_approval=True)
    recalibrate()
    deliver()
    [mail] = mailbox
    assert f"Version {proposal.version} awaits your approval" in mail.get_content()


def test_a_waiting_proposal_applies_once_approval_is_switched_off(dataset, history, recalibrate):
    proposal = recalibrate(needs_approval=True)
    recalibrate(needs_approval=False)
    assert dataset.calibrations.in_force().threshold == proposal.threshold


def test_a_declined_or_overtaken_proposal_can_never_be_put_in_force(dataset, lead, history, recalibrate):
    overtaken, declined = recalibrate(needs_approval=True), recalibrate(target_precision=0.4)
    decline(lead, dataset, declined.version)
    for action in (approve, roll_back):
        for version in (overtaken, declined):
            with pytest.raises(Conflict):
                action(lead, dataset, version.version)
    assert dataset.calibrations.in_force() is None


def test_a_rollback_restores_the_line_and_the_map_as_one_new_version(dataset, lead, history, recalibrate):
    first, second = recalibrate(), recalibrate(target_precision=0.4)
    assert second.threshold > first.threshold
    for _ in range(2):
        roll_back(lead, dataset, first.version)
    restored = dataset.calibrations.in_force()
    assert (restored.version, restored.threshold, restored.stored_map) == (3, first.threshold, first.stored_map)


def test_a_rollback_holds_until_a_person_releases_it(dataset, lead, history, recalibrate, run_jobs):
    first, second = recalibrate(), recalibrate(target_precision=0.4)
    held = roll_back(lead, dataset, first.version)

    with time_machine.travel(now() + timedelta(days=1)):
        assert recalibrate(review_cost=5) == held
    with pytest.raises(Conflict, match="Release it first"):
        apply_line(lead, dataset)
    assert Report(dataset).line == first.after == held.after

    for _ in range(2):
        release(lead, dataset, held.version)
    run_jobs()
    assert dataset.calibrations.in_force().threshold == second.threshold


def test_a_declined_proposal_comes_back_only_with_another_policy_or_when_asked_for(dataset, lead, history, recalibrate):
    declined = decline(lead, dataset, recalibrate(needs_approval=True).version)

    assert recalibrate(review_cost=5) == declined
    with time_machine.travel(now() + timedelta(days=30)):
        assert recalibrate() == declined
    assert recalibrate(target_precision=0.4).state == "proposed"
    assert apply_line(lead, dataset) == apply_line(lead, dataset) == dataset.calibrations.in_force()


def test_a_moved_line_reranks_a_queue_that_stops_at_it(dataset, lead, history, run_jobs):
    dataset.stop_at_line = True
    dataset.save()
    request_recalibration(lead, dataset)
    assert "rerank" in [job.kind for job in run_jobs()]


def test_only_a_lead_may_move_the_line(dataset, analyst):
    for action in ACTIONS.values():
        with pytest.raises(PermissionDenied):
            action(analyst, dataset, 1)
    for action in (update_policy, request_recalibration, apply_line):
        with pytest.raises(PermissionDenied):
            action(analyst, dataset)


def test_reliability_prefers_chances_that_were_given_before_the_verdict(dataset, history, recalibrate):
    assert reliability_of(dataset, Report(dataset).outcomes).bins == []
    recalibrate()
    assert not reliability_of(dataset, Report(dataset).outcomes).forecast
    dataset.alerts.filter(queue__date=dataset.today).update(served_at=now() + timedelta(minutes=1))
    reliability = reliability_of(dataset, Report(dataset).outcomes)
    assert (reliability.forecast, sum(each.verdicts for each in reliability.bins)) == (True, 40)
