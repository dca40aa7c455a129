from dataclasses import asdict
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from detection.reasons import Reason
from detection.sentences import from_verdicts
from tests.support.factories import api_for, make_alert, make_user
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts, undo_verdict, verdicts_after
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.second_reviews import agreement, disagreements
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.privacy.blindness import alerts_for, available_to


@pytest.fixture
def first(dataset, queue, analyst):
    """A confirmed alert that is due for a second review, in a full queue."""
    dataset.second_review_share = 1
    dataset.save()
    for _ in range(queue.size):
        make_alert(queue)
    return record_verdict(analyst, claim_next(analyst, dataset), "confirm")


def test_a_second_review_goes_to_someone_else_and_uses_a_slot(dataset, queue, first, analyst, lead):
    assert claim_next(analyst, dataset).repeats is None
    second = claim_next(lead, dataset)
    assert (second.repeats, second.key, second.rank) == (first, first.key, 3)
    assert queue.alerts.count() == queue.size


def test_the_second_reviewer_cannot_see_the_first_verdict(dataset, first, lead):
    second = claim_next(lead, dataset)
    assert first not in alerts_for(lead, dataset)
    assert verdicts_after(lead, dataset, 0, 10) == []
    record_verdict(lead, second, "confirm")
    assert len(verdicts_after(lead, dataset, 0, 10)) == 2


def test_a_second_verdict_is_kept_apart_from_learning_and_precision(dataset, first, lead):
    second = record_verdict(lead, claim_next(lead, dataset), "reject")
    assert gather_feedback(dataset).confirmed.tolist() == [True]
    assert list(dataset.alerts.measured()) == [first]
    assert (agreement(dataset).rate, list(disagreements(dataset))) == (0, [second])


def test_no_second_review_is_served_beyond_the_capacity(dataset, first, analyst, lead):
    while alert := claim_next(analyst, dataset):
        record_verdict(analyst, alert, "reject")
    assert claim_next(lead, dataset) is None


def test_nobody_but_its_author_can_read_or_probe_the_first_verdict(dataset, first, analyst, lead, viewer):
    claim_next(lead, dataset)
    assert verdicts_after(viewer, dataset, 0, 10) == []
    assert len(verdicts_after(analyst, dataset, 0, 10)) == 1
    for action in ("verdict", "undo", "claim"):
        assert api_for(lead).post(f"/api/v1/alerts/{first.pk}/{action}/", {"verdict": "confirm"}).status_code == 404
    assert record_verdicts(lead, dataset, [first.pk], "confirm").done == 0


def test_the_first_reviewer_can_undo_meanwhile_and_the_alert_stays_theirs(client, dataset, first, analyst, lead):
    second = claim_next(lead, dataset)
    client.force_login(analyst)
    page = reverse("alert", args=[dataset.pk, first.pk])
    assert client.post(page, {"action": "undo"}, headers={"HX-Request": "true"}).status_code == 200
    assert client.get(page + "entity/").status_code == 200

    dataset.alerts.update(lease_until=None, holder=None)
    assert first not in available_to(lead, dataset.alerts)
    assert second not in available_to(analyst, dataset.alerts)


def test_nothing_changes_the_agreement_once_the_first_verdict_is_shown(dataset, first, analyst, lead):
    second = record_verdict(lead, claim_next(lead, dataset), "reject")
    for change in (lambda: record_verdict(lead, second, "confirm"), lambda: undo_verdict(lead, second)):
        with pytest.raises(Conflict, match="final"):
            change()
    record_verdict(analyst, first, "reject")
    assert (agreement(dataset).pairs, agreement(dataset).rate) == (1, 0)


def test_a_second_review_cannot_be_given_after_the_first_came_out_of_hiding(dataset, first, lead, time_machine):
    second = claim_next(lead, dataset)
    time_machine.move_to(timezone.now() + timedelta(hours=25))
    with pytest.raises(Conflict, match="day is over"):
        record_verdict(lead, second, "confirm")


@pytest.mark.parametrize(("is_first_reviewer", "decision"), [(True, "confirm"), (True, "reject"), (False, "reject")])
def test_a_lead_clears_an_unsure_second_review_by_deciding_the_first(
    dataset, first, analyst, lead, is_first_reviewer, decision
):
    blind = make_user("analyst", dataset)
    second = record_verdict(blind, claim_next(blind, dataset), "unsure")
    dataset.memberships.filter(user=analyst).update(role="lead")
    clearer = analyst if is_first_reviewer else lead
    assert list(dataset.alerts.awaiting_lead()) == [second]
    for _ in range(2):
        second = record_verdict(clearer, second, decision)

    assert (second.decision, second.decided_by) == ("unsure", blind)
    assert (second.repeats.decision, second.repeats.decided_by, first.verdicts.count()) == (decision, clearer, 2)
    assert (dataset.alerts.awaiting_lead().count(), agreement(dataset).pairs) == (0, 0)


def test_another_alerts_reason_does_not_give_the_first_verdict_away(queue, first, analyst, lead):
    markup = f"It has 3 payments{from_verdicts(', 1 of them already confirmed', [first.key])}"
    other = make_alert(queue, "reject", analyst, reasons=[asdict(Reason(markup))])

    def told(user):
        return api_for(user).get(f"/api/v1/alerts/{other.pk}/").json()["reasons"]

    second = claim_next(lead, queue.dataset)
    assert (told(lead), told(analyst)) == (["It has 3 payments"], ["It has 3 payments, 1 of them already confirmed"])
    record_verdict(lead, second, "confirm")
    assert told(lead) == told(analyst)
