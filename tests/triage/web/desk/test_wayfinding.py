"""How alerts and rows are named, written, found and sorted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.feeds import upload
from triage.domain.desk.browsing import RowSearch, find_rows
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.standing import list_rows
from triage.web.desk.rows import RowLayout


@pytest.fixture
def cars(dataset, lead, run_jobs):
    random, numbers = np.random.default_rng(0), np.arange(1, 121)
    rows = {"car_id": numbers, "host": "combo", "WheelTypeID": numbers % 3, "buyer": [f"b{n % 40}" for n in numbers]}
    rows |= {"VehYear": random.integers(2001, 2011, 120), "odometer": random.integers(10_000, 90_000, 120)}
    upload(lead, dataset, pd.DataFrame(rows), run_jobs)
    return dataset


@pytest.mark.parametrize(("entities", "title"), [(("host", "WheelTypeID", "buyer"), "buyer"), (("host",), "car_id")])
def test_a_title_is_never_a_constant_or_a_code(cars, entities, title):
    cars.roles = replace(cars.roles, entities=entities, categories=(), row_id="car_id")
    assert {RowLayout(cars).summary(alert).who.split()[0] for alert in cars.alerts.all()} == {title}


def test_a_year_has_no_thousands_separator(cars):
    cars.roles = replace(cars.roles, categories=(), measures=("VehYear", "odometer"))
    fields = RowLayout(cars).fields({"VehYear": 2004, "odometer": 2004}, ["VehYear", "odometer"])
    assert [field.text for field in fields] == ["2004", "2,004"]


def test_numeric_ids_sort_as_numbers(cars, lead):
    keys = find_rows(cars, RowSearch(sort="car_id", descending=False))
    assert [each.row.cells["car_id"] for each in list_rows(lead, cars, keys)] == [str(n) for n in range(1, 121)]


def test_the_list_after_a_bulk_verdict_is_good_for_the_next(client, fed, lead, url, run_jobs):
    client.force_login(lead)
    for _ in range(3):
        waiting = [alert.pk for alert in client.get(url("alerts")).context["page"] if not alert.decision]
        run_jobs()
        assert fed.alerts.filter(pk__in=waiting).count() == len(waiting)
        client.post(url("alerts"), {"alert": waiting[:3], "action": "reject"})


def test_the_rank_column_appears_with_the_first_rank(client, ring, analyst):
    client.force_login(analyst)
    alert = ring.alert(1)
    assert ">Rank<" not in client.get(ring.page("alerts")).text
    record_verdict(analyst, alert, "confirm")
    assert ">Rank<" in client.get(ring.page("alerts")).text


@pytest.mark.parametrize(
    ("text", "rows"), [("Jan 2024", [5]), ("2024-01", [5]), ("10:05", [2]), ("10:05:00", [2]), ("1 Mar 12:00", [6])]
)
def test_rows_are_found_by_any_part_of_their_time(ring, text, rows):
    assert find_rows(ring.dataset, RowSearch(text)).tolist() == ring.keys(*rows)
