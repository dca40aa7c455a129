from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.errors import InputError
from detection.tables.conditions import Condition, Operator, Subject, in_words
from detection.tables.matching.recurring import parse_window
from detection.tables.matching.rows import MatchContext, check_conditions, meets_all
from detection.tables.table import ColumnType

TIMES = [datetime(2026, 3, 1, 14, 0, 37, tzinfo=UTC), datetime(2026, 3, 1, 15, tzinfo=UTC), None]
ROWS = pa.table(
    {
        "amount": [-5.0, 12.5, None],
        "account": [1234567890123456789, 1234567890123456788, None],
        "shop": ["007", "Corner (.*) Shop", None],
        "limit": [0, 10, None],
        "ip": ["10.1.2.3", "2001:db8::1", None],
        "online": [True, False, None],
        "at": pa.array(TIMES, pa.timestamp("us", "UTC")),
    }
)
TYPES = dict.fromkeys(["amount", "account", "limit"], ColumnType.NUMBER)
TYPES |= {"shop": ColumnType.TEXT, "ip": ColumnType.TEXT, "online": ColumnType.BOOLEAN, "at": ColumnType.TIME}
CONTEXT = MatchContext("Asia/Tokyo", "at", {"shops": ["007", "Smith, Ann"], "office": ["2001:db8::/32"]})


def condition_of(column, operator, value="", more=None):
    more = more or {}
    return Condition(column, Operator(operator), value, **more | {"subject": Subject(more.get("subject", "value"))})


def rows_meeting(*conditions):
    conditions = [condition_of(*condition) for condition in conditions]
    check_conditions(conditions, TYPES, CONTEXT)
    return meets_all(conditions, ROWS, CONTEXT).nonzero()[0].tolist()


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        (("amount", "is_below", "12.5"), [0]),
        (("amount", "is_at_most", "12.5"), [0, 1]),
        (("amount", "is_not", "-5"), [1]),
        (("amount", "is_blank", ""), [2]),
        (("account", "is", "1234567890123456789"), [0]),
        (("account", "is", "1.5"), []),
        (("shop", "is", "7"), []),
        (("shop", "is_one_of", "x, 007"), [0]),
        (("shop", "contains", "(.*)"), [1]),
        (("shop", "starts_with", "corner"), [1]),
        (("online", "is", "False"), [1]),
        (("at", "is", "2026-03-01"), [0]),
        (("at", "is_above", "2026-03-01"), [1]),
        (("at", "is_at_least", "2026-03-01 23:00"), [0, 1]),
        (("at", "is", "2026-03-01 23:00"), [0]),
        (("at", "is", "2026-03-01T14:00Z"), [0]),
        (("at", "is", "2026-03-01 23:00:00"), []),
        (("at", "is_above", "2026-03-01 23:00"), [1]),
        (("amount", "is_between", "-5, 12"), [0]),
        (("shop", "is_none_of", "x, 007"), [1]),
        (("shop", "does_not_contain", "r (.*) s"), [0]),
        (("shop", "ends_with", "SHOP"), [1]),
        (("shop", "matches_pattern", r"^\d{2,3}$"), [0]),
        (("ip", "is_in_subnet", "192.168.0.0/16, 10.1.9.9/16"), [0]),
        (("ip", "is_not_in_subnet", "10.0.0.0/8"), [1]),
        (("ip", "is_in_subnet", "", {"list_name": "office"}), [1]),
        (("shop", "is_none_of", "", {"list_name": "shops"}), [1]),
        (("amount", "is_above", "", {"other_column": "limit"}), [1]),
        (("shop", "is_not", "", {"other_column": "ip"}), [0, 1]),
        (("at", "is", "23", {"subject": "hour"}), [0]),
        (("at", "is_between", "22, 4", {"subject": "hour"}), [0, 1]),
        (("at", "is_one_of", "Sat, sunday", {"subject": "weekday"}), [0]),
        (("at", "is_during", "Sun 23:30-01:00"), [1]),
    ],
)
def test_a_condition_picks_its_rows_in_the_columns_own_type_and_zone(condition, rows):
    assert rows_meeting(condition) == rows


def test_every_condition_must_hold():
    assert rows_meeting(("amount", "is_not_blank", ""), ("online", "is", "true")) == [0]


