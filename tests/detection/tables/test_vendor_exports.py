import csv
import io
import json
from datetime import UTC, datetime

import pytest

from detection.tables.roles import Role, Roles
from detection.tables.suggestions import suggest_roles
from detection.tables.table import Column, ColumnType

START = 1_738_314_000


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


DETAILS = as_csv(
    ("n", "details"),
    (1, json.dumps({"who": {"ip": "192.0.2.7"}, "size": 1.125})),
    (2, json.dumps({"size": 2, "tags": ["a"]})),
    (3, '{"who": {"ip": "192.'),
)


def test_json_in_a_cell_becomes_columns_and_a_broken_object_is_kept(read):
    assert read(DETAILS).values.to_pydict() == {
        "n": [1, 2, 3],
        "details.who.ip": ["192.0.2.7", None, None],
        "details.size": [1.125, 2, None],
        "details.tags": [None, '["a"]', None],
        "details.text": [None, None, '{"who": {"ip": "192.'],
    }


@pytest.mark.parametrize(
    "options", [{"types": {"Details": ColumnType.TEXT}}, {"known": (Column("details", ColumnType.TEXT),)}]
)
def test_json_stays_whole_in_a_column_that_is_wanted_as_text(read, options):
    assert read(DETAILS, **options).names[:2] == ["n", "details"]


def test_a_dataset_s_field_is_blank_in_a_file_whose_objects_lack_it(read):
    table = read(DETAILS, known=(Column("details.zone", ColumnType.TEXT),))
    assert table.values["details.zone"].null_count == 3


@pytest.mark.parametrize("step", [1, -1], ids=["time first", "value first"])
def test_lists_of_times_and_values_become_rows(read, step):
    series = [
        {"target": host, "points": [[START + 60 * n, n / 2 if n else None][::step] for n in range(length)]}
        for host, length in (("a", 20), ("idle", 0), ("b", 2))
    ]

    rows = read(json.dumps({"data": {"result": series}})).values.to_pylist()

    assert len(rows) == 22
    assert rows[-1] == {"target": "b", "time": datetime.fromtimestamp(START + 60, UTC), "value": 0.5}
    assert rows[0]["value"] is None


def test_several_lists_of_readings_in_one_record_are_several_series(read):
    readings = [[START + 60 * n, n] for n in range(12)]
    table = read(json.dumps({"prices": readings, "volumes": readings}))
    assert table.values["series"].to_pylist() == ["prices"] * 12 + ["volumes"] * 12


def test_series_that_each_name_their_columns_are_one_table(read):
    series = [{"tags": {"host": host}, "columns": ["n", "load"], "values": [[1, 0.5]] * 6} for host in "ab"]

    table = read(json.dumps({"results": [{"statement_id": 0, "series": series}]}))

    assert table.values.to_pylist()[5:7] == [{"tags.host": host, "n": 1, "load": 0.5} for host in "ab"]


@pytest.mark.parametrize("pairs", [[[START, "sent"]] * 2, [[52.5, 13.4]] * 30], ids=["short", "no times"])
def test_other_lists_of_pairs_stay_in_their_row(read, pairs):
    assert len(read(json.dumps([{"order": n, "trail": pairs} for n in range(3)]))) == 3


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("above", [["", "#datatype,string,long,string"], [""], []])
def test_blocks_with_their_own_headers_are_one_table(read, above, ending):
    lines = ["host,load,zone", "a,1,x", "a,2,x", *above, "host,zone,load,disk", "b,y,3,/var", "b,y,4,/var", ""]

    table = read(ending.join(lines))

    assert table.values.select(["load", "disk"]).to_pydict() == {
        "load": [1, 2, 3, 4],
        "disk": [None] * 2 + ["/var"] * 2,
    }
    assert table.rows.tolist() == [1, 2, 3, 4]


