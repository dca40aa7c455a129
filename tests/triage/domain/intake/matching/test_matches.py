import json
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from django.core.files.base import ContentFile

from detection.tables.options import ReadOptions
from tests.support.feeds import payments, review
from tests.support.sources import QUERY, add_source, connect, create_payments, payment_rows, pull
from tests.support.uploads import counts, stored
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode, rule_of
from triage.domain.intake.matching import candidates
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.store.storage.rows import count_rows, fetch_rows

pytestmark = pytest.mark.usefixtures("any_storage")

ROWS = payments(100).sample(frac=1, random_state=0).reset_index(drop=True)
WITH_IDS = ROWS.assign(payment_id=[f"P{number}" for number in ROWS.index])
READINGS = pd.DataFrame(
    {"time": pd.date_range("2024-03-01", periods=120, freq="5min"), "load": np.random.default_rng(0).gamma(9, 5, 120)}
)


def without_seconds(rows):
    return rows.to_csv(index=False, date_format="%Y-%m-%d %H:%M")


def coarse_events(count):
    pick = np.random.default_rng(0).choice
    choices = {"user": ["ann", "bob", "cy", "dee", "eve"], "action": ["read", "write", "list"], "bytes": [0, 512, 4096]}
    return pd.DataFrame({"day": "2024-03-01"} | {name: pick(values, count) for name, values in choices.items()})


def json_lines(rows):
    records = json.loads(rows.to_json(orient="records", date_format="iso"))
    return "\n".join(json.dumps({key: cell for key, cell in row.items() if cell is not None}) for row in records)


def test_the_rule_is_suggested_from_the_first_file_and_then_stays(add, dataset, twin):
    add(WITH_IDS[:50])
    add(ROWS[:50].reset_index(names="line"), to=twin)
    add(ROWS.reset_index(names="line").assign(payment_id=WITH_IDS["payment_id"]), to=twin)
    assert (rule_of(dataset), rule_of(twin)) == (LoadingRule(Mode.KEY, ("payment_id",)), LoadingRule(Mode.OVERLAP))


def test_a_key_settles_a_copy_without_seconds_and_the_exact_times_stay(add, dataset):
    add(WITH_IDS[:60])
    exact = stored(dataset, "time")
    assert counts(add(without_seconds(WITH_IDS[:90]))) == (30, 0, 60)
    assert stored(dataset, "time")[:60] == exact


@pytest.mark.parametrize("digits", ["%.15g", "%.10g", "%.2f", "%.0f"])
def test_a_key_settles_numbers_that_were_saved_with_fewer_digits(add, load_by, dataset, digits):
    load_by("key", "time")
    add(READINGS[:100])
    assert counts(add(READINGS.to_csv(index=False, float_format=digits))) == (20, 0, 100)
    assert stored(dataset, "load")[:100] == READINGS["load"][:100].tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(time=rows["time"].dt.floor("min")),
        lambda rows: rows.assign(time=rows["time"].dt.round("min")),
        lambda rows: rows.assign(time=rows["time"].dt.date),
        lambda rows: rows.assign(amount=rows["amount"].round()),
    ],
    ids=["no seconds", "nearest minute", "date", "whole amounts"],
)
def test_without_a_key_a_coarse_copy_is_refused_until_someone_says_what_it_is(add, dataset, change):
    add(ROWS[:60])
    exact = stored(dataset, "time"), stored(dataset)
    assert "differ from stored rows only in precision" in add(change(ROWS)).error
    assert counts(add(change(ROWS), same_rows=True)) == (40, 0, 60)
    assert (stored(dataset, "time")[:60], stored(dataset)[:60]) == exact


def test_an_exact_export_repairs_the_rows_that_came_coarse(add, dataset):
    add(without_seconds(ROWS[:60]))
    assert counts(add(ROWS, same_rows=True))[0] == 40
    assert [time.replace(tzinfo=None) for time in stored(dataset, "time")] == ROWS["time"].tolist()


@pytest.mark.parametrize(("answer", "expected"), [(True, (0, 4, 96)), (False, (4, 0, 96))])
def test_without_a_key_corrected_amounts_are_refused_with_their_count_and_examples(add, answer, expected):
    add(ROWS)
    corrected = ROWS.assign(amount=ROWS["amount"].mask(ROWS.index % 25 == 1, 1.25))
    refusal = "4 of 100 rows differ from stored rows in one cell, such as row 2, row 27, row 52."
    assert add(corrected).error.startswith(refusal)
    assert counts(add(corrected, same_rows=answer)) == expected