@pytest.mark.parametrize(
    "condition",
    [
        ("amount", "is", "1,5"),
        ("amount", "is", "nan"),
        ("shop", "is_below", "5"),
        ("shop", "is", " "),
        ("at", "is", "1"),
        ("amount", "is_between", "9, 1"),
        ("shop", "matches_pattern", "(unclosed"),
        ("ip", "is_in_subnet", "10.0.0.0/40"),
        ("at", "is_during", "sometimes"),
        ("at", "is", "25", {"subject": "hour"}),
        ("shop", "is", "", {"list_name": "gone"}),
        ("shop", "is", "", {"other_column": "amount"}),
        ("shop", "is_above", "1", {"subject": "sum", "within": "1 hour"}),
        ("shop", "is_above", "1", {"subject": "count"}),
        ("shop", "is_above", "1", {"subject": "count", "within": "2 months"}),
        ("shop", "is", "x", {"within": "1 hour"}),
    ],
)
def test_a_condition_that_does_not_fit_is_refused_by_its_columns_name(condition):
    with pytest.raises(InputError, match=condition[0]):
        rows_meeting(condition)


@given(st.sampled_from(list(TYPES)), st.sampled_from(Operator), st.text("0123456789-.,e :x", max_size=12))
def test_a_blank_cell_meets_no_accepted_condition_but_is_blank(column, operator, value):
    try:
        rows = rows_meeting((column, operator, value))
    except InputError:
        return
    assert (2 in rows) == (operator is Operator.IS_BLANK)


def test_any_one_condition_of_a_group_is_enough():
    conditions = [("amount", "is_below", "0"), ("ip", "contains", "db8", {"or_previous": True}), ("limit", "is", "10")]
    assert rows_meeting(*conditions[:2]) == [0, 1]
    assert rows_meeting(*conditions) == [1]
    words = in_words([condition_of(*condition) for condition in conditions])
    assert words == "(amount is below 0 or ip contains db8) and limit is 10"


@pytest.mark.parametrize(
    ("window", "inside", "outside"),
    [
        ("02:00-04:00", ["03-02 02:00", "03-08 03:59"], ["03-02 04:00", "03-02 01:59"]),
        ("Mon-Fri 23:00 - 01:00", ["03-02 23:00", "03-07 00:30"], ["03-02 00:30", "03-07 23:30"]),
        ("Sat-Sun", ["03-07 00:00", "03-08 23:59"], ["03-09 00:00"]),
        ("first Sunday 02:00-06:00", ["03-01 02:30", "04-05 05:00"], ["03-08 03:30"]),
        ("last Fri 22:00-24:00", ["03-27 22:30", "09-25 22:30"], ["03-20 22:30", "07-24 22:30"]),
        ("day 15 00:00-02:00", ["03-15 01:00"], ["03-16 01:00"]),
    ],
)
def test_a_window_recurs_in_local_time_across_a_change_of_the_clocks(window, inside, outside):
    times = pd.Series(pd.to_datetime([f"2026-{time}" for time in inside + outside])).dt.tz_localize("America/New_York")
    assert parse_window(window).holds(times).tolist() == [True] * len(inside) + [False] * len(outside)


@given(st.integers(0, 10_000), st.sampled_from(["count", "sum", "distinct"]), st.booleans())
def test_a_total_over_a_window_is_what_counting_each_row_gives(seed, subject, only_matching):
    rng = np.random.default_rng(seed)
    times = [datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=int(minute)) for minute in rng.integers(0, 30, 40)]
    rows = [
        {
            "at": at,
            "card": rng.choice(["a", "b", None]),
            "amount": rng.choice([1, 2, 3, 4, None]),
            "online": index % 3 > 0,
        }
        for index, at in enumerate(times)
    ]
    window = {"subject": subject, "per": "card", "within": "10 minutes", "only_matching": only_matching}
    total = condition_of("card" if subject == "count" else "amount", "is_at_least", "3", window)

    def matches(row):
        near = [
            other
            for other in rows
            if other["card"] == row["card"] and timedelta(0) <= row["at"] - other["at"] < timedelta(minutes=10)
            if other["online"] or not only_matching
        ]
        amounts = [other["amount"] for other in near if other["amount"]]
        totals = {"count": len(near), "sum": sum(amounts), "distinct": len(set(amounts))}
        return bool(row["card"] and row["online"] and totals[subject] >= 3)

    met = meets_all([total, condition_of("online", "is", "true")], pa.Table.from_pylist(rows), CONTEXT)
    assert met.tolist() == [matches(row) for row in rows]
