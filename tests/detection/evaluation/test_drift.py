from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from detection.evaluation.column_drift import column_drift, stale_reference
from detection.evaluation.drift import late_feed, precision_drift, score_drift, volume_drift
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.precision import Tally
from detection.tables.roles import Roles

ROLES = Roles(amount="amount", measures=("fee", "empty"), categories=("country",))


def pools(*powers):
    rng = np.random.default_rng(0)
    return [ScoreProfile.of(rng.random(2000) ** power) for power in powers]


def rows(seed, count=500):
    rng = np.random.default_rng(seed)
    country = pd.Categorical(rng.choice(["FR", "DE", "ES"], count))
    fee = (rng.random(count) < 0.03) * 2.5
    return pd.DataFrame({"amount": rng.lognormal(3, 1, count), "fee": fee, "empty": np.nan, "country": country})


def test_steady_pools_raise_no_notice():
    assert volume_drift(pools(*[4] * 8), 0.9) is None
    assert score_drift(pools(*[4] * 8)) is None


@pytest.mark.parametrize(("power", "volume", "scores"), [(1, "rose", "up"), (20, "fell", "down")])
def test_a_changed_pool_is_named_with_its_direction(power, volume, scores):
    assert volume in volume_drift(pools(power, *[4] * 7), 0.9).text
    assert f"moved {scores}" in score_drift(pools(power, *[4] * 7)).text


def test_two_days_are_too_few_to_call_usual():
    assert volume_drift(pools(1, 4, 4), 0.9) is None


def test_precision_must_fall_by_more_than_chance():
    usual = [Tally(20, 30)] * 10
    assert precision_drift([Tally(18, 32)] * 5 + usual) is None
    assert "fell to 10% over the last 5 review days, from 40%" in precision_drift([Tally(5, 45)] * 5 + usual).text


def test_a_feed_is_late_after_more_than_its_usual_weekend():
    weekdays = list(pd.bdate_range("2026-03-02", "2026-03-20").to_pydatetime())
    assert late_feed(weekdays, datetime(2026, 3, 23, 9)) is None
    assert "no upload for 6 days" in late_feed(weekdays, datetime(2026, 3, 26)).text


def test_files_loaded_in_one_sitting_are_no_feed():
    sitting = [datetime(2026, 3, 2) + timedelta(minutes=minute) for minute in range(9)]
    assert late_feed(sitting, datetime(2026, 6, 1)) is None


@pytest.mark.parametrize("count", [10, 60, 2000])
def test_samples_of_one_feed_raise_no_notice(count):
    assert not any(column_drift(rows(seed, count), rows(99), ROLES) for seed in range(5))


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("amount", lambda values: values * 5, "or more, against 10% before"),
        ("amount", lambda values: values.mask(values.index % 2 == 0), "50% of new rows are blank, against 0%"),
        ("fee", lambda values: values + 2.5, "100% of new rows are"),
        ("empty", lambda values: values.fillna(1), "100% of new rows are filled"),
        ("country", lambda values: values.cat.rename_categories({"FR": "BR"}), '"BR", against 0% before'),
    ],
)
def test_a_notice_names_the_column_and_what_moved(column, change, words):
    recent = rows(1)
    recent[column] = change(recent[column])
    (notice,) = column_drift(recent, rows(0), ROLES)
    assert notice.text.startswith(f'Column "{column}" moved')
    assert words in notice.text
    assert column in stale_reference(recent, rows(0), ROLES).text