def test_a_row_that_begins_as_the_header_does_starts_no_block(read):
    assert len(read("name,kind,note\nann,a,b\nname,c,d\nbob,e,f\n")) == 3


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["240 ms", "4.20 s", "250 ms", "1.5 mins", "500 µs"], [240, 4200, 250, 90_000, 0.5]),
        (["979 MiB", "1.50 GiB", "512 KiB", "900 MiB"], [979, 1536, 0.5, 900]),
        (["2 kB/s", "3 kB/s", "1.25 MB/s"], [2, 3, 1250]),
        (["900", "1.20 K", "1.5 Mil"], [900, 1200, 1_500_000]),
        (["900 req/s", "1.25K req/s"], [900, 1250]),
        (["290 K", "301.5 K"], [290, 301.5]),
        (["2 kg"] * 9 + ["500 g", "5 s"], [2] * 9 + [0.5, None]),
    ],
)
def test_scaled_units_are_one_measure(read_column, cells, values):
    assert read_column(cells)[:2] == (ColumnType.NUMBER, values)


def test_a_later_file_is_read_in_the_unit_of_the_first(read):
    first = read("n,took\n1,240 ms\n2,250 ms\n3,1.5 s\n")
    assert read("n,took\n4,2.5 s\n", known=first.columns).values["took"].to_pylist() == [2500]


FAILED = "Failed password for ann from 192.0.2.7 port 22 ssh2"
WINDOWS = (
    "An account failed to log on.\n\nSubject:\n\tAccount Name:\t\tGATE$\n\nAccount For Which Logon Failed:\n"
    "\tAccount Name:\t\tann\n\nNetwork Information:\n\tSource Network Address:\t192.0.2.7"
)


@pytest.mark.parametrize(
    "content",
    [
        as_csv(("n", "what"), (1, FAILED)),
        as_csv(("n", "event"), *[(1, 4625, WINDOWS)] * 3),
        json.dumps([{"MESSAGE": FAILED}]),
        as_csv(("n", "raw"), (1, json.dumps({"log": FAILED}))),
    ],
    ids=["csv", "event viewer", "json", "json in csv"],
)
def test_actors_are_drawn_from_a_message_in_any_container(read, content):
    row = read(content).values.to_pylist()[0]
    assert (row["address"], row["user"]) == ("192.0.2.7", "ann")


def test_a_later_file_gets_its_drawn_columns_although_no_message_names_anybody(read):
    first = read(as_csv(("n", "what"), (1, FAILED)))
    assert read(as_csv(("n", "what"), (2, "The disk is nearly full")), known=first.columns).names == first.names


def test_an_address_that_has_a_column_is_not_drawn_again(read):
    assert read(as_csv(("src", "what"), ("192.0.2.7", FAILED))).names == ["src", "what"]


def test_a_forwarded_client_is_the_entity_and_its_proxy_is_not(read):
    rows = [(f"10.0.0.{n % 3}", f"192.0.2.{n % 7}:80, 10.0.1.1") for n in range(30)]

    table = read(as_csv(("remote_addr", "http_x_forwarded_for"), *rows, ("198.51.100.9", "-")))

    assert table.values["forwarded_client"].to_pylist()[-2:] == ["192.0.2.1", "198.51.100.9"]
    assert suggest_roles(table.values).roles.ranked_columns == ("forwarded_client",)


def test_an_event_s_code_is_a_category_and_uptime_is_ignored(read):
    rows = [(4624 + n % 8, 10**9 + n**2) for n in range(200)]
    roles = suggest_roles(read(as_csv(("Event ID", "__MONOTONIC_TIMESTAMP"), *rows)).values).roles
    assert (roles.role_of("Event ID"), roles.role_of("__MONOTONIC_TIMESTAMP")) == (Role.CATEGORY, Role.IGNORED)


def test_a_category_s_spellings_are_one_value(read):
    table = read("n,city\n1,NEW YORK\n2,New York\n3,New\u00a0York\n4,New York\n5,\n6,Bonn\n")
    cities = table.frame(Roles(categories=("city",)))["city"]
    assert cities.value_counts().to_dict() == {"New York": 4, "Bonn": 1}
