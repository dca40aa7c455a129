"""Reasons about records are true to the rows, and in the team's words."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.ranking.picks import Feedback, Origin
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles
from tests.detection.books import BOOKS, PLANTED, purchases, with_rows
from tests.detection.records import PAYMENTS, assessed, noise, payments, queue, verdicts
from tests.detection.signals.record_sentences import recompute

ROLES = replace(PAYMENTS, measures=("items", "weight"))


def eventful_payments(seed, cards):
    rng, data = np.random.default_rng(seed), payments(900, cards=cards, seed=seed)
    data["items"] = np.ceil(data["amount"] / 20)
    data["weight"] = rng.normal(50, 5, len(data)).round(1)
    data.loc[:2, "amount"] = (data["amount"] * 12).round(2)
    data.loc[3:5, "time"] += pd.Timedelta(hours=12)
    data.loc[6:8, "country"] = ["DE", "IS", "IS"]
    data.loc[9:20, "device"] = "farm"
    data.loc[21:26, ["card", "device"]] = ["tried", "tried"]
    data.loc[21:26, "time"] = data["time"][21] + pd.to_timedelta(rng.permutation(6) * 400 + np.arange(6), unit="s")
    data.loc[21:26, "amount"] = data["time"][21:27].rank().map({1: 1.0, 2: 1.5}).fillna(900.0)
    data.loc[27, "weight"] = np.nan
    return data


@settings(max_examples=6)
@given(seed=st.integers(0, 10_000), cards=st.sampled_from([15, 80, 500]), has_verdicts=st.booleans())
def test_every_number_in_a_reason_about_payments_is_true(seed, cards, has_verdicts):
    data = eventful_payments(seed, cards)
    confirmed, rejected = ([0, 9, 10, 11, 21, 22], range(100, 130)) if has_verdicts else ([], [])
    picks = queue(assessed(data, ROLES), 45, verdicts(confirmed, rejected), audits=8)

    recompute(data, ROLES, picks, confirmed, rejected)


@pytest.mark.parametrize("column", ["country", "weight"])
def test_a_blank_is_counted_apart_among_confirmed_and_ordinary_rows(column):
    data = payments(2000).assign(items=1.0, weight=noise(2000)["a"].round(1))
    data.loc[:7, column] = None
    confirmed, rejected = np.arange(6), range(100, 130)
    assessment = assessed(data, ROLES, confirmed=confirmed)

    unaided, taught = (queue(assessment, 10, verdicts(some, rejected), day=2) for some in ([], confirmed))

    assert f"{column} is blank, as in only 0.10% of ordinary rows" in [text for pick in unaided for text in texts(pick)]
    assert texts(taught[0])[0] == f"Like 6 confirmed alerts with {column} blank"
    recompute(data, ROLES, taught[:2], confirmed, rejected)


def test_other_days_leave_out_the_rows_of_the_same_date_however_far_apart():
    data = payments(3000, cards=20)
    own = data.index[data["card"] == "c0"]
    data.loc[own, "time"] = data["time"][own].dt.normalize() + pd.Timedelta(hours=21)
    data.loc[own[0], "time"] = data["time"][own[1]] - pd.Timedelta(hours=15)

    [pick] = [pick for pick in queue(assessed(data, PAYMENTS), 10) if pick.key == own[0]]

    assert "On other days" in pick.reasons[0].text
    recompute(data, PAYMENTS, [pick])


def test_a_number_is_like_the_confirmed_ones_only_where_no_rejected_one_is_nearer():
    data = noise(2000, "ab").round(2)
    order = data["a"].sort_values().index
    confirmed, rejected = order[1200:1500:12], [*order[:1000:40], *order[1150:1200:10]]

    picks = queue(assessed(data), 150, verdicts(confirmed, rejected))

    picks = [replace(pick, reasons=[each for each in pick.reasons if "confirmed" in each.text]) for pick in picks]
    assert any("had" in text for pick in picks for text in texts(pick))
    recompute(data, None, picks, confirmed, rejected)


@settings(max_examples=2)
@given(seed=st.integers(0, 10_000))
def test_every_number_in_a_reason_about_a_ledger_is_true(seed):
    data = with_rows(purchases(1500, seed), *(row for rows in PLANTED.values() for row in rows))

    recompute(data, BOOKS, queue(assessed(data, BOOKS), 35))


def test_reasons_use_the_leads_names_and_units():
    data = payments(1000, cards=20)
    data.loc[0, "amount"] = 98_765.4
    words = RankingSettings(display_names={"amount": "Payment value", "card": "Card"}, units={"amount": "€"})

    text = queue(assessed(data, PAYMENTS, words), 1, settings=words)[0].reasons[0].text

    assert text.startswith("Payment value is €98,765.40, ")
    assert re.search(r"\(usually €[\d.,]+ to €[\d.,]+\)$", text)


def test_a_known_label_is_not_called_an_alert():
    data = eventful_payments(0, 80)
    labels = Feedback.of([9, 10, 11, 12, *range(100, 130)], np.arange(34) < 4, Origin.LABEL)

    told = " ".join(reason.text for pick in queue(assessed(data, ROLES), 10, labels) for reason in pick.reasons)

    assert 'Like 4 known incidents with device "farm"' in told
    assert "alert" not in told


def test_a_second_user_on_a_card_is_told_beside_its_amount():
    data = payments(1000, cards=250)
    data["user"] = "of " + data["card"]
    data.loc[:3, ["card", "device"]] = "shared"
    data.loc[:3, "user"] = ["owner", "owner", "other", "other"]
    data.loc[:3, "time"] = data["time"].min() + pd.to_timedelta([1, 4, 7, 10], unit="D")
    data.loc[:3, "amount"] = [20, 30, 9000, 40]
    for row in range(10, 50, 8):  # Second users are seldom, and not unheard of.
        data.loc[data.index[data["card"] == data["card"][row]][0], "user"] = f"guest {row}"
    roles = replace(PAYMENTS, entities=("card", "user"), categories=())

    [pick] = [pick for pick in queue(assessed(data, roles), 10) if pick.key == 2]

    assert 'user "other" is new for card "shared", whose 2 earlier rows had "owner"' in texts(pick)


def test_a_changed_bank_account_is_not_told_again_as_a_rare_one():
    data = with_rows(purchases(1500, 0), *(row for rows in PLANTED.values() for row in rows))

    [pick] = [pick for pick in queue(assessed(data, BOOKS), 35) if texts(pick)[0].startswith("Changed")]

    assert [reason.columns[0] for reason in pick.reasons].count(pick.reasons[0].columns[0]) == 1


@pytest.mark.parametrize("seed", range(4))
def test_rows_like_it_mostly_have_a_label_only_where_the_other_columns_foretell_it(seed):
    data, roles = noise(3000, "a"), Roles(measures=("a",), categories=("country",))
    at_random = np.random.default_rng(seed).choice(["DE", "FR", "NL"], len(data))
    foretold = np.where(data["a"] > data["a"].median(), "DE", "FR")
    odd = data["a"].sort_values().index[2000 + seed]

    def reasons(countries):
        rows = data.assign(country=np.where(data.index == odd, "KP", countries))
        return [text for pick in queue(assessed(rows, roles), 5) if pick.key == odd for text in texts(pick)]

    assert reasons(at_random) == ['country is "KP", the only time that it appears in 3,000 rows']
    assert 'country is "KP", where rows that are otherwise like it mostly have "DE"' in reasons(foretold)


def texts(pick):
    return [reason.text for reason in pick.reasons]
