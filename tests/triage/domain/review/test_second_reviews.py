import pytest

from tests.support.factories import make_alert
from triage.domain.review.claims import claim_next
from triage.domain.review.second_reviews import agreement, disagreements
from triage.domain.review.verdicts import record_verdict, verdicts_after
from triage.domain.scoring.feedback import gather_feedback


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
    assert first not in dataset.alerts.blind_for(lead)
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
