import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.tables.role_checks import check_filled
from detection.tables.roles import Roles

ROWS = "card,amount\n" + "".join(f"a,{number / 2}\n" for number in range(100))


@pytest.mark.parametrize(
    ("content", "rows"),
    [(ROWS + "a,b,c\n" * 8, 100), (ROWS + "a,soon\n" * 8, 108), ('{"a": 1}\n' * 100 + "oops\n" * 8, 100)],
    ids=["ragged rows", "words among numbers", "broken records"],
)
def test_more_than_a_few_strays_are_lost_only_when_a_person_agrees(read, content, rows):
    with pytest.raises(InputError, match=r'8 of 108 would be lost\. Set the reading option "unreadable" to skip'):
        read(content)
    assert len(read(content, unreadable="skip")) == rows


def test_a_short_list_of_numbers_and_words_is_text_without_a_question(read_column):
    cells = ["1", "2"] * 50 + ["3 to 4"] * 9
    assert read_column(cells)[:2] == ("text", cells)


def test_dates_that_mean_never_are_no_loss(read_column):
    assert read_column(["2024-01-31"] * 50 + ["9999-12-31"] * 9)[0] == "time"


def test_a_file_whose_times_and_amounts_are_blank_is_refused():
    values = pa.table({"time": pa.nulls(9), "amount": pa.nulls(9), "shop": ["a"] * 9})
    with pytest.raises(InputError, match='Every row is blank in "time", "amount"'):
        check_filled(Roles("time", amount="amount"), values)
    check_filled(Roles(amount="amount"), values[:1])


def test_a_first_file_without_times_or_amounts_is_asked_about(read):
    with pytest.raises(InputError, match='Every row is blank in "date", "amount"'):
        read("date,shop,amount\n" + ",a,\n" * 9)
    assert len(read("date,shop,amount\n" + ",a,\n" * 9, unreadable="skip")) == 9
    assert len(read("date,shop,amount\n" + ",a,5\n" * 9)) == 9
