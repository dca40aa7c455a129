"""Several people act at random from pages that they opened at any earlier time."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from random import Random

import pytest
from django.test import Client

from tests.support.factories import api_for, make_user
from triage.models import Verdict

HTMX = {"HX-Request": "true"}
DECISIONS = ["confirm", "confirm", "reject", "unsure"]
TABS_KEPT = 4


@dataclass(frozen=True)
class Tab:
    address: str
    html: str
    standing: dict
    """The verdict that counted on each alert when the page was made."""


class Person:
    def __init__(self, user):
        self.user, self.tabs = user, []
        self.browser, self.api = Client(), api_for(user)
        self.browser.force_login(user)


class Office:
    def __init__(self, ring, seed):
        self.ring, self.dataset, self.random, self.events = ring, ring.dataset, Random(seed), Counter()
        ring.change(second_review_share=1, capacity=16)
        self.alerts = [ring.alert(row) for row in (1, 4, 6, 7, 8, 10)]
        self.people = [Person(make_user(role, self.dataset)) for role in ("analyst", "analyst", "lead", "lead")]
        self.record = []

    def step(self, number):
        person = self.random.choice(self.people)
        if not person.tabs or self.random.random() < 0.4:
            self.open_tab(person)
        else:
            self.act(person, self.random.choice(person.tabs), note=f"note-{number}-")
        self.look_around(self.random.choice(self.people))

    def open_tab(self, person):
        alert = self.random.choice(self.alerts)
        pages = [self.ring.page("review"), self.ring.page("alerts"), *[self.ring.page("alert", alert.pk)] * 2]
        address = self.random.choice(pages)
        self.keep(person, address, person.browser.get(address).text)

    def keep(self, person, address, html):
        self.check_blindness(person, html)
        person.tabs = [*person.tabs, Tab(address, html, self.standing())][-TABS_KEPT:]

    def act(self, person, tab, note):
        address, form = self.random.choice(self.moves_on(tab, note))
        before, confirmed_with = self.standing(), dict(self.dataset.alerts.values_list("pk", "confirmed_with"))
        answer = person.browser.post(address, form, headers=HTMX)
        assert answer.status_code in (200, 302, 403, 404, 409)
        self.events[answer.status_code] += 1

        record = list(Verdict.objects.order_by("pk").values_list("alert", "user", "decision", "note"))
        assert record[: len(self.record)] == self.record, "A verdict was lost"
        added, self.record = record[len(self.record) :], record
        assert not (added and answer.status_code >= 400), "A refused action was saved"
        if answer.status_code == 200 and form.get("note") and form["action"] in DECISIONS:
            *reopened, (decided, *verdict) = added
            assert verdict == [person.user.pk, form["action"], note]
            # Correcting a confirmation reopens the rows that were confirmed with it, and no others.
            assert all((confirmed_with[alert], decision) == (decided, "") for alert, _, decision, _ in reopened)
        for alert in {alert for alert, *_ in added} & before.keys():
            assert tab.standing.get(alert) == before[alert], "A verdict was overwritten unseen"
            self.events["overwritten"] += 1
        decisions = self.dataset.alerts.exclude(decision="").values_list("pk", "decision")
        assert dict(decisions) == {alert: verdict[1] for alert, verdict in self.standing().items()}
        if answer.status_code == 200:
            self.keep(person, tab.address, answer.text)

    def moves_on(self, tab, note):
        """What the page's own buttons would send, and flagging, which needs no page."""
        pick, decision = self.random.choice, self.random.choice(DECISIONS)
        rows = self.ring.keys(*self.random.sample(range(1, 11), 2))
        moves = [(self.ring.page("rows-ticked"), {"action": "flag", "key": rows[:1]})]
        if form := re.search(r'id="decide".*?hx-post="([^"]+)".*?name="version" value="([^"]+)"', tab.html, re.DOTALL):
            actions = [*[decision] * 6, "hand-back", *re.findall('value="(snooze)"', tab.html)]
            moves += [(form[1], {"action": action, "version": form[2], "note": note}) for action in actions]
        if undo := re.search("hx-vals='(.*?)'", tab.html):
            moves += [(tab.address, json.loads(undo[1]))] * 4
        if undo and '"undo"' in undo[1] and "Related rows" in tab.html:
            confirming = json.loads(undo[1]) | {"action": "confirm-related", "key": self.ring.keys(2, 3, 5, 9)}
            moves += [(tab.address, confirming)] * 4
        if listed := re.findall(r'name="(version-(\d+))" value="([^"]+)"', tab.html):
            ticked = self.random.sample(listed, min(len(listed), 2))
            form = {"alert": [pk for _, pk, _ in ticked], **{name: version for name, _, version in ticked}}
            form |= {"note": note, "assignee": pick(self.people).user.username}
            moves += [(tab.address, form | {"action": action}) for action in (decision, decision, decision, "assign")]
        return moves

    def look_around(self, person):
        if not self.hidden_from(person):
            return
        key, api = self.random.choice(self.alerts).key, f"/api/v1/datasets/{self.dataset.pk}/"
        pages = [self.ring.page("history"), self.ring.page("entity", key), "/inbox/"]
        calls = [api + path for path in ("verdicts/", "exports/verdicts.csv", "exports/alerts.csv", f"entities/{key}/")]
        address = self.random.choice(pages + calls)
        answer = (person.browser if address in pages else person.api).get(address)
        assert answer.status_code == 200
        self.check_blindness(person, answer.getvalue().decode())

    def check_blindness(self, person, text):
        for note in self.hidden_from(person):
            assert note not in text, "A verdict was shown too early"
            self.events["hidden"] += 1

    def hidden_from(self, person):
        """The notes that only such verdicts have as are being reviewed again, with no part of this person's in them."""
        again = set(self.dataset.alerts.filter(slot="second", decision="").values_list("repeats", flat=True))
        again -= {alert for alert, user, *_ in self.record if user == person.user.pk}
        notes = [(alert in again, note) for alert, *_, note in self.record if note]
        return {note for is_hidden, note in notes if is_hidden} - {note for is_hidden, note in notes if not is_hidden}

    def standing(self):
        latest = {alert: (user, decision, note) for alert, user, decision, note in self.record}
        return {alert: verdict for alert, verdict in latest.items() if verdict[1]}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.stress) for seed in range(1, 9))])
def test_no_verdict_is_lost_overwritten_unseen_or_shown_too_early(ring, seed):
    office = Office(ring, seed)
    for number in range(120):
        office.step(number)
    assert all(office.events[kind] for kind in (200, 409, "overwritten", "hidden")), office.events
