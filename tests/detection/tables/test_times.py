from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.errors import InputError
from detection.sentences import Sentence
from detection.tables.table import ColumnType, DateOrder

EVENING = datetime(2024, 1, 31, 21, 47, 20, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31T21:47:20",
        "2024-01-31 21:47:20.000",
        "2024-01-31T21:47:20.000000001Z",
        "2024-01-31T22:47:20+01:00",
        "2024-01-31 16:47:20 -0500",
        "2024-02-01 03:17:20+05:30",
        "2024-01-31 21:47:20 UTC",
        "2024-01-31 16:47:20 EST",
        "2024-01-31-21.47.20.000000",
        "2024-01-31 21:47:20,000",
        "2024/01/31 21:47:20",
        "20240131T214720Z",
        "20240131214720",
        "31/01/2024 21:47:20",
        "31.01.24 21:47:20",
        "1/31/2024 9:47:20 PM",
        "1/31/24, 9:47:20\u202fp.m.",
        "31 Jan 2024 21:47:20",
        "31-JAN-24 21:47:20",
        "31JAN2024:21:47:20",
        "January 31st, 2024 at 9:47:20 pm",
        "Wed, 31 Jan 2024 21:47:20 GMT",
        "Wed Jan 31 21:47:20 UTC 2024",
        "31/Jan/2024:14:47:20 -0700",
        "1706737640",
        "1706737640.0",
        "1706737640000",
        "1706737640000000",
        "1706737640000000000",
        "45322.907870",
        "45322,90787037",
    ],
)
def test_times_are_read_however_they_are_spelled(read_column, cell):
    assert read_column([cell, cell, ""], "timestamp") == ("time", [EVENING, EVENING, None], ())


@pytest.mark.parametrize(
    "cell", ["2024-01-01", "20240101", "2024-01", "Jan 2024", "1 January 2024", "01/01/2024", "45292"]
)
def test_a_date_is_local_midnight(read_column, cell):
    assert read_column([cell, "n/a"], "date", timezone="Europe/Paris")[1] == [
        datetime(2023, 12, 31, 23, tzinfo=UTC),
        None,
    ]


def test_times_with_and_without_offsets_share_one_timeline(read_column):
    cells = ["2024-01-31 22:47:20", "2024-01-31T21:47:20Z", "2024-01-31 16:47:20-05:00", "1706737640"]
    assert read_column(cells, "time", timezone="Europe/Paris")[1] == [EVENING] * 4


def test_noon_and_midnight_on_the_twelve_hour_clock(read_column):
    assert [time.hour for time in read_column(["1/31/2024 12:05 AM", "1/31/2024 12:05 PM"])[1]] == [0, 12]


def test_local_times_at_a_clock_change_are_all_read(read_column):
    times = read_column(["2024-03-31 02:30", "2024-10-27 02:30"], timezone="Europe/Paris")[1]
    assert times == [datetime(2024, 3, 31, 1, 30, tzinfo=UTC), datetime(2024, 10, 27, 0, 30, tzinfo=UTC)]


def test_one_late_date_settles_the_order_for_the_whole_column(read_column):
    assert read_column(["04/05/2024"] * 3000 + ["25/05/2024"] + ["04/05/2024"] * 40)[1][0].month == 5


def test_an_ambiguous_date_is_refused_with_the_option_that_settles_it(read_column):
    with pytest.raises(InputError, match=r'"x" is ambiguous: 04/05/2024 could be 4 May or April 5.*"date_order"'):
        read_column(["04/05/2024", "06/05/2024"])
    assert read_column(["04/05/2024"], date_order=DateOrder.MONTH_FIRST)[1][0].month == 4


def test_a_column_that_proves_both_orders_is_refused(read_column):
    with pytest.raises(InputError, match=r"25/05/2024.*05/26/2024"):
        read_column(["25/05/2024", "05/26/2024", "04/05/2024"])


def test_an_impossible_date_is_reported(read_column):
    _, values, (notice,) = read_column(["27/02/2026", "31/02/2026", "28/02/2026"], "date")
    assert values[1] is None
    assert 'row 2: "31/02/2026" is not a date' in Sentence.parse(notice).text


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_placeholder_dates_at_the_ends_of_the_calendar_are_reported_blanks(read_column, zone):
    cells = ["2024-01-31 10:00:00"] * 8 + ["0001-01-01 00:00:00", "9999-12-31 23:59:59"]
    _, values, (notice,) = read_column(cells, timezone=zone)
    assert values[-2:] == [None, None]
    assert "row 9" in notice


