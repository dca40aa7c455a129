"""Security alerts: routine noise on every host, with storms of copies and single rare alerts among it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking.picks import Slot
from detection.ranking.settings import RankBy
from detection.tables.roles import Roles
from tests.detection.records import AUTOMATIC, PAYMENTS, START, assessed, keys_of, payments, queue, verdicts

ALERTS = Roles("time", ("host",), categories=("rule",))
ROUTINE, STORM = 3000, 2000
ATTACK = START + pd.Timedelta(days=4, hours=10)


@pytest.fixture(scope="module")
def alerts():
    """After the routine rows come a storm, one rare alert in its midst, and a last copy of the storm."""
    rng = np.random.default_rng(0)
    routine = {
        "time": START + pd.to_timedelta(np.sort(rng.integers(5 * 86_400, size=ROUTINE)), unit="s"),
        "host": rng.choice(["mail", "web", "dns", "vpn"], ROUTINE),
        "rule": rng.choice(["login", "logout", "update"], ROUTINE),
    }
    storm = {"time": ATTACK + pd.to_timedelta(np.arange(STORM) // 20, unit="s"), "host": "web", "rule": "scan"}
    after = {"time": ATTACK + pd.to_timedelta([50, 600], unit="s"), "host": "web", "rule": ["shell", "scan"]}
    return assessed(pd.concat(map(pd.DataFrame, (routine, storm, after)), ignore_index=True), ALERTS)


def test_thousands_of_copies_are_one_alert_and_the_rare_one_beside_them_is_seen(alerts):
    picks = queue(alerts, 3)

    [storm] = [each for each in picks if alerts.rows["rule"][each.key] == "scan"]
    [rare] = [each for each in picks if each.key == ROUTINE + STORM]
    assert len(storm.covers) == STORM
    assert (storm.start, storm.end) == (ATTACK, ATTACK + pd.Timedelta(minutes=10))
    assert any({"host", "rule"} == set(reason.columns) and '"shell"' in reason.text for reason in rare.reasons)


def test_a_storm_does_not_make_a_reason_call_a_hosts_everyday_event_rare():
    hours = START + pd.to_timedelta(np.arange(60), unit="h")
    everyday = {"time": hours, "host": "web", "rule": np.resize(["login", "logout", "update"], 60)}
    storm = {"time": hours[50] + pd.to_timedelta(np.arange(STORM), unit="s"), "host": "web", "rule": "scan"}
    alerts = assessed(pd.concat(map(pd.DataFrame, (everyday, storm)), ignore_index=True), ALERTS)

    [login] = queue(alerts, 1, eligible=np.array([57]))

    assert not any('rule "login" in only' in reason.text for reason in login.reasons)


@pytest.mark.parametrize("feedback", [verdicts([ROUTINE]), verdicts([], [ROUTINE])])
def test_copies_that_come_after_the_verdict_raise_no_second_alert(alerts, feedback):
    eligible = np.r_[:ROUTINE, ROUTINE + STORM + 1]

    assert ROUTINE + STORM + 1 not in keys_of(queue(alerts, 200, feedback, eligible=eligible, explain=False))


def test_an_attack_gets_slots_though_the_learner_is_after_something_else(alerts):
    logins = np.flatnonzero(alerts.rows["rule"][:1000] == "login")

    picks = queue(alerts, 10, verdicts(logins[:60], np.setdiff1d(range(200), logins)), day=5, explain=False)

    assert any(each.key >= ROUTINE and each.slot is Slot.EXPLORING for each in picks)


def test_a_few_equal_payments_stay_alerts_of_their_own():
    data = payments(500)

    picks = queue(assessed(pd.concat([data, data.loc[[0] * 5]], ignore_index=True), PAYMENTS), 505, explain=False)

    assert len(picks) == 505


@pytest.fixture(scope="module")
def burst():
    """One card's 14 payments within a minute or so: rows 6000 to 6002 of its usual size, and the others growing."""
    data = payments()
    rows = data.loc[[0] * 14].assign(amount=data["amount"][0] * np.r_[1, 1.01, 1.02, np.linspace(1.3, 1.8, 11)])
    rows["time"] += pd.to_timedelta(np.arange(1, 15) * 5, unit="s")
    return assessed(pd.concat([data, rows], ignore_index=True), PAYMENTS)


def test_a_burst_is_shown_once_by_a_suspicious_row_with_the_others_beside_it(burst):
    [shown] = [each for each in queue(burst, 10) if each.key >= 6000]

    assert shown.key > 6002
    assert not shown.covers
    assert any(len(reason.related) >= 5 for reason in shown.reasons)


def test_rejecting_one_row_of_a_burst_does_not_clear_the_rest_but_rejecting_several_does(burst):
    def shown_after(rejected):
        return [key for key in keys_of(queue(burst, 10, verdicts([], rejected), explain=False)) if key >= 6000]

    assert len(shown_after([6000])) == 1
    assert not shown_after([6000, 6005, 6009, 6013])


def test_by_value_the_learner_weighs_each_chance_by_its_amount(burst):
    feedback = verdicts([6013, 6012], range(20))

    by_chance = queue(burst, 30, feedback, is_final=True, explain=False)
    by_value = queue(burst, 30, feedback, replace(AUTOMATIC, rank_by=RankBy.VALUE), is_final=True, explain=False)

    def expected_money(picks):
        return [each.score * burst.rows["amount"][each.key] for each in picks]

    assert expected_money(by_value) == sorted(expected_money(by_value), reverse=True)
    assert sum(expected_money(by_value)) > sum(expected_money(by_chance))


def test_by_value_a_large_refund_counts_by_its_size():
    data = payments(500)
    data.loc[7, "amount"] = -50_000

    [first] = queue(assessed(data, PAYMENTS), 1, settings=replace(AUTOMATIC, rank_by=RankBy.VALUE))

    assert (first.key, first.stake) == (7, 50_000)


def test_the_reasons_of_a_first_event_count_the_rows_until_an_hour_before_and_the_other_firsts(alerts):
    [pick] = queue(alerts, 1, eligible=np.array([ROUTINE + STORM]))

    rows, hour_before = alerts.rows, ATTACK + pd.Timedelta(seconds=50 - 3600)
    earlier = ((rows["host"] == "web") & (rows["time"] < hour_before)).sum()
    assert [reason.text for reason in pick.reasons[:2]] == [
        f'Until an hour before, host "web" never had rule "shell" in its {earlier} rows',
        'Within an hour of this, host "web" had rule "scan" for the first time',
    ]
