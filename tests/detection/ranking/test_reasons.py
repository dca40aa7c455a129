"""Each kind of anomaly is found, and its first reason names the column in which it was planted."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessment import assess
from detection.wording import number, share
from tests.detection.records import (
    AUTOMATIC,
    PAYMENTS,
    assessed,
    noise,
    payments,
    queue,
    roles_for,
    typed,
    verdicts,
)

PLANTED = np.arange(20)


def extreme_value(rng):
    data = noise(3000, "abcdef")
    data.loc[PLANTED, "c"] += rng.choice([-1, 1], 20) * rng.uniform(30, 60, 20)
    return data, None, {"c"}


def broken_relation(rng):
    data = noise(3000, "abcdef")
    for name in "bcd":
        data[name] = data["a"] + rng.normal(0, 0.5, 3000)
    data.loc[PLANTED, "c"] -= np.sign(data["c"] - 50) * rng.uniform(6, 10, 3000)
    return data, None, {"c"}


def odd_for_its_peers(rng):
    site = rng.integers(0, 12, 3000)
    data = noise(3000, "ab").assign(site=site.astype(str), load=site * 10 + rng.normal(0, 1, 3000))
    data.loc[PLANTED, "load"] = (data["load"] + 50) % 110
    return data, None, {"load"}


def odd_for_its_hour(rng):
    data = payments()[["time"]]
    data["sign_ins"] = np.where(data["time"].dt.hour.between(8, 17), 200, 20) * rng.lognormal(0, 0.1, len(data))
    data.loc[PLANTED, "time"] = data["time"].dt.normalize() + pd.Timedelta(hours=3)
    data.loc[PLANTED, "sign_ins"] = rng.uniform(180, 220, 20)
    return data, replace(roles_for(data[["sign_ins"]]), time="time"), {"sign_ins"}


def odd_for_its_card(rng):
    data = payments()
    data.loc[PLANTED, "amount"] *= rng.uniform(5, 9, 20)
    return data, PAYMENTS, {"amount"}


def rare_category(rng):
    data = noise(3000).assign(kind=rng.choice(["x", "y", "z"], 3000))
    data.loc[PLANTED, "kind"] = [f"odd {row}" for row in PLANTED]
    return data, None, {"kind"}


def rare_pair(rng):
    place = rng.integers(0, 8, 6000)
    data = noise(6000, "ab").assign(country=place.astype(str), currency=place.astype(str))
    data.loc[PLANTED, "currency"] = ((place[:20] + rng.integers(1, 8, 20)) % 8).astype(str)
    return data, None, {"country", "currency"}


def missing_value(rng):
    data = noise(20_000)
    data.loc[PLANTED, "b"] = np.nan
    return data, None, {"b"}


def odd_hour(rng):
    data = payments(12_000)
    data.loc[PLANTED, "time"] += pd.Timedelta(hours=12)
    return data, PAYMENTS, {"time"}


def new_partner(rng):
    data = payments()
    data.loc[PLANTED, "country"] = data["country"].map({"DE": "FR", "FR": "NL", "NL": "PL", "PL": "DE"})
    return data, PAYMENTS, {"country"}


def burst(rng):
    data = payments()
    repeats = data.loc[np.repeat(PLANTED, 8)]
    repeats["time"] += pd.to_timedelta(rng.integers(1, 50, len(repeats)), unit="s")
    return pd.concat([data, repeats], ignore_index=True), PAYMENTS, {"card", "device"}


def shared_device(rng):
    data = payments(cards=3000, rows=12_000)
    planted = data.drop_duplicates("card").index[:240]
    data.loc[planted, "device"] = [f"farm {row % 20}" for row in range(240)]
    return data, replace(PAYMENTS, categories=(), amount=None), {"device"}


@pytest.mark.parametrize(
    "plant",
    [
        *(extreme_value, broken_relation, odd_for_its_peers, odd_for_its_hour, odd_for_its_card, rare_category),
        *(rare_pair, missing_value, odd_hour, new_partner, burst, shared_device),
    ],
)
def test_the_first_reason_names_the_planted_column(plant):
    data, roles, columns = plant(np.random.default_rng(1))
    is_planted = data.index.isin(PLANTED) | (data.index >= 6000) * (plant is burst)
    if plant is shared_device:
        is_planted = data["device"].str.startswith("farm")

    found = [pick for pick in queue(assessed(data, roles), 50) if is_planted[pick.key]]

    assert len(found) >= 10
    assert np.mean([pick.reasons[0].columns[0] in columns for pick in found]) >= 0.9
    assert all(1 <= len(pick.reasons) <= 3 for pick in found)


def test_a_value_is_told_in_its_own_units_with_the_usual_range_and_no_statistics():
    data = noise()
    data.loc[7, "b"] = 1234.5

    reason = queue(assessed(data), 1)[0].reasons[0]

    assert reason.text.startswith("b is 1,234.50, 25 times the typical ")
    assert reason.text.endswith(f"(usually {number(reason.low)} to {number(reason.high)})")
    assert (reason.actual, reason.low, reason.expected, reason.high) == pytest.approx((1234.5, 41.8, 50, 58.2), abs=1)


def test_an_amount_is_told_against_its_own_cards_usual():
    data = payments()
    row = data["amount"].idxmin()
    usual = data["amount"][data["card"] == data["card"][row]].median()
    data.loc[row, "amount"] = 18 * usual

    picks = queue(assessed(data, replace(PAYMENTS, entities=("card",))), 10)

    [first] = [each for each in picks if each.key == row]
    assert (
        f'18 times the typical {number(first.reasons[0].expected)} for card "{data["card"][row]}"'
        in first.reasons[0].text
    )
    assert first.reasons[0].expected == pytest.approx(usual, rel=0.03)


def test_a_category_never_seen_before_is_new_even_when_it_floods_its_upload():
    history = noise(3000).assign(kind=["x", "y"] * 1500)
    today = noise(200, seed=1).assign(kind=["x", "brand new"] * 100)
    roles = roles_for(history)

    picks = queue(assess(typed(today, roles, 3000), typed(history, roles), roles, AUTOMATIC), 3)

    assert picks[0].reasons[0].text == 'kind is "brand new", which the rows before these never had'


def test_a_pair_that_no_normal_row_has_counts_as_one_row():
    normal = noise(1000).assign(kind=["card", "cash"] * 500, network=["visa", None] * 500)
    today = normal[:20].assign(network=[None, None, *["visa", None] * 9])
    roles = roles_for(normal)

    [first] = queue(assess(typed(today, roles, 1000), None, roles, AUTOMATIC, normal=typed(normal, roles)), 1)

    assert first.reasons[0].text.endswith(f"in only {share(1 / 500)} of its ordinary rows")


def test_the_learner_says_which_entity_it_is_following():
    data = payments()
    theirs = data.index[data["device"] == "d7"].tolist()
    feedback = verdicts(theirs[:4], data.index[data["device"] != "d7"][:40])
    roles = replace(PAYMENTS, entities=("device",), categories=(), amount=None)

    first = queue(assessed(data, roles), 1, feedback)[0]

    assert first.key in theirs
    assert first.reasons[0].text == 'Like 4 confirmed alerts with device "d7"'


def test_the_learner_names_the_ordinary_value_that_verdicts_taught_it():
    data = noise(3000, "abcdef")
    is_incident = data["e"].between(53, 54.5)
    feedback = verdicts(data.index[is_incident][:30], data.index[~is_incident][:150])

    picks = [pick for pick in queue(assessed(data), 30, feedback) if pick.source == "learner"]

    assert np.mean([pick.reasons[0].columns == ("e",) for pick in picks]) >= 0.9
    assert "confirmed alerts" in picks[0].reasons[0].text


def test_numbers_keep_the_digits_that_matter():
    told = [
        number(4210.0),
        number(230.456),
        number(0.00012341),
        number(1000.00012, 1000.0),
        number(1e300),
        number(-0.0),
    ]

    assert told == ["4,210", "230.46", "0.0001234", "1,000.00012", "1e+300", "0"]
    assert [share(0.25), share(0.00004)] == ["25%", "0.004%"]


def equal_numbers(data, rng):
    data.loc[::30, "b"] = data["a"]
    return data["a"] == data["b"], r"a equals b, as in 12 confirmed alerts"


def other_country(data, rng):
    data["home"] = rng.choice([f"country {number}" for number in range(40)], len(data))
    data["shop"] = data["home"].where(data.index % 30 > 0, data["home"].shift(-1))
    return data["home"] != data["shop"], r"home differs from shop, as in 12 confirmed alerts"


def high_price(data, rng):
    data["a"], data["b"] = rng.lognormal(3, 2, (2, len(data)))
    return data["a"] / data["b"] > 200, r"a per b is [\d,.]+, and 12 confirmed alerts had [\d,.]+ to [\d,.]+"


@pytest.mark.parametrize("plant", [equal_numbers, other_country, high_price])
def test_verdicts_teach_a_relation_between_two_columns(plant):
    data = noise(3000)
    is_incident, reason = plant(data, np.random.default_rng(0))
    feedback = verdicts(data.index[is_incident][:12], data.index[~is_incident][:40])

    picks = queue(assessed(data), 20, feedback, is_final=True)

    assert is_incident[[each.key for each in picks]].mean() >= 0.9
    assert re.fullmatch(reason, picks[0].reasons[0].text)
