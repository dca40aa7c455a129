"""Columns and rows that a vendor has put inside cells: JSON objects, lists of readings, and who a message is about.

A column that the dataset already has, or that a person gave a type or a role, stays as it is.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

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
from detection.tables.readings import FEWEST_READINGS, readings_in, with_a_row_each
from detection.tables.records import tabulate
from detection.tables.table import Format

Columns = dict[str, pa.ChunkedArray]

MOST_FIELDS = 500
"""Objects with more keys among them use those as values, as a basket does with its products."""
MENTIONING_SHARE = 0.05
"""Of a column's sentences, so many name an address if it holds the messages of a log."""
_SENTENCE = r"\S+\s+\S+\s+\S+\s+\S"


def unpacked(grid: Grid, options: ReadOptions) -> Grid:
    known = [column.name for column in options.known]
    kept = set(map(name_key, (*known, *options.types)))

    def holding(pattern: str) -> list[int]:
        free = (index for index, name in enumerate(grid.header) if name_key(name) not in kept)
        texts = (index for index in free if pa.types.is_string(grid.columns[index].type))
        return [index for index in texts if _mostly(sample(grid.columns[index]), pattern)]

    for index in reversed(holding(r'^\s*\{\s*["}]')):  # Unpacking moves the later columns.
        grid = _with_fields(grid, index, known)
    fewest, readings = 1 if "value" in known else FEWEST_READINGS, {}
    for index in [] if options.records else holding(r"^\s*\[\s*[\[\]]"):
        if found := readings_in([_decoded(cell or "[]") for cell in grid.columns[index].to_pylist()], fewest):
            readings[index] = found
    return _with_actors(with_a_row_each(grid, readings) if readings else grid, known)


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
