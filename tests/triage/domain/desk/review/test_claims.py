from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from detection.errors import InputError
from tests.support.factories import make_alert, make_user
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import assign, claim, claim_next, hand_back, snooze
from triage.domain.upkeep.accounts.members import remove_member


@pytest.fixture
def alerts(queue):
    return [make_alert(queue) for _ in range(3)]


def test_two_people_never_hold_the_same_alert(dataset, alerts, analyst, lead):
    assert [claim_next(analyst, dataset), claim_next(lead, dataset)] == alerts[:2]
    with pytest.raises(Conflict, match="Someone else"):
        claim(lead, alerts[0])


def test_asking_again_returns_the_alert_already_held(dataset, alerts, analyst):
    assert claim_next(analyst, dataset) == claim_next(analyst, dataset) == alerts[0]
    assert dataset.alerts.served().count() == 1


def test_an_expired_lease_passes_on_with_its_rank(dataset, alerts, analyst, lead, time_machine):
    time_machine.move_to(timezone.now().replace(hour=9))
    claim_next(analyst, dataset)
    time_machine.shift(timedelta(minutes=dataset.lease_minutes + 1))
    taken_over = claim_next(lead, dataset)
    assert (taken_over, taken_over.rank) == (alerts[0], 1)
    assert claim_next(analyst, dataset) == alerts[1]


def test_a_hand_back_reuses_the_slot(dataset, alerts, analyst, lead):
    hand_back(analyst, claim_next(analyst, dataset))
    assert claim_next(lead, dataset) == alerts[0]
    assert dataset.alerts.served().count() == 1


def test_only_a_lead_can_take_an_alert_from_its_holder(dataset, alerts, analyst, lead):
    held = claim_next(analyst, dataset)
    with pytest.raises(PermissionDenied):
        hand_back(make_user("analyst", dataset), held)
    hand_back(lead, held)
    assert not dataset.alerts.held_by(analyst).exists()


def test_opening_another_alert_releases_the_first(dataset, alerts, analyst, lead):
    claim_next(analyst, dataset)
    assert claim(analyst, alerts[2]).rank == 2
    assert claim_next(lead, dataset) == alerts[0]


def test_a_snoozed_alert_comes_back_when_its_time_is_up(dataset, alerts, analyst, time_machine):
    time_machine.move_to(timezone.now().replace(hour=9))
    snooze(analyst, claim_next(analyst, dataset), minutes=5)
    record_verdict(analyst, claim_next(analyst, dataset), "reject")
    assert dataset.alerts.decided().get() == alerts[1]
    time_machine.shift(timedelta(minutes=6))
    assert claim_next(analyst, dataset) == alerts[0]


def test_an_assigned_alert_goes_first_to_its_assignee_and_to_nobody_else(dataset, alerts, analyst, lead):
    other = make_user("analyst", dataset)
    assign(lead, dataset, [alerts[0].pk], other)
    assign(lead, dataset, [alerts[2].pk], analyst)
    assert claim_next(analyst, dataset) == alerts[2]
    assert claim_next(lead, dataset) == alerts[1]


def test_a_viewer_can_neither_claim_nor_be_assigned(dataset, alerts, viewer, lead):
    with pytest.raises(PermissionDenied):
        claim_next(viewer, dataset)
    with pytest.raises(InputError, match="does not review"):
        assign(lead, dataset, [alerts[0].pk], viewer)


def test_removing_a_member_frees_their_alerts(dataset, alerts, analyst, lead):
    claim_next(analyst, dataset)
    remove_member(lead, dataset, analyst)
    assert claim_next(lead, dataset) == alerts[0]


def test_an_audit_takes_a_rank_but_no_place_in_precision(dataset, queue, analyst):
    for slot in ("ranked", "audit", "exploring"):
        make_alert(queue, slot=slot)
    served = [record_verdict(analyst, claim_next(analyst, dataset), "reject") for _ in range(3)]
    assert [(alert.rank, alert.place) for alert in served] == [(1, 1), (2, None), (3, 2)]


def test_an_alert_picked_out_of_turn_keeps_the_place_that_the_ranking_gave_it(dataset, alerts, analyst):
    picked = record_verdict(analyst, alerts[2], "confirm")
    in_turn = claim_next(analyst, dataset)
    assert [(alert.rank, alert.place) for alert in (picked, in_turn)] == [(1, 3), (2, 1)]
