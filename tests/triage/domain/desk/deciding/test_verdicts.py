from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from detection.errors import InputError
from tests.support.factories import make_alert, make_queue, make_user
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.versions import Version


@pytest.fixture
def alerts(queue):
    return [make_alert(queue) for _ in range(3)]


def history(alert):
    return list(alert.verdicts.order_by("pk").values_list("decision", flat=True))


def test_a_verdict_sent_twice_is_one_record_and_spares_the_next_alert(dataset, alerts, analyst):
    first = claim_next(analyst, dataset)
    record_verdict(analyst, first, "confirm", note="stolen")
    second = claim_next(analyst, dataset)
    record_verdict(analyst, first, "confirm", note="stolen")
    assert (history(first), history(second)) == (["confirm"], [])
    assert dataset.alerts.held_by(analyst).get() == second


def test_undo_and_correction_add_records_and_the_latest_counts(dataset, alerts, analyst):
    alert = record_verdict(analyst, claim_next(analyst, dataset), "confirm")
    claim_next(analyst, dataset)
    undo_verdict(analyst, alert)
    undo_verdict(analyst, alert)
    assert dataset.alerts.held_by(analyst).get() == alert
    record_verdict(analyst, alert, "unsure")
    assert record_verdict(analyst, alert, "reject").decision == "reject"
    assert history(alert) == ["confirm", "", "unsure", "reject"]


def test_a_new_note_on_the_same_decision_is_kept(alerts, analyst):
    record_verdict(analyst, alerts[0], "reject")
    record_verdict(analyst, alerts[0], "reject", note="the owner called")
    assert alerts[0].verdicts.latest("pk").note == "the owner called"


def test_undoing_ones_own_correction_brings_back_the_first_verdict(alerts, analyst):
    record_verdict(analyst, alerts[0], "confirm", note="stolen")
    record_verdict(analyst, alerts[0], "reject", note="a slip")
    restored = undo_verdict(analyst, alerts[0])
    assert (restored.decision, restored.verdicts.latest("pk").note) == ("confirm", "stolen")
    assert undo_verdict(analyst, restored, Version.of(restored)).decision == ""


def test_only_its_author_or_a_lead_can_change_a_verdict(dataset, alerts, analyst, lead):
    record_verdict(analyst, alerts[0], "unsure")
    other = make_user("analyst", dataset)
    with pytest.raises(Conflict, match="Only they or a lead"):
        record_verdict(other, alerts[0], "reject")
    with pytest.raises(Conflict, match="Only they or a lead"):
        undo_verdict(other, alerts[0])
    assert record_verdict(lead, alerts[0], "confirm").decided_by == lead


def test_a_viewer_cannot_give_a_verdict(alerts, viewer):
    with pytest.raises(PermissionDenied):
        record_verdict(viewer, alerts[0], "confirm")


@pytest.mark.parametrize("verdict", [("maybe",), ("reject", "not listed"), ("reject", "", "x" * 10_001)])
def test_a_bad_verdict_is_refused_whole(alerts, analyst, verdict):
    with pytest.raises(InputError):
        record_verdict(analyst, alerts[0], *verdict)
    assert history(alerts[0]) == []


def test_a_bulk_verdict_serves_in_order_and_skips_what_others_hold(dataset, alerts, analyst, lead):
    claim_next(analyst, dataset)
    result = record_verdicts(lead, dataset, [alerts[2].pk, alerts[1].pk, alerts[0].pk, 999_999], "reject")
    assert (result.done, set(result.skipped)) == (2, {alerts[0].pk, 999_999})
    assert list(dataset.alerts.order_by("rank").values_list("pk", "decision")) == [
        (alerts[0].pk, ""),
        (alerts[1].pk, "reject"),
        (alerts[2].pk, "reject"),
    ]


def test_review_time_runs_from_the_claim_and_a_correction_keeps_it(dataset, alerts, analyst, time_machine):
    time_machine.move_to(timezone.now().replace(hour=9), tick=False)
    alert = claim_next(analyst, dataset)
    time_machine.shift(12)
    record_verdict(analyst, alert, "confirm")
    time_machine.shift(60)
    assert record_verdict(analyst, alert, "reject").review_seconds == 12


def test_a_verdict_just_after_midnight_counts_and_the_row_is_not_queued_again(dataset, alerts, analyst, time_machine):
    alert = claim_next(analyst, dataset)
    time_machine.move_to(timezone.now() + timedelta(days=1))
    today = make_queue(dataset)
    make_alert(today, key=alert.key)
    assert record_verdict(analyst, alert, "confirm").decision == "confirm"
    assert not today.alerts.exists()


def test_yesterdays_alert_is_closed_once_its_row_is_served_again(dataset, alerts, analyst, lead, time_machine):
    alert = claim_next(analyst, dataset)
    time_machine.move_to(timezone.now() + timedelta(days=1))
    make_alert(make_queue(dataset), key=alert.key)
    claim_next(lead, dataset)
    for closed in (alert, alerts[1]):
        with pytest.raises(Conflict, match="day is over"):
            record_verdict(analyst, closed, "confirm")
