import gzip
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.tables import csv_rows, limits
from detection.tables.table import Column, ColumnType, DecimalMark
from tests.detection.files import members_of, parquet, workbook, zipped

CSV = b"card,amount\n" + b"007,1.5\n" * 200


def test_a_workbook_s_cells_keep_their_meaning(read):
    rows = [
        ["code", "when", "amount", "paid"],
        ["007", datetime(2024, 5, 4, 9, 30), 1.001, True],
        ["12", date(2024, 5, 6), 2, False],
    ]
    first = read(workbook(Data=rows)).values.to_pylist()[0]
    assert first == {"code": "007", "when": datetime(2024, 5, 4, 9, 30, tzinfo=UTC), "amount": 1.001, "paid": True}


@pytest.mark.parametrize(
    "content",
    [workbook(Data=[["a", "b"], [1.001, "2,5"]]), parquet(a=[Decimal("1.001")], b=["2,5"]), '{"a": 1.001, "b": "2,5"}'],
    ids=["workbook", "parquet", "json"],
)
def test_a_number_stored_as_a_number_is_never_read_with_a_decimal_comma(read, content):
    assert read(content, decimal=DecimalMark.COMMA).values.to_pylist() == [{"a": 1.001, "b": 2.5}]


def test_the_largest_sheet_is_read_unless_another_is_named(read):
    book = workbook(Cover=[["a"], [1]], Empty=[], Data=[["b"], [1], [5]])
    assert read(book).names == ["b"]
    assert 'Read the sheet "Data"' in read(book).notices[0]
    assert read(book, sheet="cover").names == ["a"]
    with pytest.raises(InputError, match=r'no sheet "Other"\. The sheets are "Cover", "Empty", "Data"'):
        read(book, sheet="Other")


def test_every_row_is_read_when_the_size_record_claims_one_cell(read):
    members = {
        name: re.sub(rb'<dimension ref="[^"]*"', b'<dimension ref="A1"', content)
        for name, content in members_of(workbook(Data=[["a", "b"], *[[5, 9]] * 30])).items()
    }
    assert len(read(zipped(members))) == 30


def test_parquet_columns_of_every_kind_are_read(read):
    content = parquet(
        ref=[1234567890123456789],
        single=pa.array([0.1], pa.float32()),
        endless=[float("inf")],
        money=[Decimal("1.001")],
        day=[date(2024, 5, 4)],
        wait=[timedelta(minutes=1)],
        kind=pa.array(["a"]).dictionary_encode(),
        nested=[{"size": 2, "tags": ["x"]}],
        raw=[b"\xff"],
        nothing=[None],
    )
    assert read(content).values.to_pylist() == [
        {
            "ref": "1234567890123456789",
            "single": 0.1,
            "endless": None,
            "money": 1.001,
            "day": datetime(2024, 5, 4, tzinfo=UTC),
            "wait": 60,
            "kind": "a",
            "nested.size": 2,
            "nested.tags": '["x"]',
            "raw": "ff",
            "nothing": None,
        }
    ]


def test_an_empty_record_keeps_its_row_number(read):
    table = read(parquet(a=[1.5, None, 2.5]))
    assert (table.rows.tolist(), len(table.notices)) == ([1, 3], 1)


def test_json_lines_may_differ_in_their_fields_and_have_a_bad_line(read):
    table = read('{"id": 12345678901234567890123, "a": {"b": 1.5}}\n\nnot json\n{"id": "x", "c": true}\n')
    assert table.values.to_pydict() == {"id": ["12345678901234567890123", "x"], "a.b": [1.5, None], "c": [None, True]}
    assert table.rows.tolist() == [1, 3]
    assert "Line 3 is not a JSON object" in table.notices[0]


def test_a_large_file_is_read_block_by_block_without_loss(read, monkeypatch):
    monkeypatch.setattr(csv_rows, "LARGE_BYTES", 0)
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 0)
    numbers = [number / 4 for number in range(30_000)]
    assert read("\n".join(["size", *map(str, numbers)])).values["size"].to_pylist() == numbers


