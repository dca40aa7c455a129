import json
from io import BytesIO

import pandas as pd
import pytest

from triage.domain.desk.deciding.related import confirm_related
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.store.storage.rows import read_rows, recall_entity


def found(ring, user, text):
    matches = ring.api(user, "get", "entities/", {"q": text}).json()["results"]
    return [(each["value"], each["rows"], each["amount"], each["confirmed"]) for each in matches]


def rows(ring, user, **query):
    return [each["row"] for each in ring.api(user, "get", "rows/search/", query).json()["results"]]


def where(column, operator, value=""):
    return json.dumps([{"column": column, "operator": operator, "value": value}])


def test_a_search_gives_the_value_itself_first_and_counts_all_stored_rows(ring, analyst, viewer):
    record_verdict(analyst, ring.alert(1), "confirm")
    assert found(ring, viewer, "MAL") == [("mal", 1, 30, 0), ("mallory", 4, 602.5, 1)]
    assert found(ring, viewer, "Oslo") == found(ring, viewer, "%") == []


def test_an_entity_has_its_totals_peers_links_and_notes(ring, analyst, viewer):
    alert = record_verdict(analyst, ring.alert(3), "confirm", note="Stolen")
    ring.dataset.outcomes.create(key=ring.key(2), incident=True)
    ring.dataset.outcomes.create(key=ring.key(5), incident=False)
    entity = ring.api(viewer, "get", f"entities/{ring.key(1)}/", {"column": "user"}).json()

    assert entity["profile"] == {
        "entity": {"column": "user", "value": "mallory", "key": ring.key(1)},
        "first_seen": "2024-01-01T09:00:00Z",
        "last_seen": "2024-03-01T10:10:00Z",
        "rows": 4,
        "amount": 602.5,
        "confirmed": 1,
        "amount_confirmed": 300.5,
        "amount_by_currency": {"": 602.5},
        "amount_confirmed_by_currency": {"": 300.5},
        "known_incidents": 1,
        "known_normal": 1,
    }
    assert entity["peers"][:2] == [
        {"measure": "rows", "own": 4, "median": 1, "share_below": 1, "peers": 6, "currency": ""},
        {"measure": "total", "own": 602.5, "median": 25, "share_below": 1, "peers": 6, "currency": ""},
    ]
    links = {(each["entity"]["value"], each["rows"], (each["through"] or {}).get("value")) for each in entity["links"]}
    direct = {("dev-1", 2), ("dev-2", 1), ("dev-3", 1), ("north", 2), ("south", 2)}
    assert links == {(*link, None) for link in direct} | {("trudy", 1, "dev-2")}
    assert ([each["id"] for each in entity["alerts"]], entity["notes"][0]["note"]) == ([alert.pk], "Stolen")


@pytest.mark.parametrize(("row", "column"), [(9, "device"), (11, "user"), (1, "city"), (10**30, "user")])
def test_a_blank_a_missing_row_and_a_plain_column_are_no_entity(ring, viewer, row, column):
    assert ring.api(viewer, "get", f"entities/{ring.key(row)}/", {"column": column}).status_code == 404


@pytest.mark.parametrize(
    ("column", "values"), [("device", ["dev-2", "dev-7"]), ("city", ["Oslo"]), ("amount", [2]), ("user", ["nobody"])]
)
def test_rows_recalled_from_memory_are_those_in_the_files(ring, column, values):
    names = ["time", "city", "amount", column]
    expected = [row for row in read_rows(ring.dataset, names).values.to_pylist() if row[column] in values]
    assert recall_entity(ring.dataset, column, [*map(str, values)], names).values.to_pylist() == expected


def test_stored_rows_are_searched_filtered_sorted_and_exported(ring, analyst, viewer):
    record_verdict(analyst, ring.alert(4), "reject")
    assert rows(ring, viewer) == [10, 9, 8, 7, 6, 4, 3, 2, 1, 5]
    assert rows(ring, viewer, text="москва") == [1]
    assert rows(ring, viewer, text="2.00") == [5]
    assert rows(ring, viewer, text="2024-03-01 10:05") == [2]
    assert rows(ring, viewer, text="south", sort="amount", order="ascending") == [5, 8, 10, 3, 4, 9]
    assert rows(ring, viewer, text="south", conditions=where("amount", "is_above", "100")) == [4, 3]

    exported = ring.api(viewer, "get", "rows/export.csv", {"text": "dev-2"}).getvalue()
    table = pd.read_csv(BytesIO(exported), keep_default_na=False)
    assert table[["row", "verdict", "city"]].values.tolist() == [[4, "reject", "'=1+1"], [3, "", "Oslo"]]


@pytest.mark.parametrize("query", [{"sort": "none"}, {"conditions": "{"}, {"conditions": where("none", "is", "x")}])
def test_a_bad_row_search_is_refused(ring, viewer, query):
    assert ring.api(viewer, "get", "rows/search/", query).status_code == 400


def test_a_masked_value_is_found_whole_and_never_spelled_out(ring, client, viewer):
    ring.change(masked_columns=["user", "amount"])
    [(shown, count, amount, _)] = found(ring, viewer, "mallory")
    assert (shown[:4], count, amount) == ("••••", 4, None)
    assert found(ring, viewer, "mallo") == rows(ring, viewer, text="mallo") == []
    assert rows(ring, viewer, conditions=where("user", "is", "trudy")) == [4]
    for query in ({"sort": "user"}, {"conditions": where("user", "starts_with", "m")}):
        assert ring.api(viewer, "get", "rows/search/", query).status_code == 400

    client.force_login(viewer)
    key, alert = ring.key(3), ring.alert(1)
    paths = [f"entities/{key}/", "rows/search/", "rows/export.csv", f"/alerts/{alert.pk}/related/"]
    pages = [ring.page(name, key) for name in ("entity", "entity-links", "entity-peers")]
    pages += [ring.page("rows"), ring.page("alert-related", alert.pk)]
    for answer in [*(ring.api(viewer, "get", path) for path in paths), *map(client.get, pages)]:
        text = answer.getvalue().decode()
        assert answer.status_code == 200
        assert [secret for secret in ("mallory", "trudy", "300.5", "602.5") if secret in text] == []


def test_no_entity_or_row_tells_a_verdict_that_is_being_reviewed_again(ring, client, analyst, lead, viewer):
    ring.change(second_review_share=1)
    first = record_verdict(analyst, ring.alert(1), "confirm", note="Stolen")
    confirm_related(analyst, first, ring.keys(2))
    second = claim_next(lead, ring.dataset)

    def told(user):
        client.force_login(user)
        entity = ring.api(user, "get", f"entities/{first.key}/").json()
        return [
            found(ring, user, "mallory")[0][3],
            entity["profile"]["confirmed"],
            entity["links"][0]["confirmed"],
            len(entity["notes"]),
            ring.api(user, "get", "rows/search/").text.count("confirm"),
            ring.api(user, "get", "rows/export.csv").getvalue().count(b"confirm"),
            client.get(ring.page("entity", first.key)).text.count("Stolen"),
        ]

    assert told(lead) == told(viewer) == [0] * 7
    assert told(analyst) == [2, 2, 2, 1, 2, 2, 1]
    record_verdict(lead, second, "reject")
    assert told(lead) == told(viewer) == told(analyst)
