"""Tables written in random dialects read back equal."""

import csv
import gzip
import io
import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

from hypothesis import given, note, settings
from hypothesis import strategies as st

from detection.errors import InputError
from detection.tables.suggestions import suggest_roles

ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "card": st.text("0123456789", min_size=1, max_size=22),
            "time": st.datetimes(datetime(2001, 1, 1), datetime(2040, 1, 1)).map(
                lambda t: t.replace(microsecond=0, tzinfo=UTC, fold=0)
            ),
            "amount": st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
            "paid": st.booleans(),
            "note": st.lists(st.sampled_from([*'ab ,;|\t"\n', "café", "für", "5€"]), max_size=8).map(
                lambda pieces: f"<{''.join(pieces)}>"
            ),
        }
    ),
    min_size=2,
    max_size=12,
)
# Its day of the month settles the order of any date format.
ANCHOR = {"card": "007", "time": datetime(2024, 1, 31, 9, tzinfo=UTC), "amount": 1234.5, "paid": True, "note": "café"}
TIME_FORMATS = [
    *(
        lambda time, form=form: time.strftime(form)
        for form in (
            "%Y-%m-%dT%H:%M:%SZ",
            "%d/%m/%Y %H:%M:%S",
            "%m/%d/%y %I:%M:%S %p",
            "%d.%m.%Y %H:%M:%S",
            "%d %B %Y %X",
        )
    ),
    lambda time: time.astimezone(timezone(timedelta(hours=time.second % 20 - 9))).isoformat(),
    lambda time: str(int(time.timestamp() * 1000)),
    lambda time: f"{time.timestamp() / 86400 + 25569:.8f}",
]


@st.composite
def spellings(draw):
    """A function that turns a row into text cells."""
    decimal, grouping = draw(st.sampled_from([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0")]))
    money, negative = draw(st.sampled_from(["{}", "${}", "{} €", "{}%"])), draw(st.sampled_from(["-{}", "({})"]))
    missing, time = draw(st.sampled_from(["", "NA", "n/a", "null", "-"])), draw(st.sampled_from(TIME_FORMATS))
    no_yes = draw(st.sampled_from([("FALSE", "TRUE"), ("no", "yes"), ("False", "True")]))

    def amount(value):
        text = money.format(f"{abs(value):,.2f}".translate({ord(","): grouping, ord("."): decimal}))
        return negative.format(text) if value < 0 else text

    def spell(row):
        shown = missing if row["amount"] is None else amount(row["amount"])
        return row | {"time": time(row["time"]), "amount": shown, "paid": no_yes[row["paid"]]}

    return spell


@st.composite
def dialects(draw):
    """A function that turns rows of text cells into a file."""
    separator, ending = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    title, quoting = (
        draw(st.sampled_from([[], [["Payments"], []]])),
        draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    margin, is_json, is_packed = [""] * draw(st.integers(0, 1)), draw(st.integers(0, 5)) == 0, draw(st.booleans())
    empty_row = draw(st.sampled_from([[], [[]], [[""] * 5]]))

    def line(cells):
        text = io.StringIO()
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(cells and cells + margin)
        return text.getvalue().removesuffix("\r\n")

    def write(rows):
        cells = [[row[name] for name in ANCHOR] for row in rows]
        lines = map(line, [*title, list(ANCHOR), cells[0], *empty_row, *cells[1:]])
        content = ending.join((json.dumps(row, ensure_ascii=False) for row in rows) if is_json else lines).encode(
            encoding
        )
        return gzip.compress(content) if is_packed else content

    return write


@settings(max_examples=50)
@given(ROWS, spellings(), dialects())
def test_a_table_reads_back_equal_from_any_dialect(read, rows, spell, write):
    rows = [*rows, ANCHOR]
    content = write([spell(row) for row in rows])
    note(content)
    table = read(content)
    assert table.values.to_pylist() == rows
    assert table.rows.tolist() == list(range(1, len(rows) + 1))


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(
            [*',;\t"\n\r\0 -(%é{}', "\n", ",", "1", "0.5", "1,001", "a", "id", "Total", "yes", "04/05/2024", "inf"]
        ),
        max_size=30,
    )
)
def test_any_text_is_either_read_or_refused_with_a_message(read, pieces):
    with suppress(InputError):
        table = read("".join(pieces))
        assert len(table.cells(table.rows)) == len(table.frame(suggest_roles(table.values).roles)) == len(table) > 0