@pytest.mark.parametrize(
    ("change", "refusal"),
    [(lambda rows: rows.round(3), "only in precision"), (lambda rows: rows.assign(a=rows["a"] + 1), "in one cell")],
)
def test_without_a_time_a_near_copy_of_old_rows_is_asked_about(add, monkeypatch, change, refusal):
    monkeypatch.setattr(candidates, "RECENT_ROWS", 10)
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 4)), columns=list("abcd"))
    add(rows)
    assert f"20 of 20 rows differ from stored rows {refusal}" in add(change(rows[:20])).error


def test_coarse_events_are_the_same_where_a_file_holds_all_of_them_and_otherwise_asked_about(add):
    events = coarse_events(200)
    add(events[:100])
    assert counts(add(events[:80].sample(frac=1, random_state=1))) == (0, 0, 80)
    assert "may be events that happened twice" in add(events[100:]).error
    assert counts(add(events)) == (100, 0, 100)


def test_pushes_without_a_key_keep_equal_events(push, dataset):
    events = coarse_events(300)
    assert [counts(push(events[start : start + 100])) for start in (0, 100, 200, 200)] == [(100, 0, 0)] * 4
    assert len(events.drop_duplicates()) < 200


@pytest.mark.parametrize("lines", [range(49, 100), [20, 30, *range(50, 55)], [49]], ids=["edge", "late", "alone"])
def test_a_double_charge_in_two_files_is_asked_about_once(add, lines):
    rows = ROWS.sort_values("time")
    add(rows[:50])
    assert "may be events that happened twice, such as row 1" in add(rows.iloc[lines]).error
    assert counts(add(rows.iloc[lines], same_rows=False)) == (len(lines), 0, 0)
    assert counts(add(rows.iloc[lines])) == (0, 0, len(lines))


@pytest.mark.parametrize(
    ("rows", "shared"),
    [(ROWS.sort_values("time"), 2), (ROWS, 6), (ROWS.drop(columns="time"), 6), (READINGS[:100], 1)],
    ids=["all of their time", "in a run", "without a time", "a reading"],
)
def test_a_short_overlap_raises_no_question(add, rows, shared):
    add(rows[:30])
    assert counts(add(rows[30 - shared :])) == (70, 0, shared)


def test_each_sheet_of_a_workbook_is_appended(lead, load_by, dataset, run_jobs):
    load_by("append")
    with pd.ExcelWriter(book := BytesIO()) as writer:
        ROWS[:50].to_excel(writer, sheet_name="May", index=False)
        ROWS[50:].to_excel(writer, sheet_name="June", index=False)
    for sheet in ("May", "June", "May"):
        add_upload(lead, dataset, ContentFile(book.getvalue(), "book.xlsx"), ReadOptions(sheet=sheet))
    run_jobs()
    assert stored(dataset) == ROWS["amount"].tolist()


def test_appending_skips_only_a_file_that_came_before(add, remove, load_by, dataset):
    load_by("append")
    first = add(ROWS[:50])
    assert [counts(add(rows)) for rows in (ROWS[40:], ROWS[:50])] == [(60, 0, 0), (0, 0, 50)]
    remove(first)
    assert count_rows(dataset) == 110


def test_ids_that_lost_their_leading_zeros_still_name_their_rows(add, dataset):
    rows = ROWS.assign(payment_id=[f"{number + 500:06}" for number in ROWS.index])
    add(rows[:60])
    assert counts(add(rows[:80].assign(payment_id=rows["payment_id"].str.lstrip("0")))) == (20, 0, 60)
    assert counts(add(rows))[0] == 20
    assert stored(dataset, "payment_id") == rows["payment_id"].tolist()


@pytest.mark.parametrize("damaged", [lambda text: text[:15] + "0", lambda text: f"{float(text):.5E}"])
def test_ids_that_lost_their_last_digits_are_refused(add, damaged):
    rows = ROWS.assign(payment_id=[str(4213230000000001 + 3 * number) for number in ROWS.index])
    add(rows[:60])
    assert "lost their last digits" in add(rows.assign(payment_id=rows["payment_id"].map(damaged))).error


