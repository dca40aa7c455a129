import calendar
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from detection.evaluation.column_drift import column_drift, stale_reference
from detection.evaluation.drift import late_feed, precision_drift
from detection.evaluation.precision import Tally
from detection.sentences import Sentence
from detection.tables.roles import Roles

ROLES = Roles(amount="amount", measures=("fee", "heat", "empty"), categories=("country", "when"), entities=("card",))


def rows(day, count=500):
    rng = np.random.default_rng(day)
    columns = {
        "amount": rng.lognormal(3, 1, count),
        "fee": (rng.random(count) < 0.03) * 2.5,
        "heat": rng.normal(20, 2, count),
        "empty": np.nan,
        "country": rng.choice(["FR", "DE", "ES"], count),
        "when": calendar.day_name[day % 7],
        "card": rng.integers(40, size=count).astype(str),
    }
    return pd.DataFrame(columns).astype(dict.fromkeys(["country", "when", "card"], "category"))


def drift(recent, *days, **options):
    earlier = pd.concat(days, ignore_index=True).astype(dict.fromkeys(["country", "when", "card"], "category"))
    deliveries = pd.Series(np.repeat(range(len(days)), [len(day) for day in days]))
    return column_drift(recent, earlier, deliveries, ROLES, **options)


def test_precision_must_fall_by_more_than_learning_moves_it():
    usual = [Tally(20, 30)] * 10
    assert precision_drift([Tally(12, 38)] * 5 + usual) is None
    assert "fell to 10% over the last 5 review days, from 40%" in precision_drift([Tally(5, 45)] * 5 + usual).text


def test_a_feed_is_late_after_more_than_its_usual_weekend():
    weekdays = list(pd.bdate_range("2026-03-02", "2026-03-20").to_pydatetime())
    assert late_feed(weekdays, datetime(2026, 3, 23, 9)) is None
    assert "no upload for 6 days" in late_feed(weekdays, datetime(2026, 3, 26)).text


def test_a_feed_of_office_hours_is_late_only_after_more_than_its_weekend():
    moments = pd.date_range("2026-03-02", "2026-03-21", freq="5min")
    office_hours = list(moments[(moments.day_of_week < 5) & (moments.hour >= 8) & (moments.hour < 20)].to_pydatetime())
    assert late_feed(office_hours, datetime(2026, 3, 23, 9)) is None
    assert late_feed(office_hours, datetime(2026, 3, 26))


def test_files_loaded_in_one_sitting_are_no_feed():
    sitting = [datetime(2026, 3, 2) + timedelta(minutes=minute) for minute in range(9)]
    assert late_feed(sitting, datetime(2026, 6, 1)) is None


@pytest.mark.parametrize("count", [10, 25, 2000])
def test_ordinary_days_raise_no_notice_however_short_and_whatever_their_weekday(count):
    assert not any(drift(rows(day, count), rows(0)) for day in range(1, 8))


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("amount", lambda values: values * 20, "times larger"),
        ("amount", lambda values: values / 100, "times smaller"),
        ("amount", lambda values: values.mask(values.index % 2 == 0), "blank in 50%"),
        ("heat", lambda values: values * 1.8 + 32, "above all its earlier values"),
        ("country", lambda values: values.cat.rename_categories({"FR": "BR"}), 'a new value, "BR"'),
        ("card", lambda values: values.where(values.isna()), "blank in 100%"),
        ("card", lambda values: values.where(values.index < 100, "7"), 'is "7" in 8'),
        ("card", lambda values: values.cat.rename_categories("C-{}".format), "not seen before"),
    ],
)
def test_a_notice_names_the_column_and_shows_before_and_after(column, change, words):
    recent = rows(1)
    recent[column] = change(recent[column])

    (notice,) = drift(recent, rows(0))

    assert (notice.column, words in Sentence.parse(notice.text).text) == (column, True), notice
    assert all(before != after for _, before, after in notice.figures[:1])
    assert column in stale_reference(recent, rows(0), ROLES).text


def test_what_every_weekend_brings_is_no_drift():
    def day(number):
        return rows(number).assign(country="XX") if number % 7 > 4 else rows(number)

    assert drift(day(12), *map(day, range(12))) == []


def test_a_column_that_was_filled_only_lately_can_go_blank_again():
    days = [rows(day, 40).assign(heat=np.nan) if day < 3 else rows(day, 40) for day in range(17)]

    (notice,) = drift(rows(17).assign(heat=np.nan), *days)

    assert (notice.column, notice.figures) == ("heat", (("Blank", "0%", "100%"),))


def test_a_day_that_was_wrong_does_not_become_usual():
    days = [rows(0), rows(1).eval("amount = amount * 100"), rows(2)]

    assert drift(rows(3), *days) == []
    assert len(drift(rows(3).eval("amount = amount * 100"), *days, set_aside={"amount": [1]})) == 1
