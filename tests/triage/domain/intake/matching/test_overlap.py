import json

import numpy as np
import pandas as pd
import pytest

from tests.support.feeds import payments, review
from tests.support.uploads import counts, stored
from triage.domain.store.storage.rows import count_rows, fetch_rows

pytestmark = pytest.mark.usefixtures("any_storage")

ROWS = payments(100).sample(frac=1, random_state=0).reset_index(drop=True)
NUMBERED = ROWS.assign(id=ROWS.index + 1)
WITH_IDS = ROWS.assign(payment_id=[f"P{number}" for number in ROWS.index])
READINGS = pd.DataFrame(
    {"time": pd.date_range("2024-03-01", periods=120, freq="5min"), "load": np.random.default_rng(0).gamma(9, 5, 120)}
)


def without_seconds(rows):
    return rows.to_csv(index=False, date_format="%Y-%m-%d %H:%M")


def json_lines(rows):
    records = json.loads(rows.to_json(orient="records", date_format="iso"))
    return "\n".join(json.dumps({key: cell for key, cell in row.items() if cell is not None}) for row in records)


@pytest.mark.parametrize("rows", [ROWS, NUMBERED, WITH_IDS], ids=["no id", "line numbers", "ids"])
def test_an_export_without_seconds_adds_only_its_new_rows_and_keeps_the_exact_times(add, dataset, rows):
    add(rows[:60])
    exact = stored(dataset, "time")

    again = add(without_seconds(rows[:90]))

    assert (counts(again), again.notices) == ((30, 0, 60), [])
    assert stored(dataset, "time")[:60] == exact


def test_an_exact_export_repairs_the_rows_that_came_coarse(add, dataset):
    add(without_seconds(ROWS[:60]))
    assert counts(add(ROWS))[0] == 40
    assert [time.replace(tzinfo=None) for time in stored(dataset, "time")] == ROWS["time"].tolist()


@pytest.mark.parametrize("digits", ["%.15g", "%.10g", "%.2f", "%.0f"])
@pytest.mark.parametrize(
    "rows", [READINGS, READINGS.assign(time=READINGS.load[::-1].to_numpy() / 7)], ids=["timed", "untimed"]
)
def test_numbers_saved_with_fewer_digits_are_the_same_rows(add, dataset, rows, digits):
    rows = rows if rows is READINGS else rows.rename(columns={"time": "heat"})
    add(rows[:100])
    upload = add(rows.to_csv(index=False, float_format=digits))
    if rows is not READINGS and digits == "%.0f" and upload.error:
        assert "once their numbers are rounded" in upload.error
        return
    assert counts(upload) == (20, 0, 100)
    assert stored(dataset, "load")[:100] == rows["load"][:100].tolist()


def test_whole_amounts_that_are_merely_close_to_stored_ones_are_new_rows(add):
    days = ROWS.assign(time=ROWS["time"].dt.date).drop(columns=["card", "fraud"])
    add(days)
    assert counts(add(days.iloc[[3, 40, 77]].assign(amount=lambda rows: rows["amount"].round()))) == (3, 0, 0)


@pytest.mark.parametrize(
    ("written", "damaged"),
    [
        (lambda number: f"{number + 500:06}", lambda text: text.lstrip("0")),
        (lambda number: str(4213230000000001 + 3 * number), lambda text: text[:15] + "0"),
        (lambda number: str(4213230000000001 + 7919 * number), lambda text: f"{float(text):.5E}"),
    ],
    ids=["leading zeros", "16th digit", "scientific"],
)
def test_ids_that_a_spreadsheet_has_damaged_still_name_their_rows(add, dataset, written, damaged):
    rows = ROWS.assign(payment_id=ROWS.index.map(written))
    add(rows[:60])

    assert counts(add(rows[:80].assign(payment_id=rows["payment_id"].map(damaged)))) == (20, 0, 60)
    assert stored(dataset, "payment_id")[:60] == rows["payment_id"][:60].tolist()
    assert counts(add(rows))[0] == 20
    assert stored(dataset, "payment_id") == rows["payment_id"].tolist()


def test_a_correction_to_a_round_number_is_still_a_correction(add, dataset):
    add(WITH_IDS)
    assert counts(add(WITH_IDS[:1].assign(amount=lambda rows: rows["amount"].round()))) == (0, 1, 0)


def test_rows_that_are_numbered_again_keep_their_verdicts(add, dataset, analyst):
    add(NUMBERED[:60])
    alerts = review(analyst, dataset)

    upload = add(ROWS[:70].drop(index=19).assign(id=range(1, 70)))

    assert counts(upload) == (10, 0, 59)
    assert all(fetch_rows(dataset, [alert.key])[alert.key].cells == alert.cells for alert in alerts)


def test_a_second_day_that_uses_the_same_ids_replaces_nothing(add):
    first, second = (payments(60, f"2024-03-0{day}", seed=day).drop(columns=["card", "fraud"]) for day in (1, 2))
    add(first.assign(id=range(700, 760)))
    assert counts(add(second.assign(id=range(700, 760)))) == (60, 0, 0)


@pytest.mark.parametrize(("answer", "expected"), [(True, (0, 2, 58)), (False, (2, 0, 58))])
def test_rows_that_share_nothing_but_their_id_are_refused_until_someone_says_what_they_are(
    add, dataset, answer, expected
):
    add(WITH_IDS[:60])
    doubtful = pd.concat([WITH_IDS[:58], WITH_IDS[70:72].assign(payment_id=["P58", "P59"])])

    assert 'the "payment_id" of a stored row' in add(doubtful).error
    assert count_rows(dataset) == 60
    assert counts(add(doubtful, same_rows=answer)) == expected


def test_a_key_that_no_json_line_has_is_a_column_of_blanks(add, dataset):
    add(json_lines(WITH_IDS[:60]))
    assert counts(add(json_lines(WITH_IDS[60:].drop(columns="country")))) == (40, 0, 0)
    assert stored(dataset, "country")[60:] == [None] * 40


def test_json_lines_that_lack_the_id_are_matched_by_their_values(add, dataset):
    add(json_lines(WITH_IDS[:60]))
    some_lack_it = WITH_IDS.assign(payment_id=WITH_IDS["payment_id"].where(WITH_IDS.index % 2 == 0))

    assert counts(add(json_lines(some_lack_it))) == (40, 0, 60)
    assert counts(add(json_lines(WITH_IDS))) == (0, 20, 80)
    assert stored(dataset, "payment_id") == WITH_IDS["payment_id"].tolist()


@pytest.mark.parametrize("rows", [ROWS, WITH_IDS], ids=["by values", "by id"])
def test_an_older_export_sent_late_leaves_known_incidents_as_they_are(add, dataset, rows):
    rows = rows.assign(fraud=rows.index % 10 == 0)
    add(rows)

    late = add(rows[:60].assign(fraud=False))

    assert (counts(late), sum(stored(dataset, "fraud"))) == ((0, 0, 60), 10)
    assert "older export: 6 rows" in late.notices[0]
    assert counts(add(rows[:60].assign(fraud=False), replace_outcomes=True)) == (0, 6, 54)


def test_a_list_of_corrections_may_take_an_incident_back(add, dataset):
    add(WITH_IDS.assign(fraud=WITH_IDS.index < 5))
    assert counts(add(WITH_IDS[:4].assign(fraud=False))) == (0, 4, 0)
