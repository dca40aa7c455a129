"""Where a JSON document keeps its records, and in what form."""

import re
from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

FEWEST_UNLISTED = 10
"""Fewer objects of one shape, or shorter lists of one length, are the parts of a single record."""
PAGE_RECORDS = 50
"""A list this long makes its document a page of an export. An order seldom has so many items."""
_PAGING = re.compile(r"(?i)next|cursor|scroll|has_?more|per_?page|page_?size|offset")


def largest_table(document: Any) -> tuple[str, list[Record]] | None:
    """The records, after the dotted name under which they stand."""
    return max(tables_in(document), key=lambda table: len(table[1]), default=None)


def is_page(document: Record) -> bool:
    """Whether one of several documents is an envelope. A record may hold a list too, such as an order's items."""
    name, records = largest_table(document) or ("", [])
    if not name:
        return False
    has_paging = len(records) > len(document) and any(map(_PAGING.search, document))
    return has_paging or len(records) >= PAGE_RECORDS or list(document) == [name]


def tables_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, list[Record]]]:
    if isinstance(value, list):
        records = (_under_their_columns(value) or value) if _are_all(value, dict) else _under_header(value)
        if records or not value:
            yield ".".join(path), records
        if len(value) == 1 and path:  # As in "results": [{"events": [...]}]
            yield from (table for table in tables_in(value[0], path) if len(table[1]) >= FEWEST_UNLISTED)
    elif isinstance(value, dict):
        if records := _under_columns(value) or _by_key(value) or _by_column(value):
            yield ".".join(path), records
            return
        for key, inner in value.items():
            yield from tables_in(inner, (*path, key))


def _are_all(values: Any, kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _under_header(rows: list[Any]) -> list[Record]:
    """[["a", "b"], [1, 2], ...]"""
    return _named(rows[0], rows[1:]) if isinstance(rows[0], list) else []


def _under_columns(table: Record) -> list[Record]:
    """{"columns": ["a", "b"], "rows": [[1, 2], ...]}, where a column may also be {"name": "a"}."""
    columns = table.get("columns") or table.get("fields")
    rows = table.get("rows") or table.get("data") or table.get("values")
    if not isinstance(columns, list) or not isinstance(rows, list):
        return []
    return _named([column.get("name") if isinstance(column, dict) else column for column in columns], rows)


def _under_their_columns(tables: list[Record]) -> list[Record]:
    """A list of such tables, as InfluxDB gives one for each series. Each row gets its table's name and tags."""
    records: list[Record] = []
    for table in tables:
        if not (rows := _under_columns(table)):
            return []
        about = {key: value for key, value in table.items() if not isinstance(value, list)}
        records += (about | row for row in rows)
    return records


def _named(names: list[Any], rows: list[Any]) -> list[Record]:
    are_names = all(isinstance(name, str) and re.match(r"[^\d-]", name) for name in names)
    are_rows = all(isinstance(row, list) and len(row) == len(names) for row in rows)
    if not (are_names and are_rows) or len(set(names)) < len(names):
        return []
    return [dict(zip(names, row, strict=True)) for row in rows]


def _by_key(table: Record) -> list[Record]:
    """{"x7": {"a": 1}, ...}, or {"a": {"x7": 1, ...}} as pandas writes it. The longer side is the rows."""
    if not table or not _are_all(table.values(), dict):
        return []
    inner_keys = list(dict.fromkeys(key for inner in table.values() for key in inner))
    is_full = 2 * sum(map(len, table.values())) > len(table) * len(inner_keys)
    if not is_full or max(len(table), len(inner_keys)) < FEWEST_UNLISTED:
        return []
    if len(table) >= len(inner_keys):
        return [{"_key": key} | record for key, record in table.items()]
    if not all(map(str.isdigit, inner_keys)):
        return []
    return [{name: cells.get(key) for name, cells in table.items()} for key in inner_keys]


def _by_column(table: Record) -> list[Record]:
    """{"a": [1, ...], "b": [2, ...]}"""
    if not _are_all(table.values(), list) or len(lengths := set(map(len, table.values()))) != 1:
        return []
    if min(lengths) < FEWEST_UNLISTED or any(isinstance(cells[0], dict | list) for cells in table.values()):
        return []
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
