from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.errors import InputError
from detection.tables.conditions import Condition, Operator, check_condition, meets_all
from detection.tables.table import ColumnType

TIMES = [datetime(2026, 3, 1, 14, tzinfo=UTC), datetime(2026, 3, 1, 15, tzinfo=UTC), None]
ROWS = pa.table(
    {
        "amount": [-5.0, 12.5, None],
        "account": [1234567890123456789, 1234567890123456788, None],
        "shop": ["007", "Corner (.*) Shop", None],
        "online": [True, False, None],
        "at": pa.array(TIMES, pa.timestamp("us", "UTC")),
    }
)
TYPES = {"amount": "number", "account": "number", "shop": "text", "online": "boolean", "at": "time"}


def rows_meeting(*conditions):
    conditions = [Condition(column, Operator(operator), value) for column, operator, value in conditions]
    for condition in conditions:
        check_condition(condition, ColumnType(TYPES[condition.column]))
    return meets_all(conditions, ROWS, "Asia/Tokyo").nonzero()[0].tolist()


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
