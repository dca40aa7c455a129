from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from tests.support.factories import make_alert, make_queue, make_user
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim, claim_next, hand_back, snooze
from triage.models import Dataset

CAPACITY = 4
ACTIONS = {
    "next": lambda user, alert: claim_next(user, alert.dataset),
    "claim": claim,
    "hand back": hand_back,
    "snooze": snooze,
    "confirm": lambda user, alert: record_verdict(user, alert, "confirm"),
    "reject": lambda user, alert: record_verdict(user, alert, "reject"),
    "undo": undo_verdict,
}
STEPS = st.tuples(st.sampled_from(list(ACTIONS)), st.integers(0, 2), st.integers(0, CAPACITY - 1))


class TestAnyOrderOfActions(TestCase):
    @given(st.lists(STEPS, min_size=10, max_size=25))
    def test_capacity_ranks_and_verdicts_stay_consistent(self, steps):
        dataset = Dataset.objects.create(name="Any", capacity=CAPACITY, second_review_share=0.5)
        queue, people = make_queue(dataset), [make_user("lead", dataset) for _ in range(3)]
        for _ in range(CAPACITY):
            make_alert(queue)
        for action, person, place in steps:
            with suppress(Conflict):
                ACTIONS[action](people[person], queue.alerts.order_by("pk")[place])

        alerts = list(queue.alerts.all())
        ranks = sorted(alert.rank for alert in alerts if alert.rank)
        holders = [alert.holder_id for alert in alerts if alert.holder_id]
        assert len(alerts) == CAPACITY
        assert ranks == list(range(1, len(ranks) + 1))
        assert len(holders) == len(set(holders))
        for alert in alerts:
            assert alert.decision == (alert.verdicts.order_by("pk").values_list("decision", flat=True).last() or "")
