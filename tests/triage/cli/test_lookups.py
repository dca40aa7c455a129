import numpy as np
import pandas as pd
import pytest

import detection
from tests.triage.cli.test_rank import run, written


@pytest.fixture
def rows():
    """One home customer spends as a business does, once."""
    customer = np.arange(600) % 200
    amount = np.where(customer < 100, 20, 2000) * np.random.default_rng(0).uniform(0.8, 1.2, 600)
    amount[7] = 2000
    return pd.DataFrame(
        {"customer": customer, "amount": amount.round(2), "country": "HU", "fraud": np.arange(600) == 7}
    )


@pytest.fixture
def customers():
    tiers = ["home"] * 100 + ["business"] * 99
    return pd.DataFrame({"customer": range(199), "tier": tiers, "country": "AT", "opened": "2020-01-05"})


def command(tmp_path, name, rows, customers, *words):
    rows.to_csv(tmp_path / "rows.csv", index=False)
    customers.to_csv(tmp_path / "customers.csv", index=False, sep=";")
    return run(name, tmp_path / "rows.csv", "--lookup", f"customer={tmp_path / 'customers.csv'}", *words)


def test_a_lookups_columns_take_roles_and_follow_the_rows_own(tmp_path, rows, customers):
    result = command(tmp_path, "rank", rows, customers, "--category", "tier", "--out", tmp_path / "top.csv")

    first = written(tmp_path / "top.csv")[0]
    assert (first["row"], first["tier"], first["country"], first["customer country"]) == ("8", "home", "HU", "AT")
    assert "597 of the 600 rows" in result.stderr


def test_a_replay_takes_a_lookup(tmp_path, rows, customers):
    options = (
        "--label",
        "fraud",
        "--capacity",
        2,
        "--days",
        1,
        "--category",
        "tier",
        "--picks",
        tmp_path / "picks.csv",
    )
    command(tmp_path, "replay", rows, customers, *options, "--picks", tmp_path / "picks.csv")

    assert "8" in [pick["row"] for pick in written(tmp_path / "picks.csv")]


def test_a_key_whose_rows_differ_gets_a_question(tmp_path, rows, customers):
    twice = pd.concat([customers, customers[:3], customers[7:8].assign(tier="staff")])

    refused = command(tmp_path, "rank", rows, twice)
    command(tmp_path, "rank", rows, twice, "--repeated-keys", "last", "--top", 600, "--out", tmp_path / "top.csv")

    assert all(words in refused.stderr for words in ("1 key,", '"7"', "--repeated-keys first"))
    assert {row["tier"] for row in written(tmp_path / "top.csv") if row["customer"] == "7"} == {"staff"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.rename(columns={"customer": "client"}), 'There is no column "customer"'),
        (lambda frame: frame.assign(customer=frame.customer + 1000), "None of its keys"),
    ],
)
def test_a_lookup_that_fits_no_row_is_refused(rows, customers, change, message):
    with pytest.raises(detection.errors.InputError, match=message):
        detection.rank(rows, lookups={"customer": change(customers)})


def test_a_lookups_time_and_amount_are_not_taken_for_the_rows_own(rows, customers):
    customers["opened"] = pd.date_range("2020-01-01", periods=199)
    lookup = customers.assign(amount=np.linspace(1, 99, 199) ** 2).set_index("customer")

    roles = detection.rank(rows.rename(columns={"amount": "spent"}), lookups={"customer": lookup}).roles

    assert (roles.time, roles.other_times, "tier" in roles.categories) == (None, ("opened",), True)
    assert "amount" in roles.measures


@pytest.mark.parametrize(("currency", "shown"), [("usd", "950 USD"), ("JPY", "95,000 JPY"), ("Yen", "no ISO 4217")])
def test_minor_units_are_read_as_each_currency_has_them(tmp_path, currency, shown):
    pd.DataFrame({"paid": [95_000, *range(1000, 1200)], "in": currency}).to_csv(tmp_path / "rows.csv", index=False)
    options = "--minor-units", "--amount", "paid", "--currency", "in", "--top", 1

    assert shown in run("rank", tmp_path / "rows.csv", *options).output
