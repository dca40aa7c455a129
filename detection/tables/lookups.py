"""Tables with one row for each key, such as customers or rates, whose columns are added to the rows that name a key."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.cells import quoted
from detection.tables.names import find_column, tidy_names
from detection.tables.options import ReadOptions
from detection.tables.table import ColumnType, Table, as_text
from detection.wording import counted

T = TypeVar("T")
Kept = Literal["first", "last"]
"""Which row counts, of several that have one key and differ."""


def read_with_lookups(
    read: Callable[[T, ReadOptions], Table],
    rows: T,
    lookups: Mapping[Any, T],
    options: ReadOptions,
    kept: Kept | None = None,
) -> Table:
    """Each lookup is named by a column that both have. It may be one that an earlier lookup added."""
    options = replace(options, needs_typed_columns=not lookups)
    table = read(rows, options)
    # Its layout is its own. How numbers and dates are written is likely to be the same.
    shared = ReadOptions(decimal=options.decimal, date_order=options.date_order, timezone=options.timezone)
    for wanted, source in lookups.items():
        column = find_column(str(wanted), table.names)
        # Beside numbers too, keys are text: some that no row has may hold letters.
        key_type = ColumnType.TEXT if table.types[column] is ColumnType.NUMBER else table.types[column]
        try:
            lookup = read(source, replace(shared, types=options.types | {column: key_type}, needs_typed_columns=False))
            table = _joined(table, column, lookup, kept)
        except InputError as error:
            raise InputError(f'The lookup of "{column}": {error.markup}') from None
    for name in options.types:
        find_column(name, table.names)
    return table


def one_row_a_key(values: pa.Table, key: str, kept: Kept | None = None) -> pa.Array | None:
    """The positions of the rows that count, or None if all do. Rows without a key, and exact copies, do not."""
    keys = values[key]
    if len(pc.unique(keys)) == len(keys) and not keys.null_count:
        return None
    if kept is None:
        distinct = values.group_by(values.column_names).aggregate([])
        counts = pc.value_counts(as_text(distinct[key]).drop_null())
        if repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1)):
            raise InputError(
                f"{counted(len(repeated), 'key')}, such as {quoted(repeated[0].as_py(), key)}, came in several rows "
                'that differ. Keep one row for each, or set the reading option "repeated_keys" to first or last.'
            )
    positions = pa.table({"key": keys, "position": np.arange(len(keys))}).drop_null().group_by("key")
    return positions.aggregate([("position", "max" if kept == "last" else "min")])[1].combine_chunks().sort()


def _positions(cells: pa.ChunkedArray, lookup: pa.Table, key: str, kept: Kept | None) -> pa.Array:
    """Of each cell's row in the lookup. Only keys that the cells name are hashed, so a large lookup costs one scan."""
    named = pc.dictionary_encode(cells).combine_chunks()
    places = pc.index_in(as_text(lookup[key]), named.dictionary).fill_null(-1).to_numpy()
    used = np.flatnonzero(places >= 0)
    if np.bincount(places[used], minlength=1).max() > 1:
        used = used[one_row_a_key(lookup.take(used), key, kept)]
    positions = np.full(len(named.dictionary), -1)
    positions[places[used]] = used
    return pa.array(positions, mask=positions < 0).take(named.indices)


def _joined(table: Table, column: str, lookup: Table, kept: Kept | None) -> Table:
    key = find_column(column, lookup.names)
    found = _positions(as_text(table.values[column]), lookup.values, key, kept)
    matched = len(found) - found.null_count
    if not matched:
        raise InputError("None of its keys is in the rows. Write them alike in both, to the letter.")
    added = [each for each in lookup.columns if each.name != key]
    wanted = [f"{column} {each.name}" if each.name in table.names else each.name for each in added]
    names = tidy_names([*table.names, *wanted])[len(table.names) :]
    values, written = table.values, table.written
    for each, name in zip(added, names, strict=True):
        values = values.append_column(name, lookup.values[each.name].take(found))
        written = written.append_column(name, lookup.written[each.name].take(found))
    notices = (*lookup.notices, f"It has the keys of {matched:,} of the {counted(len(table), 'row')}.")
    return replace(
        table,
        columns=(*table.columns, *(replace(each, name=name) for each, name in zip(added, names, strict=True))),
        values=values,
        written=written,
        notices=(*table.notices, *(f'The lookup of "{column}": {notice}' for notice in notices)),
        looked_up=(*table.looked_up, *names),
    )
