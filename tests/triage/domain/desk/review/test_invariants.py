from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.django import TestCase

from detection.ranking.settings import RankingSettings
from tests.support.factories import make_alert, make_queue, make_user
from tests.support.ring import Ring
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.desk.cases.lifecycle import close_case, open_case, reopen_case
from triage.domain.desk.deciding.following import activities_for, set_following
from triage.domain.desk.deciding.related import confirm_related
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim, claim_next, hand_back, snooze
from triage.domain.ranking.queues.incidents import followed_keys
from triage.domain.store.privacy.blindness import hidden_from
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


class Investigation:
    """Three leads work on three users' alerts, while a plain model notes who should be followed."""

    def __init__(self):
        self.ring = Ring(Dataset.objects.create(name="Any", capacity=10, second_review_share=0.5))
        self.dataset = dataset = self.ring.dataset
        dataset.ranking = RankingSettings(follow="user")
        dataset.save()
        self.people = [make_user("lead", dataset) for _ in range(3)]
        self.alerts = [self.ring.alert(number) for number in (1, 4, 6)]
        self.confirmed, self.stopped, self.closed, self.cases = set(), set(), set(), {}

    def confirm(self, user, alert):
        record_verdict(user, alert, "confirm")
        self.confirmed.add(alert.key)

    def reject(self, user, alert):
        self._note(record_verdict(user, alert, "reject"))

    def undo(self, user, alert):
        self._note(undo_verdict(user, alert))

    def relate(self, user, alert):
        confirm_related(user, alert, self.ring.keys(2, 3))

    def next(self, user, alert):
        claim_next(user, self.dataset)

    def stop(self, user, alert):
        set_following(user, alert, follows=False)
        self.stopped.add(alert.key)

    def follow(self, user, alert):
        set_following(user, alert, follows=True)
        self.stopped.discard(alert.key)

    def close(self, user, alert):
        if alert.key in self.confirmed:
            if alert.key not in self.cases:
                self.cases[alert.key] = open_case(user, self.dataset, alert.keys, title="A case")
            close_case(user, self.cases[alert.key], "incident")
            self.closed.add(alert.key)

    def reopen(self, user, alert):
        if alert.key in self.cases:
            reopen_case(user, self.cases[alert.key])
            self.closed.discard(alert.key)

    def _note(self, alert):
        if alert.decision == "confirm":
            self.confirmed.add(alert.key)
        else:
            self.confirmed.discard(alert.key)
            self.stopped.discard(alert.key)


MOVES = ["confirm", "confirm", "reject", "undo", "relate", "next", "stop", "follow", "close", "reopen"]


class TestAnyOrderOfVerdictsAndCases(TestCase):
    @given(st.lists(st.tuples(st.sampled_from(MOVES), st.integers(0, 2), st.integers(0, 2)), min_size=10, max_size=20))
    def test_just_the_confirmed_are_followed_until_that_is_ended_and_no_hidden_verdict_shows(self, steps):
        work = Investigation()
        for move, person, place in steps:
            user = work.people[person]
            with suppress(Conflict, NotFound):
                getattr(work, move)(user, work.alerts[place])
            assert set(followed_keys(work.dataset)) == work.confirmed - work.stopped - work.closed

        alerts = work.dataset.alerts
        assert not alerts.filter(confirmed_with__isnull=False).exclude(confirmed_with__decision="confirm").exists()
        for user in work.people:
            shown = {activity.incident.alert for activity in activities_for(user, work.dataset)}
            assert shown.isdisjoint(hidden_from(user, work.dataset))
