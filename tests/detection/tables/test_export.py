import csv
import io
from datetime import date, datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.tables.export import ExportFormat, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "{=1+1}", " =1+1", "\t=1+1"]


def written(format, header, *rows):
    file = io.BytesIO()
    write_table(file, format, header, rows)
    return file.getvalue()


def as_csv(header, *rows):
    return list(csv.reader(io.StringIO(written(ExportFormat.CSV, header, *rows).decode(), newline="")))


def as_sheet(header, *rows):
    return list(openpyxl.load_workbook(io.BytesIO(written(ExportFormat.XLSX, header, *rows))).active.iter_rows())


@pytest.mark.parametrize("text", [text for text in FORMULAS if not text.startswith("{")])
def test_csv_marks_formula_like_headers_and_cells_as_text(text):
    assert as_csv([text], [text]) == [[f"'{text}"], [f"'{text}"]]


def test_csv_keeps_numbers_and_ids_as_written():
    row = [-5, "-5", "-1,234.50", "-1e-3", "007", "1234567890123456789", "NA", None, float("inf")]
    assert as_csv(["a"], row)[1] == ["-5", "-5", "-1,234.50", "-1e-3", "007", "1234567890123456789", "NA", "", ""]


def test_xlsx_stores_text_as_text():
    texts = [*FORMULAS, "<b>x</b>", "<r><t>x</t></r>", "http://example.com", "007"]
    for row in as_sheet(texts, texts):
        assert [(cell.value, cell.data_type, cell.hyperlink) for cell in row] == [(text, "s", None) for text in texts]


def test_xlsx_keeps_numbers_local_times_and_long_ids():
    noon = datetime(2026, 3, 1, 12, tzinfo=ZoneInfo("Asia/Tokyo"))
    _, row = as_sheet(list("abcdef"), [-5, float("nan"), 1234567890123456789, noon, date(2026, 3, 1), True])
    expected = [-5, None, "1234567890123456789", datetime(2026, 3, 1, 12), datetime(2026, 3, 1), True]
    assert [cell.value for cell in row] == expected


@settings(max_examples=60, derandomize=True)
@given(st.lists(st.text(alphabet="=+-@'\",\n\r 1aé"), min_size=1, max_size=4))
def test_any_text_survives_csv_but_for_the_mark(row):
    for cell, text in zip(as_csv(["a"], row)[1], row, strict=True):
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(("=", "@"))


def test_csv_keeps_dashes_that_stand_for_a_missing_value():
    assert as_csv(["a", "b"], ["-", "--"])[1] == ["-", "--"]
