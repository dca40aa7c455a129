from datetime import UTC, datetime

import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.tables.formulas import Formula
from detection.tables.matching.comparisons import type_of

ROWS = pa.table(
    {
        "card": ["004111222", None],
        "mail": ["a.b@example.org", "none"],
        "Torque [Nm]": [40.5, 2.0],
        "speed": [1500, 0],
        "sent": [datetime(2026, 3, 1, tzinfo=UTC)] * 2,
        "paid": [datetime(2026, 3, 2, 12, tzinfo=UTC), None],
    }
)
TYPES = {name: type_of(ROWS[name]) for name in ROWS.column_names}


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("left(card, 6)", ["004111", None]),
        ("right(speed, 2)", ["00", "0"]),
        ('when(speed > 100 and not mail == "`none`", "fast", "slow")', ["fast", "slow"]),
        ('default(card, "none")', ["004111222", "none"]),
        ('from_minor(speed + 5, when(is_blank(card), "jpy", "414"))', [1.505, 5]),
        ("from_minor(speed, mail)", [None, None]),
        ("`Torque [Nm]` * speed", [60750, 0]),
        ("-(1 + 2) / speed", [-0.002, None]),
        ('after(mail, "@")', ["example.org", None]),
        ('join(before(mail, "."), length(card))', ["a / 9", None]),
        ("days_between(sent, paid)", [1.5, None]),
    ],
)
def test_a_formula_gives_a_column_with_blanks_where_it_has_no_answer(text, cells):
    column = Formula(text).apply(ROWS)
    assert column.to_pylist() == cells
    assert Formula(text).type_given(TYPES) is type_of(column)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Torque * 2", 'no column "Torque"'),
        ("card * 2", "Only numbers"),
        ("left(card)", r"left\(column, 6\)"),
        ("2 + 2", "at least one column"),
        ("speed *", "not a formula"),
        ("card.upper()", "can use"),
    ],
)
def test_a_formula_that_cannot_work_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        Formula(text).type_given(TYPES)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("left(card, 6)", "448527"),
        ("right(card, 4)", "0005"),
        ("left(card, 15)", "448527••••••000"),
        ("right(number, 10)", "••••••0005"),
        ('before(card, "5")', "448"),
        ('after(memo, "4485")', " 27•• •••• 0005 paid"),
        ("right(left(join(card, card), 12), 6)", "••••••"),
        ("left(iban, 12)", "DE8937••••••"),
        ("left(order, 12)", "448527000000"),
        ("number + 1", None),
    ],
)
def test_no_formula_bares_the_middle_of_a_card_or_an_iban(text, cell):
    row = {"card": "4485270000000005", "number": 4485270000000005, "memo": "by 4485 2700 0000 0005 paid"}
    row |= {"iban": "DE89370400440532013000", "order": "4485270000000006"}
    assert Formula(text).apply(pa.Table.from_pylist([row, {}])).to_pylist() == [cell, None]
