import pytest

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.plain_numbers import cells_as_written
from detection.tables.reading import read_table

HEADER, ROWS = "card,shop,amount", ["7,tea,1.5", "8,books,20.25", "7,tea,3.5", "9,bread,4.75", "8,tea,10.5"]
AMOUNTS = [1.5, 20.25, 3.5, 4.75, 10.5]


def lines(*parts):
    return "\n".join(parts) + "\n"


@pytest.mark.parametrize(
    "above",
    [
        ["Sales report", ""],
        ["Sales report,,", ",,"],
        ["Exported,2024-01-31", "Rows,5"],
        ["Who,,What"],
        ["sep=,"],
        ["# Made on Monday, by the till, in haste"],
        [""],
    ],
)
def test_the_header_is_found_below_a_title(read, above):
    table = read(lines(*above, HEADER, *ROWS))
    assert (table.names, table.values["amount"].to_pylist()) == (["card", "shop", "amount"], AMOUNTS)
    assert table.rows.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("above", [["Report,Load", ""], ["Exported,2024-01-31"], ["Details,Values"]])
def test_export_details_as_wide_as_the_table_are_not_its_header(read, above):
    table = read(lines(*above, "time,load", "2024-01-01,1", "2024-01-02,2", "2024-01-03,4"))
    assert (table.names, len(table)) == (["time", "load"], 3)


def test_a_table_of_words_has_its_first_row_as_header(read):
    assert read(lines("colour,size", "red,big", "blue,small")).names == ["colour", "size"]
    assert read(lines(",colour,colour", "a,red,big", "b,blue,small")).names == ["column 1", "colour", "colour (2)"]


@pytest.mark.parametrize("units", [",,$", "-,-,EUR", "(id),,(euros)"])
def test_a_row_of_units_is_left_out_with_a_word(read, units):
    table = read(lines(HEADER, units, *ROWS))
    assert table.values["amount"].to_pylist() == AMOUNTS
    assert "Row 2 holds units" in table.notices[0]


def test_a_first_row_with_one_stray_word_is_still_data(read):
    assert len(read(lines(HEADER, ",tea,pending", *ROWS))) == 6


def test_a_file_without_a_header_loses_no_row(read):
    table = read(lines(*ROWS))
    assert table.values["column 3"].to_pylist() == AMOUNTS
    assert "no header" in table.notices[0]


def test_numbers_that_count_up_can_be_a_header(read):
    assert read(lines("0,1,2", "5,3,9", "4,4,1")).names == ["0", "1", "2"]


def test_the_header_row_and_separator_can_be_set(read):
    assert read(lines("a:b", "10:20", "3:4"), header_row=2, separator=":").values.to_pylist() == [{"10": 3, "20": 4}]


@pytest.mark.parametrize(
    ("cells", "values"), [(["1,5", "2", "3,25"], [1.5, 2, 3.25]), (["1,5", "2,5"], [1.5, 2.5]), (["1", "2"], [1, 2])]
)
def test_a_single_column_is_not_split(read, cells, values):
    assert read(lines("weight", *cells)).values.to_pydict() == {"weight": values}


def test_empty_rows_and_columns_and_repeated_headers_do_not_count(read):
    table = read(lines(f",{HEADER},", f",{ROWS[0]},", "", "   ", ",,,,", f",{HEADER},", f",{ROWS[1]},"))
    assert (table.names, table.rows.tolist()) == (["card", "shop", "amount"], [1, 2])


def test_a_quoted_cell_may_follow_a_space(read):
    assert read(lines("a, b, c", '1, "tea", 2', '3, "jam", 4')).values["b"].to_pylist() == ["tea", "jam"]


def test_a_ragged_row_is_reported_by_line_and_keeps_its_row_number(read):
    table = read(lines("Title", HEADER, '7,"two\nlines",1.5', "", "8,a,b,2", *ROWS, "9,short"))
    assert table.rows.tolist() == [1, 3, 4, 5, 6, 7]
    assert table.cells([3]) == [["7", "tea", "1.5"]]
    assert [notice.split(" where")[0] for notice in table.notices[1:]] == ["Line 6 has 4 cells", "Line 12 has 2 cells"]


def test_a_file_of_mostly_ragged_rows_is_refused(read):
    with pytest.raises(InputError, match="Check the separator"):
        read(lines(HEADER, *ROWS * 4, *["1,2,3,4"] * 8))


def test_a_file_that_stops_in_mid_row_is_refused(read):
    with pytest.raises(InputError, match="cut off: line 7 stops after 2 of 3 cells"):
        read(lines(HEADER, *ROWS) + "9,bre")


