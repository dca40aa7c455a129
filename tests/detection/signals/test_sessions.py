"""Lines that share an id are judged together, and each number in their reason is counted again here."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.ranking.assessment import Assessment, assess
from detection.sentences import Sentence
from detection.signals.families.sessions import FINDINGS
from detection.signals.signal import SESSION
from detection.tables.roles import Roles
from tests.detection.logs import ODD_ORDERS, USUAL_ORDER, orders
from tests.detection.records import AUTOMATIC, assessed, queue, typed, verdicts

IN_A_COLUMN = Roles("time", ("order_id",), categories=("step",))
IN_THE_MESSAGE = Roles("time", texts=("message",))
TIMES = r"(once|twice|\d+)(?: times)?"
STEP, OR_MORE = '"([^"]*)"', f"(?: {TIMES} or more)?"
LACKS = rf"(?:lacks|has) {STEP}(?: only {TIMES})?: (\d+) of the (\d+) sessions with {STEP}{OR_MORE} have it{OR_MORE}"
HAS = rf"has {STEP}(?: (\d+) times)?, a step that is{OR_MORE} in only (\d+) of 300 sessions"


def told(data, roles, slots=5):

    return {data["number"][pick.key]: pick.reasons[0].text for pick in queue(assessed(data, roles), slots)}


def test_a_session_is_told_by_what_it_lacks_or_has():
    assert told(orders(), IN_A_COLUMN) == {
        40: 'Session "ord_7040" lacks "Payment taken": 299 of the 300 sessions with "Basket opened" have it',
        90: 'Session "ord_7090" has "Stock reserved" only once: '
        '299 of the 300 sessions with "Basket opened" have it twice or more',
        140: 'Session "ord_7140" has "Payment taken" 3 times, a step that is 2 times or more in only 1 of 300 sessions',
        190: 'Session "ord_7190" has "Price overridden", a step that is in only 1 of 300 sessions',
        240: 'Session "ord_7240" has "Parcel sent" just before "Payment taken", '
        "an order that is in 1 session, against 298 the other way round",
    }


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("{step} for ord_{number}", "ord_7040"),
        ("worker-3 {step} request_id={number}a", "7040a"),
        ("Job {number}: {step}", "7040"),
        ("[0a1b{number}-aaaa-4bbb-8ccc-0123456789ab] {step}", "0a1b7040-aaaa-4bbb-8ccc-0123456789ab"),
    ],
)
def test_the_id_may_stand_inside_the_message(written, name):
    reasons = told(orders(written=written), IN_THE_MESSAGE)

    assert set(reasons) == set(ODD_ORDERS)
    assert re.match(f'Session "{name}" lacks "[^"]*Payment taken', reasons[40])


def test_a_session_is_one_alert_across_midnight_and_raises_no_second():
    data = orders({141: ODD_ORDERS[190]})
    lines = data.index[data["number"] == 141]
    assert data["time"][lines].dt.date.nunique() == 2
    rows = typed(data, IN_THE_MESSAGE)
    first = assess(rows[: lines[2]], None, IN_THE_MESSAGE, AUTOMATIC)
    both = Assessment.combine([first, assess(rows[lines[2] :], first.rows, IN_THE_MESSAGE, AUTOMATIC)])

    assert sorted(queue(both, 1)[0].keys) == list(lines)
    assert 141 not in {data["number"][pick.key] for pick in queue(both, 20, verdicts(rejected=lines[:1]))}


def test_sessions_that_the_log_cuts_off_at_either_end_lack_nothing():
    reasons = told(orders({})[502:1003].reset_index(drop=True), IN_A_COLUMN, 10)

    assert not any("lacks" in text or "only once" in text for text in reasons.values())


def test_a_session_with_other_people_s_steps_is_unlike_its_owner():
    habits = {"ann": ["Report read", "Report printed"], "bo": ["Role granted", "Key made"]}
    owners = {number: "ann" if number % 2 else "bo" for number in range(300)}
    steps = {number: ["Signed in", *habits["bo" if number == 77 else owner]] for number, owner in owners.items()}
    data = orders(steps).assign(user=lambda data: data["number"].map(owners))

    assert told(data, Roles("time", ("order_id", "user"), categories=("step",)), 1) == {
        77: 'Session "ord_7077" is unlike the 149 other sessions of user "ann", '
        'above all in "Role granted", a step that is in none of them'
    }


@pytest.mark.parametrize("written", ["{step} on worker-{number}", "{step} by user_{number}"])
def test_what_lasts_through_the_log_or_is_a_party_is_no_session(written):
    data = orders()
    numbers = data["number"] % 30 if "worker" in written else data["number"]
    data["message"] = [written.format(step=step, number=n) for step, n in zip(data["step"], numbers, strict=True)]

    assert SESSION.of() not in assessed(data, IN_THE_MESSAGE).details


@pytest.mark.parametrize(("amount", "are_sessions"), [("number", True), ("line", False)])
def test_lines_with_amounts_of_their_own_are_judged_one_by_one(amount, are_sessions):
    data, roles = orders().reset_index(names="line"), Roles("time", ("order_id",), amount, categories=("step",))

    assert (SESSION.of() in assessed(data, roles).details) == are_sessions


@settings(max_examples=10)
@given(st.dictionaries(st.integers(0, 299), st.lists(st.sampled_from([*USUAL_ORDER, "Retry"]), min_size=1), min_size=5))
def test_what_a_session_is_said_to_lack_or_have_is_true_of_the_lines(odd):
    data = orders(odd)
    taken = pd.crosstab(data["order_id"], data["step"])

    def having(step, times):
        return taken[step] >= int({None: 1, "once": 1, "twice": 2}.get(times, times))

    for markup in assessed(data, IN_A_COLUMN).details[FINDINGS].dropna().unique():
        text = Sentence.parse(markup).text
        own = taken.loc[text.split('"')[1]]
        assert re.search(f"{LACKS}|{HAS}|just before", text)
        if found := re.search(LACKS, text):
            step, had, count, peers, other, other_times, times = found.groups()
            assert own[step] == int({None: 0, "once": 1, "twice": 2}.get(had, had))
            assert having(other, other_times).sum() == int(peers)
            assert (having(other, other_times) & having(step, times)).sum() == int(count)
        if found := re.search(HAS, text):
            step, had, times, count = found.groups()
            assert own[step] == int(had) if had else own[step] > 0
            assert having(step, times).sum() == int(count)
