import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.errors import InputError
from detection.tables.table import Column, ColumnType

TEXT = st.text('ab é"\\\n{}[],:😀', max_size=6).map("<{}>".format)
RECORDS = st.lists(
    st.fixed_dictionaries({"size": st.integers(0, 10**6), "who": st.fixed_dictionaries({"name": TEXT})}),
    min_size=1,
    max_size=5,
)
FORMS = [
    json.dumps,
    lambda records: json.dumps(records, indent=2, ensure_ascii=False),
    lambda records: json.dumps({"count": 9, "links": [], "result": {"items": records}}, indent=1),
    lambda records: "\n".join(json.dumps({"Records": [record]}) for record in records),
    lambda records: "\r\n".join(map(json.dumps, records)),
    lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
]


@settings(max_examples=40)
@given(RECORDS, st.sampled_from(FORMS))
def test_records_read_back_equal_from_any_form(read, records, form):
    expected = [{"size": record["size"], "who.name": record["who"]["name"]} for record in records]
    assert read(form(records)).values.to_pylist() == expected


ROWS = [{"who": f"w{row % 3}", "size": row * 7 % 11} for row in range(12)]
CELLS = [list(row.values()) for row in ROWS]


@pytest.mark.parametrize(
    "documents",
    [
        [[["who", "size"], *CELLS]],
        [{"columns": ["who", "size"], "data": CELLS}],
        [{"tables": [{"name": "result", "columns": [{"name": "who"}, {"name": "size"}], "rows": CELLS}]}],
        [{"results": [{"query": "all", "events": ROWS}]}],
        [{f"id{place}": row for place, row in enumerate(ROWS)}],
        [{name: [row[name] for row in ROWS] for name in ("who", "size")}],
        [{name: {place: row[name] for place, row in enumerate(ROWS)} for name in ("who", "size")}],
        [{"next": "b", "items": ROWS[:6]}, {"next": "c", "items": ROWS[6:11]}, {"items": ROWS[11:]}, {"items": []}],
    ],
    ids=range(8),
)
def test_an_export_s_table_is_found_in_whatever_form_it_has(read, documents):
    assert read("\n".join(map(json.dumps, documents))).values.select(["who", "size"]).to_pylist() == ROWS


def test_a_page_without_its_records_is_refused(read):
    pages = [{"items": ROWS}, {"items": ROWS}, {"error": "too many requests"}]
    with pytest.raises(InputError, match='Part 3 of the JSON has no records under "items"'):
        read("\n".join(map(json.dumps, pages)))


def test_a_record_with_a_list_is_no_envelope(read):
    order = json.dumps({"order": "a", "items": [{"sku": 1}, {"sku": 2}]})
    assert read(f"{order}\n{order}").names == ["order", "items"]
    longer = json.dumps({"order": "b", "items": [{"sku": 1}] * 5}, indent=1)
    assert read(f"{longer}\n{order}").names == ["order", "items"]
    assert read(order, known=(Column("items", ColumnType.TEXT),)).names == ["order", "items"]


def test_the_last_record_is_never_taken_for_totals(read):
    records = [{"who": "a", "note": "done", "count": 1}] * 5 + [{"note": "Total is wrong", "count": 5}]
    assert len(read("\n".join(map(json.dumps, records)))) == 6


def test_half_a_character_is_replaced(read):
    assert read('[{"a\\ud83d": "cut \\ud83d"}]').values.to_pylist() == [{"a\ufffd": "cut \ufffd"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "no records"),
        ('{"Records": []}', "no records"),
        ("[[1, 2], [3, 4]]", "other than objects"),
        ('[{"a": 1},\n{"a": 2', "cut off in line 2"),
        ('[{"a": 1},\n]', "broken in line"),
        ('[{"a": 1},\n{a: 2},\n{"a": 3}, {"a": 4}]', "broken in line 2"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested deeper"),
        ('[{"a":' + "[" * 100_000, "nested deeper"),
        (json.dumps({"k" * 10**6: dict.fromkeys(map(str, range(4000)), 1)}), "longer than the limit"),
    ],
    ids=range(9),
)
def test_each_kind_of_bad_json_has_its_own_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


KEYS = st.sampled_from(["", "a", "b", "columns", "rows", "name", "next"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 9) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


@settings(max_examples=40)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3) | st.lists(VALUES, max_size=3), min_size=1, max_size=3))
def test_any_json_is_either_read_or_refused_with_a_message(read, documents):
    with suppress(InputError):
        table = read("\n".join(map(json.dumps, documents)))
        assert len(table.cells(table.rows)) == len(table) > 0
