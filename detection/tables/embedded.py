"""Columns and rows that a vendor has put inside cells: JSON objects, lists of readings, and who a message is about.

A column that the dataset already has, or that a person gave a type or a role, stays as it is.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.tables import limits
from detection.tables.cells import count, filled_count, matches, sample
from detection.tables.grid import Grid
from detection.tables.json_files import DECODER, flattened
from detection.tables.logs.mentions import (
    FORWARDED_CLIENT,
    forwarded_clients,
    mentions_in,
    names_a_peer,
    names_forwarding,
)
from detection.tables.names import name_key, tidy_names
from detection.tables.options import ReadOptions
from detection.tables.records import tabulate
from detection.tables.table import Format

Columns = dict[str, pa.ChunkedArray]

MOST_FIELDS = 500
"""Objects with more keys among them use those as values, as a basket does with its products."""
FEWEST_READINGS = 10
"""Shorter lists are part of their row, as an order's history is."""
MENTIONING_SHARE = 0.05
"""Of a column's sentences, so many name an address if it holds the messages of a log."""
_TIME = re.compile(r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?|\d{4}-\d\d-\d\d.*")
_SENTENCE = r"\S+\s+\S+\s+\S+\s+\S"


def unpacked(grid: Grid, options: ReadOptions) -> Grid:
    known = [column.name for column in options.known]
    kept = set(map(name_key, (*known, *options.types)))
    for index, name in reversed(list(enumerate(grid.header))):  # Unpacking moves the later columns.
        if name_key(name) in kept or not pa.types.is_string(grid.columns[index].type):
            continue
        some = sample(grid.columns[index])
        if _mostly(some, r'^\s*\{\s*["}]'):
            grid = _with_fields(grid, index, known)
        elif not options.records and _mostly(some, r"^\s*\[\s*[\[\]]"):
            grid = _with_readings(grid, index, fewest=1 if "value" in known else FEWEST_READINGS)
    return _with_actors(grid, known)


def _mostly(some: pa.ChunkedArray, pattern: str) -> bool:
    return 2 * count(matches(some, pattern)) > len(some)


def _replaced(grid: Grid, index: int, columns: Columns, notice: str) -> Grid:
    """With these columns of JSON's values in the place of one."""
    later = {old + len(columns) - 1 for old in grid.numeric if old > index}
    return replace(
        grid,
        header=[*grid.header[:index], *columns, *grid.header[index + 1 :]],
        columns=[*grid.columns[:index], *columns.values(), *grid.columns[index + 1 :]],
        numeric={old for old in grid.numeric if old < index} | set(range(index, index + len(columns))) | later,
        notices=[*grid.notices, notice],
    )


def _decoded(cell: str | None) -> Any:
    with suppress(ValueError, RecursionError):
        return DECODER.decode(cell or "")
    return None


def _with_fields(grid: Grid, index: int, known: list[str]) -> Grid:
    name, cells = grid.header[index], grid.columns[index]
    prefix = f"{name}." if name else ""

    def fields(cell: str | None) -> dict[str, str]:
        """What is no object, such as one that was cut short, is kept whole."""
        record = _decoded(cell)
        return flattened(record, prefix) if isinstance(record, dict) else {f"{prefix}text": cell} if cell else {}

    found = {field for cell in sample(cells).to_pylist() for field in fields(cell)} - {f"{prefix}text"}
    if not 0 < len(found) <= MOST_FIELDS:
        return grid
    table = tabulate(fields(cell) for chunk in cells.chunks for cell in chunk.to_pylist())
    columns = {field: table[field].cast(pa.string()) for field in table.column_names if field}
    for field in known:  # No object of this file need have it.
        if prefix and field.startswith(prefix) and field not in (*columns, *grid.header):
            columns[field] = pa.chunked_array([pa.nulls(len(cells), pa.string())])
    return _replaced(grid, index, columns, f'The JSON in column "{name}" was read as {len(columns):,} columns.')


def _with_readings(grid: Grid, index: int, fewest: int) -> Grid:
    """Prometheus writes each reading as a time and a value, and Graphite as a value and a time."""
    lists = [_decoded(cell or "[]") for cell in grid.columns[index].to_pylist()]
    if not all(isinstance(each, list) for each in lists):
        return grid
    pairs = [pair for each in lists for pair in each]
    if len(pairs) < fewest * sum(map(bool, lists)) or not all(isinstance(p, list) and len(p) == 2 for p in pairs):
        return grid
    side = next((side for side in (0, 1) if all(_TIME.fullmatch(str(pair[side])) for pair in pairs)), None)
    if side is None or not pairs:
        return grid
    limits.check_shape(len(pairs), len(grid.header))
    table = tabulate({"time": pair[side], "value": _as_cell(pair[1 - side])} for pair in pairs)
    lengths = [len(each) for each in lists]
    parents = np.repeat(np.arange(len(lists)), lengths)
    columns = [column if place == index else column.take(parents) for place, column in enumerate(grid.columns)]
    grid = replace(grid, columns=columns, left_out=np.cumsum([0, *lengths])[grid.left_out])
    notice = f'Each time and value in "{grid.header[index]}" was read as a row.'
    return _replaced(grid, index, {name: table[name] for name in table.column_names}, notice)


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _with_actors(grid: Grid, known: list[str]) -> Grid:
    """A table's later files get the columns that its first got. Records may gain a field at any time."""
    named = zip(tidy_names(grid.header), grid.columns, strict=True)
    texts = {name: cells for name, cells in named if cells.type == pa.string()}
    found: Columns = {}
    if forwarding := next(filter(names_forwarding, texts), None):
        clients = forwarded_clients(texts[forwarding])
        if filled_count(clients) or FORWARDED_CLIENT in known:
            found[FORWARDED_CLIENT] = pc.coalesce(clients, *(texts[name] for name in texts if names_a_peer(name)))
    if grid.layout.format is not Format.LOG:  # A log's reader has done so.
        found |= _mentioned(texts, least_share=0 if "address" in known else MENTIONING_SHARE)
    taken, may_gain = set(map(name_key, grid.header)), not known or grid.layout.format.is_sparse
    found = {name: cells for name, cells in found.items() if name_key(name) not in taken}
    found = {name: cells for name, cells in found.items() if name in known or (may_gain and filled_count(cells))}
    notices = [f'Column "{name}" was drawn from the other cells.' for name in found if name not in known]
    header, columns = [*grid.header, *found], [*grid.columns, *found.values()]
    return replace(grid, header=header, columns=columns, notices=[*grid.notices, *notices])


def _mentioned(texts: Columns, least_share: float) -> Columns:
    """From the column whose sentences name the most addresses, unless those have a column of their own."""
    samples = {name: sample(cells).combine_chunks() for name, cells in texts.items()}
    sentences = {name: some for name, some in samples.items() if _mostly(some, _SENTENCE)}
    addresses = {name: mentions_in(some, ["address"])["address"] for name, some in sentences.items()}
    message = max(addresses, key=lambda name: filled_count(addresses[name]), default=None)
    if message is None or filled_count(addresses[message]) < least_share * len(sentences[message]):
        return {}
    named = addresses[message].drop_null()
    if any(2 * count(pc.is_in(named, some)) > len(named) for some in samples.values()):
        return {}
    parts = [mentions_in(chunk, ["address", "user"]) for chunk in texts[message].chunks if len(chunk)]
    return {kind: pa.chunked_array([part[kind] for part in parts]) for kind in parts[0]}