def test_corrections_to_round_numbers_are_corrections(add, dataset):
    add(WITH_IDS)
    assert counts(add(WITH_IDS[:3].assign(amount=lambda rows: rows["amount"].round()))) == (0, 3, 0)
    assert stored(dataset)[:3] == ROWS["amount"][:3].round().tolist()


def test_rows_that_are_numbered_again_keep_their_verdicts(add, dataset, analyst):
    add(ROWS[:60].assign(line=range(1, 61)))
    alerts = review(analyst, dataset)
    assert counts(add(ROWS[:70].drop(index=19).assign(line=range(1, 70))))[0] == 10
    assert all(fetch_rows(dataset, [each.key])[each.key].cells["time"] == each.cells["time"] for each in alerts)


@pytest.mark.parametrize(("answer", "expected"), [(True, (0, 2, 58)), (False, (2, 0, 58))])
def test_a_key_that_now_names_other_rows_is_refused_until_someone_says_what_they_are(add, dataset, answer, expected):
    add(WITH_IDS[:60])
    doubtful = pd.concat([WITH_IDS[:58], WITH_IDS[70:72].assign(payment_id=["P58", "P59"])])

    assert "2 of 60 rows have the" in add(doubtful).error
    assert count_rows(dataset) == 60
    assert counts(add(doubtful, same_rows=answer)) == expected
    assert counts(add(doubtful)) == (0, 0, 60)


@pytest.mark.parametrize(("answer", "amounts"), [(True, 1), (False, 2)])
def test_a_key_that_repeats_in_a_file_is_refused_until_someone_says_what_it_means(add, dataset, answer, amounts):
    add(WITH_IDS[:50])
    later = pd.concat([WITH_IDS[50:], WITH_IDS[99:].assign(amount=1.5)])
    assert "of another row of the file, such as row 51." in add(later).error
    add(later, same_rows=answer)
    assert stored(dataset)[99:] == [ROWS["amount"][99], 1.5][-amounts:]


def test_a_key_may_have_several_columns(add, load_by, dataset):
    add(ROWS)
    load_by("key", "Time", "card")
    assert counts(add(ROWS[:5].assign(amount=1.5, country="SE"))) == (0, 5, 0)


def test_a_pushed_row_that_holds_a_list_of_objects_is_one_row(push, dataset):
    order = {"order_id": "A1", "amount": 12.5, "details": {"refunds": [{"amount": 2, "why": "late"}]}}
    assert counts(push([order])) == (1, 0, 0)
    assert (stored(dataset, "order_id"), stored(dataset)) == (["A1"], [12.5])


def test_an_absent_key_keeps_a_cell_and_null_blanks_it(add, push, remove, dataset):
    add(WITH_IDS)
    wrong = push([{"payment_id": "P0", "country": "XX"}])
    changes = [{"payment_id": "P0", "amount": 1}, {"payment_id": "P1", "country": None}]
    assert counts(push(changes)) == (0, 2, 0)
    assert (stored(dataset, "country")[:2], stored(dataset)[:2]) == (["XX", None], [1, ROWS["amount"][1]])
    remove(wrong)
    assert (stored(dataset, "country")[0], stored(dataset)[0]) == (ROWS["country"][0], 1)


def test_a_push_may_hold_several_states_of_a_row(add, push, dataset):
    add(WITH_IDS[:50])
    push(pd.concat([WITH_IDS[50:52], WITH_IDS[51:52].assign(amount=1.5)]))
    assert stored(dataset)[50:] == [ROWS["amount"][50], 1.5]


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


def test_a_query_that_sends_a_twin_with_its_older_one_adds_one_row_under_append(
    admin, lead, dataset, load_by, sqlite_shop, run_jobs
):
    create_payments(sqlite_shop)
    sqlite_shop.insert("payments", rows := payment_rows("2024-03-01"))
    load_by("append")
    source = add_source(lead, dataset, connect(admin, "sql", sqlite_shop.url), **QUERY | {"id_column": ""})
    pull(source, run_jobs)
    sqlite_shop.insert("payments", rows[-1:])
    assert [counts(upload) for upload in pull(source, run_jobs)] == [(1, 0, 1)]
    dataset.refresh_from_db()
    load_by("overlap")
    load_by("append")
    assert count_rows(dataset) == 41
