import pytest

from detection.errors import InputError
from detection.sentences import Sentence
from detection.tables.table import Column, ColumnType, DecimalMark


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "-2", "+3", "1e3", ".5"], [1.5, -2, 3, 1000, 0.5]),
        (["1,5", "-2", "1,5E+03"], [1.5, -2, 1500]),
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1.234,5", "1.001", "7"], [1234.5, 1001, 7]),
        (["1.234.567", "1.001"], [1234567, 1001]),
        (["0.125", "1.001"], [0.125, 1.001]),
        (["1\u00a0234,5", "2\u202f000", "3 000"], [1234.5, 2000, 3000]),
        (["1'234.50", "1’000"], [1234.5, 1000]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000]),
        (["$1,234.50", "-$5", "$-6", "($7.25)", "$ (8)", "$ -"], [1234.5, -5, -6, -7.25, -8, None]),
        (["12,50 €", "-3 €", "(4,00 €)"], [12.5, -3, -4]),
        (["R$ 1.234,56", "R$ 5,00"], [1234.56, 5]),
        (["EUR 5", "6 EUR", "7"], [5, 6, 7]),
        (["12%", "7.5 %", "-1%"], [12, 7.5, -1]),
        (["5%", "0", "0", "0"], [5, 0, 0, 0]),
        (["5-", "−6", "(7)"], [-5, -6, -7]),
        (["1,200.50 Cr", "3.25 Dr", "7CR", "Dr 4"], [-1200.5, 3.25, -7, 4]),
        (["12 kg", "7.5 kg", "9kg"], [12, 7.5, 9]),
        (["１２", " 13 "], [12, 13]),
        (["1", "NA", "n/a", "NULL", "-", "", "nan", "#N/A", "inf", "-Infinity"], [1] + [None] * 9),
    ],
)
def test_numbers_are_read_however_they_are_spelled(read_column, cells, numbers):
    assert read_column(cells) == ("number", numbers, ())


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "0450"],
        ["1234567890123456789", "1234567890123456788"],
        ["4111111111111111", "4111111111111112"],
        ["NA", "null", "FR", "None"],
        ["192.168.100.200", "192.168.100.201"],
        ["1.2.10", "1.3.11", "2.1.12"],
        ["12A", "12B", "14C", "3D"],
        ["db1", "db2", "cr3"],
        ["1st", "2nd", "3rd"],
        ["+442071234567", "+14155550123"],
        ["F", "F"],
        ["NA", "NO"],
    ],
)
def test_ids_and_codes_stay_exactly_as_written(read_column, cells):
    assert read_column(cells) == ("text", cells, ())


def test_one_leading_zero_anywhere_makes_a_column_text_and_says_so(read_column):
    kind, values, (notice,) = read_column([*range(1, 2000), "0042", *range(2000, 2100)])
    assert (kind, values[1999]) == ("text", "0042")
    assert '"0042"' in notice


def test_an_amount_may_be_padded_and_a_measure_may_have_one_enormous_value(read_column):
    assert read_column(["000123", "000050"], "amount")[1] == [123, 50]
    assert read_column([1, 2, 3, 10**18])[1] == [1, 2, 3, 10**18]


def test_whole_numbers_under_an_id_s_name_are_text(read_column):
    assert read_column(["17", "4"], "customerID")[:2] == ("text", ["17", "4"])
    assert read_column(["17", "4"], "customer_age")[:2] == ("number", [17, 4])


def test_numbers_with_a_point_are_text_only_under_a_name_that_is_surely_an_id_s(read_column):
    assert read_column(["1.1", "1.10"], "section_id")[:2] == ("text", ["1.1", "1.10"])
    assert read_column(["3.9", "3.10"], "App version")[:2] == ("text", ["3.9", "3.10"])
    for name in ("Mach number", "amount_per_id", "days_since_version", "Pipe ID (mm)"):
        assert read_column(["1.1", "1.10"], name)[:2] == ("number", [1.1, 1.1])


@pytest.mark.parametrize("stray", ["about 5", "#DIV/0!", "5 k", "(5", "1.2.3", "1,5"])
def test_a_stray_cell_is_reported_and_leaves_the_column_a_number(read_column, stray):
    kind, values, (notice,) = read_column(["1.5", "2.25", stray, "4.5"])
    assert (kind, values) == ("number", [1.5, 2.25, None, 4.5])
    assert f'Column "x", row 3: "{stray}" is not a number' in Sentence.parse(notice).text


def test_a_column_with_many_words_is_text_and_says_so(read_column):
    kind, _, (notice,) = read_column(["1", "2", "3", "4", "low", "high", "low"])
    assert kind == "text"
    assert "read as text" in notice


def test_words_cannot_be_forced_into_numbers(read_column):
    with pytest.raises(InputError, match='row 1: "low" is not a number'):
        read_column(["low", "high", "3"], types={"x": ColumnType.NUMBER})


def test_mixed_currencies_are_pointed_out(read_column):
    assert "mixes $, €" in read_column(["$5", "6 €"])[2][0]


@pytest.mark.parametrize("cells", [["TRUE", "false", ""], ["Yes", "no", "n/a"], ["Y", "N", ""], ["WAHR", "FALSCH", ""]])
def test_yes_and_no_are_read_however_they_are_spelled(read_column, cells):
    assert read_column(cells) == ("boolean", [True, False, None], ())


def test_a_stray_word_among_booleans_is_reported(read_column):
    kind, values, (notice,) = read_column(["yes", "no", "no", "no", "yes", "maybe"])
    assert (kind, values[-1]) == ("boolean", None)
    assert "maybe" in notice


def test_an_ambiguous_number_is_refused_with_the_option_that_settles_it(read_column):
    with pytest.raises(InputError, match=r'"x" is ambiguous: 1\.001 .* "decimal" to point or comma'):
        read_column(["1.001", "12"])
    assert read_column(["1.001", "12"], decimal=DecimalMark.COMMA)[1] == [1001, 12]
    assert read_column(["1.001", "12"], decimal=DecimalMark.POINT)[1] == [1.001, 12]


def test_one_late_cell_settles_the_decimal_mark(read_column):
    assert read_column(["1.001"] * 3000 + ["2,5"] + ["1.001"] * 40)[1][0] == 1001


def test_another_column_settles_the_decimal_mark_before_the_remembered_one(read):
    known = (Column("count", ColumnType.NUMBER, DecimalMark.POINT),)
    assert read("price;count\n2,5;1.001\n", known=known).values["count"].to_pylist() == [1001]
    assert read("tag;count\na;1.001\n", known=known).values["count"].to_pylist() == [1.001]


def test_a_comma_separated_file_has_decimal_points(read):
    assert read('a,b\n1.001,"2,002"\n').values.to_pylist() == [{"a": 1.001, "b": 2002}]