@pytest.mark.parametrize("row", ['7,"tea,1.5', '7,tea,"1.5'])
@pytest.mark.parametrize("before", [1, 60])
def test_a_quote_that_is_never_closed_is_refused(read, row, before):
    with pytest.raises(InputError, match=f"Line {5 * before + 2} opens a quote"):
        read(lines(HEADER, *ROWS * before, row, *ROWS))


def test_rows_swallowed_between_two_stray_quotes_are_pointed_out(read):
    table = read(
        lines("card,amount,shop", *["1,2,tea"] * 9, '1,2,"tea', "3,4,jam", "5,6,jam", '7,8,nails 3"', "1,2,tea")
    )
    assert "row 10" in table.notices[0]


@pytest.mark.parametrize(
    "foot",
    [["Total,,40.5"], [",Grand total,40.50"], [",,40.5"], ["Total,5 rows,40.5"], ["Total,,40.5", "Average,,8.1"],
     ["", "Exported by the till,,"], ["Total,,40.5", "", "Printed on Monday,,"]],
)  # fmt: skip
def test_totals_and_remarks_at_the_foot_are_left_out_with_a_word(read, foot):
    table = read(lines(HEADER, *ROWS, *foot))
    assert table.values["amount"].to_pylist() == AMOUNTS
    assert "totals row" in table.notices[0]


def test_subtotals_among_the_rows_are_left_out_too(read):
    table = read(lines(HEADER, *ROWS, "Subtotal,,40.5", *ROWS, "Subtotal,,40.5", "Total,,81"))
    assert table.values["amount"].to_pylist() == AMOUNTS * 2


@pytest.mark.parametrize("last", ["9,Total,62.1", "9,tea,40.5", ",tea,3.5"])
def test_a_last_row_that_only_resembles_a_total_is_kept(read, last):
    assert len(read(lines(HEADER, *ROWS, last))) == 6


def test_a_blank_value_in_a_file_of_one_column_keeps_its_row_number(read):
    table = read(lines("load", "1", '""', "3", "", "4", ""))
    assert (table.rows.tolist(), table.values["load"].to_pylist()) == ([1, 3, 4], [1, 3, 4])


PLAIN_ROWS = [f"00{row},{row}.50,1.{row}0,{row}.25,a" for row in range(1, 61)]
ODD_ROWS = [
    "",
    "9,,,,",
    ",,,, ",
    "9,1e3,1.1, 2.50,b",
    "9,NA,1.1,2.5,b",
    "9,1e999,1.1,2.5,b",
    '9,"1,234.50",1.1,2.5,b',
    '9,"3.50",1.1,2.5,"b,c"',
    '9,3.50,1.1,2.5,"b\nc"',
    "9,3.50",
    "code,amount,version,weight,kind",
]


@pytest.mark.parametrize("odd_row", ODD_ROWS)
def test_numbers_parsed_straight_read_as_their_text_does(odd_row, tmp_path, monkeypatch):
    monkeypatch.setattr("detection.tables.csv_rows.SMALL_BYTES", 0)
    path = tmp_path / "file"
    lines = ["Payments", "code,amount,version,weight,kind", *PLAIN_ROWS, odd_row, *PLAIN_ROWS, ""]
    path.write_text("\r\n".join(lines), newline="")
    slow, quick = (read_table(path, ReadOptions(keeps_spelling=keeps)) for keeps in (True, False))

    assert (quick.columns, quick.values, quick.notices) == (slow.columns, slow.values, slow.notices)
    assert cells_as_written(path, quick, quick.rows[::-1].tolist()) == slow.cells(slow.rows[::-1])
    if not odd_row:
        assert quick.layout.plain_numbers == (1, 3)


@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n", "\n\n"])
@pytest.mark.parametrize("header", [[], ["Café", "code,amount,version,weight,kind"]])
def test_a_rows_spelling_is_found_whatever_the_line_ends(line_end, header, tmp_path, monkeypatch):
    monkeypatch.setattr("detection.tables.csv_rows.SMALL_BYTES", 0)
    monkeypatch.setattr("detection.tables.plain_numbers.BLOCK_BYTES", 7)
    path, lines = tmp_path / "file", [f"{row}é" for row in PLAIN_ROWS]
    path.write_text(line_end.join([*header, *lines]), encoding="utf-8-sig", newline="")
    table = read_table(path, ReadOptions(keeps_spelling=False))

    assert cells_as_written(path, table, [60, 1, 17]) == [lines[place].split(",") for place in (59, 0, 16)]
    assert table.layout.plain_numbers or not header