def test_a_dataset_s_columns_are_matched_by_name_and_keep_their_types(read):
    known = (Column("Card ID", ColumnType.TEXT), Column("code", ColumnType.TEXT))
    assert read("CODE , card_id\n1,5\n", known=known).values.to_pylist() == [{"code": "1", "Card ID": "5"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n,,\r\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (workbook(Data=[]), "is empty"),
        (b"card,amount", "header but no rows"),
        (b"card,amount\n,\n", "header but no rows"),
        (b"amount\n", "header but no rows"),
        (workbook(Data=[["a", "b"]]), "header but no rows"),
        (parquet(a=pa.array([], pa.int64())), "header but no rows"),
        (gzip.compress(CSV)[:-12], "gzip file is cut off"),
        (parquet(a=[1])[:-20], "Parquet file is cut off"),
        (workbook(Data=[["a"], [1]])[:-200], "cut off, damaged, or not a workbook"),
        (b'{"a": 1}\n{"a": ', "cut off in line 2"),
        (b"%PDF-1.7", "a PDF"),
        (b"\x89PNG\r\n", "an image"),
        (b"<!DOCTYPE html><p>Sign in", "a web page"),
        (bytes(range(256)) * 4, "not text"),
        (CSV + b"007," + bytes(500), "ends in NUL bytes"),
        (",".join(f"c{n}" for n in range(5001)) + "\n" + "1," * 5000 + "1\n", "limit of 5,000 columns"),
        (f"a,b\n1,x\n2,{'x' * 100_001}\n", 'Column "b", row 2: A cell is longer'),
        (f"a,b\n1,x\n2,{'x' * 9_000_000}\n", "A cell is longer"),
        ("x" * 200_000, "A cell is longer"),
        (workbook(Data={0: ["a"] * 900, 1_000_000: [1]}), "spans 1,000,001 rows by 900 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "file",
)
def test_each_kind_of_bad_file_has_its_own_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("MAX_BYTES", CSV, "is larger than the limit"),
        ("MAX_BYTES", gzip.compress(CSV), "unpacks to more than the limit"),
        ("MAX_ROWS", CSV, "limit of 150 rows"),
        ("MAX_ROWS", parquet(a=[1] * 200), "limit of 150 rows"),
        ("MAX_ROWS", b'{"a": 1}\n' * 200, "limit of 150 rows"),
        ("MAX_CELLS", CSV, "limit of 150 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 150)
    with pytest.raises(InputError, match=message):
        read(content)


def test_repeated_text_in_parquet_counts_in_full_against_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(parquet(a=["x" * 1000] * 200))


@pytest.mark.parametrize(
    "options", [{"encoding": "zip"}, {"encoding": "klingon"}, {"separator": "::"}, {"header_row": 999}]
)
def test_a_reading_option_that_makes_no_sense_is_refused(read, options):
    with pytest.raises(InputError, match=str(*options.values())):
        read(CSV, **options)


def test_a_workbook_s_parts_may_have_backslashes_in_their_paths(read):
    members = members_of(workbook(Data=[["a"], [1], [5]]))
    assert len(read(zipped({name.replace("/", "\\"): content for name, content in members.items()}))) == 2


def test_a_damaged_part_of_a_workbook_is_reported(read):
    content = bytearray(workbook(Data=[["a"], *[[number] for number in range(500)]]))
    start = content.index(b"xl/worksheets/sheet1.xml") + 30
    content[start : start + 40] = b"\xff" * 40
    with pytest.raises(InputError, match="damaged"):
        read(bytes(content))


@pytest.mark.parametrize("serial", [b"1e300", b"-1e18", b"99999999999", b"3000000"])
def test_a_date_far_outside_the_calendar_is_read_or_refused_with_a_message(read, serial):
    members = members_of(workbook(Data=[["when", "a"], [date(2024, 5, 4), 1], [date(2024, 5, 5), 2]]))
    members["xl/worksheets/sheet1.xml"] = members["xl/worksheets/sheet1.xml"].replace(b"45417", serial)
    try:
        message, rows = "", len(read(zipped(members)))
    except InputError as error:
        message, rows = str(error), 0
    assert rows == 2 or "outside the calendar" in message


def test_cells_far_apart_are_found_whatever_the_order_of_their_attributes(read):
    members = members_of(workbook(Data={0: ["a"] * 900, 1_000_000: ["b"]}))
    sheet = "xl/worksheets/sheet1.xml"
    members[sheet] = re.sub(rb'<c (r="\w+") (t="s")', rb"<c \2 \1", members[sheet])
    with pytest.raises(InputError, match="spans 1,000,001 rows"):
        read(zipped(members))


def test_int96_times_are_instants_in_any_zone(read):
    content = parquet({"use_deprecated_int96_timestamps": True, "store_schema": False}, time=[datetime(2024, 5, 4, 9)])
    assert read(content, timezone="America/New_York").values["time"][0].as_py() == datetime(2024, 5, 4, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("column", "written", "cells"),
    [
        (["a", "ab"], {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}, ["a", "ab"]),
        (pa.array([36.46, 1234.57], pa.float32()), None, ["36.46", "1234.57"]),
        (pa.array([Decimal(0), Decimal(12)], pa.decimal128(38, 10)), None, ["0", "12"]),
        (pa.array([Decimal(0), Decimal("1.5")], pa.decimal128(38, 8)), None, ["0.00000000", "1.50000000"]),
        (pa.array([b"caf\xe9", b"b"]).view(pa.string()), None, ["caf\ufffd", "b"]),
        (["a\0b", "c"], None, ["a\ufffdb", "c"]),
        (pa.array([0, 60], pa.timestamp("s", "UTC+01:00")), None, ["1970-01-01 00:00:00Z", "1970-01-01 00:01:00Z"]),
    ],
    ids=["delta", "float32", "decimal ids", "decimals", "bad UTF-8", "NUL", "unknown zone"],
)
def test_parquet_cells_read_as_they_were_meant(read, column, written, cells):
    assert read(parquet(written, x=column)).cells([1, 2]) == [[cell] for cell in cells]
