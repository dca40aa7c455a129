import re

import numpy as np
import pandas as pd
import pytest

import detection
from detection.tables.reading import read_table
from detection.tables.suggestions import suggest_roles

RATES = {"eur": 1, "usd": 1.1, "huf": 400}


def charges(rows=900):
    """Each customer pays in any currency, and seldom in forints."""
    rng = np.random.default_rng(0)
    currency = rng.choice(list(RATES), rows, p=[0.6, 0.3, 0.1])
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2025-03-01") + pd.to_timedelta(np.sort(rng.integers(0, 2_000_000, rows)), unit="s"),
            "customer": [f"c{number}" for number in rng.integers(0, 30, rows)],
            "amount": (rng.lognormal(3.5, 0.3, rows) * [RATES[name] for name in currency]).round(2),
            "currency": currency,
        }
    )


def test_an_amount_is_compared_within_its_currency_and_shown_with_it():
    data = charges()
    data.loc[[300, 600], ["amount", "currency"]] = [[700, "eur"], [280_000, "huf"]]

    ranked = detection.rank(data, top=15)

    reasons = ranked["reasons"].map(str)
    assert set(ranked.index[:2]) == {300, 600}
    assert re.search(r"280,000 HUF, 2\d times the \D+1\d,[\d.]+ HUF", reasons[600])
    assert "700 EUR" in reasons[300]
    for row, text in reasons.items():
        assert set(re.findall("EUR|USD|HUF", text)) <= {data["currency"][row].upper()}


@pytest.mark.parametrize(
    ("names", "currency"),
    [
        ({}, "currency"),
        ({"currency": "paid in"}, "paid in"),
        ({"amount": "amount_usd"}, None),
        ({"amount": "load"}, None),
    ],
)
def test_the_currency_of_the_amount_is_suggested(names, currency, tmp_path):
    charges().rename(columns=names).to_csv(tmp_path / "charges.csv", index=False)

    assert suggest_roles(read_table(tmp_path / "charges.csv").values).roles.currency == currency