@pytest.mark.parametrize(("name", "cell"), [("response_time", "45000"), ("bytes", "1706737640"), ("time", "12")])
def test_numbers_are_not_times_unless_name_and_range_agree(read_column, name, cell):
    assert read_column([cell], name)[0] == "number"


def test_a_counter_named_as_the_time_counts_seconds(read_column):
    times = read_column(["0", "60"], types={"x": ColumnType.TIME})[1]
    assert (times[1] - times[0]).total_seconds() == 60


def test_a_time_of_day_takes_its_date_from_the_column_before(read):
    table = read("Date,Time,talk_time\n31/01/2024,21:47:20,01:30\n")
    assert table.values.to_pylist()[0] == {
        "Date": EVENING.replace(hour=0, minute=0, second=0),
        "Time": EVENING,
        "talk_time": "01:30",
    }
    assert table.cells([1]) == [["31/01/2024", "21:47:20", "01:30"]]


@given(
    st.lists(st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=30),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%d-%m-%y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]),
    st.sampled_from(["", " %H:%M", "T%H%M", "T%H%M%S", " %I:%M %p", "-%H.%M.%S.%f", " %H:%M:%S"]),
)
def test_times_are_read_as_python_reads_them(read_column, times, day, clock):
    cells = [time.strftime(day + clock) for time in times]
    expected = [datetime.strptime(cell, day + clock).replace(tzinfo=UTC) for cell in cells]
    assert read_column([*cells, "n/a"], date_order=DateOrder.DAY_FIRST)[1] == [*expected, None]


def test_dates_that_cannot_be_read_do_not_silently_become_text(read_column):
    assert "not a known way to write a date" in read_column(["2024-01-31 10:00 IST"], "date")[2][0]


def test_an_unknown_zone_is_refused(read_column):
    with pytest.raises(InputError, match="not a time zone"):
        read_column(["1"], timezone="Mars/Olympus")


def test_epoch_numbers_of_any_unit_share_a_timeline_with_spelled_times(read_column):
    cells = ["1714816800", "1714816800000", "1714816800000000", "1714816800", "2024-05-04 12:00", "NA"]
    _, times, notices = read_column(cells, "time", timezone="Europe/Paris")
    assert ([time and time.timestamp() for time in times], notices) == ([1714816800] * 5 + [None], ())


def test_a_missing_marker_among_epoch_numbers_is_blank(read_column):
    _, times, notices = read_column(["1714816800", "1714816860", "NA"], "time")
    assert ([time and time.timestamp() for time in times], notices) == ([1714816800, 1714816860, None], ())


@pytest.mark.parametrize(
    "cell",
    [
        "Oct 13, 2026 @ 14:39:00.000",
        "2026-10-13 16:39:00.0000000 +0200 CEST",
        "2026-10-13 20:24:00 +0545 +0545 m=+0.000123",
        "Tue Oct 13 2026 16:39:00 GMT+0200 (Central European Summer Time)",
        "2026年10月13日 14:39",
        "2026年10月13日(火) 14時39分",
        "2026年10月13日 午後2:39",
        "2026년 10월 13일 14:39",
        "13. Oktober 2026 um 14:39 Uhr",
        "13 oct. 2026 à 14:39",
        "13 de octubre de 2026, 14:39",
        "13 października 2026 14:39",
        "13 октября 2026 г., 14:39",
        "13-Okt-26 14:39",
        "Okt 13, 2026 @ 14:39:00.000",
    ],
)
def test_times_are_read_as_other_systems_and_languages_write_them(read_column, cell):
    assert read_column([cell] * 2)[:2] == ("time", [datetime(2026, 10, 13, 14, 39, tzinfo=UTC)] * 2)


def test_a_month_is_not_taken_for_the_english_one_that_starts_alike(read_column):
    assert [time.month for time in read_column(["3 marraskuuta 2026", "3 maaliskuuta 2026"])[1]] == [11, 3]
    assert [time.month for time in read_column(["3 juin 2026", "3 juillet 2026", "3 août 2026"])[1]] == [6, 7, 8]


@pytest.mark.parametrize("clock", ["25:00", "10:60", "10:30:61", "6:40.71", "10:30 +2000"])
def test_an_impossible_time_of_day_is_reported(read_column, clock):
    _, values, [notice] = read_column(["15/03/2024 10:30", "16/03/2024 24:00", f"17/03/2024 {clock}"])

    assert [value and value.day for value in values] == [15, 17, None]
    assert "is not a date or time" in notice
