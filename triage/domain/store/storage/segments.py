"""The Parquet files that hold a dataset's rows, each with a record that says what is in it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from detection.tables.cells import positions
from detection.tables.roles import Roles
from detection.tables.table import take_rows
from triage.domain.store.storage.files import open_stored, store_written
from triage.domain.store.storage.filters import Filter, bounds_of
from triage.models import Segment

# The leading space keeps these apart from a file's own columns, whose names are trimmed.
KEY = " key"
ORIGIN = " origin"
"""Where this version of the row was sent: the upload's id times KEYS_AN_UPLOAD, plus its row number there."""
UNSENT = " unsent"
"""The columns that this line left out, as a JSON list. Blank if it left out none."""
OWN_COLUMNS = (KEY, ORIGIN, UNSENT)

KEYS_AN_UPLOAD = 100_000_000
"""A row's key is the origin of its first version, and lasts through updates and the removal of that upload."""

SEGMENT_ROWS, SEGMENT_CELLS = 250_000, 10_000_000
"""An update rewrites its row's segment. Larger ones make that slower, and leave a read fewer files to open."""
GROUP_ROWS = 8192
"""Fetching a row reads its whole group. Smaller groups make that quicker, and writing and scanning slower."""

Read = Callable[[Segment, Sequence[str], Filter | None], pa.Table]

_PARQUET = ds.ParquetFileFormat(default_fragment_scan_options=ds.ParquetFragmentScanOptions(pre_buffer=False))


class OpenSegment:
    """It stays readable even if the segment is replaced meanwhile."""

    def __init__(self, segment: Segment) -> None:
        self.record = segment
        self._fragment = _PARQUET.make_fragment(open_stored(segment.path))
        self._schema = self._fragment.physical_schema

    def read(self, columns: Sequence[str] | None = None, where: Filter | None = None) -> pa.Table:
        """Of the columns asked for, those that have a value in this segment. None asks for all."""
        held = self._schema.names
        names = [name for name in dict.fromkeys([KEY, *(held if columns is None else columns)]) if name in held]
        if where is None or (where.column not in held and where.passes_blank):
            return self._fragment.to_table(columns=names, use_threads=self.record.rows > GROUP_ROWS)
        if where.column not in held:
            return self._schema.empty_table().select(names)
        # Arrow would decode the wanted columns of every group before it filters, so the rows are found first.
        likely = self._fragment.subset(where.expression) if where.column == KEY else self._fragment
        found = positions(likely.to_table(columns={"found": where.expression}, use_threads=False)[0])
        if not len(found):
            return self._schema.empty_table().select(names)
        size = self._fragment.row_groups[0].num_rows
        groups, places = np.unique(found // size, return_inverse=True)
        ids = np.array([group.id for group in likely.row_groups])[groups].tolist()
        near = self._fragment.subset(row_group_ids=ids).to_table(columns=names, use_threads=len(groups) > 1)
        return near if len(near) == len(found) else take_rows(near, places * size + found % size)


def read_file(segment: Segment, columns: Sequence[str] | None, where: Filter | None) -> pa.Table:
    return OpenSegment(segment).read(columns, where)


def may_hold(segment: Segment, where: Filter | None) -> bool:
    return where is None or where.column not in segment.bounds or where.may_match(*segment.bounds[where.column])


def newest_first(segments: Iterable[Segment], time: str | None) -> list[Segment]:
    def newest(segment: Segment) -> tuple[float, int]:
        return segment.bounds.get(time, [-np.inf])[-1], segment.bounds[KEY][1]

    return sorted(segments, key=newest, reverse=True)


def read_newest(
    segments: Iterable[Segment], count: int, time: str | None, columns: Sequence[str], where: Filter | None, read: Read
) -> pa.Table:
    """The last so many rows, by time or else by arrival, from no more segments than can hold them."""
    order = time or KEY
    rows, reached = joined([]), np.inf
    for segment in newest_first((segment for segment in segments if may_hold(segment, where)), time):
        low, high = segment.bounds.get(order, (-np.inf, -np.inf))
        if len(rows) >= count and high <= reached:
            break
        reached = min(reached, low) if len(rows) < count else reached
        # Older rows go in front, which mostly leaves them in order of key and spares a sort.
        rows = joined([read(segment, [*columns, order], where), rows])
    if len(rows) <= count:
        return rows
    by = [name for name in (time, KEY) if name in rows.column_names]
    if all(_never_falls(rows[name]) for name in by):
        return rows[len(rows) - count :]
    newest = pc.sort_indices(rows, [(name, "descending") for name in by])
    return take_rows(rows, np.sort(newest[:count].to_numpy().astype(np.int64)))


def _never_falls(cells: pa.ChunkedArray) -> bool:
    return bool(pc.all(pc.less_equal(cells[:-1], cells[1:]), skip_nulls=False).as_py())


def joined(tables: Iterable[pa.Table]) -> pa.Table:
    """One table, with blanks where some of them lack a column."""
    filled = [table for table in tables if len(table)]
    if not filled:
        return pa.table({KEY: pa.array([], pa.int64()), ORIGIN: pa.array([], pa.int64())})
    return pa.concat_tables(filled, promote_options="permissive")


def with_columns(rows: pa.Table, columns: Mapping[str, pa.Array | pa.ChunkedArray | np.ndarray]) -> pa.Table:
    """With these columns added, or in place of those of the same name."""
    return pa.table({**dict(zip(rows.column_names, rows.columns, strict=True)), **columns})


def without_blank_columns(rows: pa.Table) -> pa.Table:
    """The type of a column that is blank throughout may yet change."""
    return rows.select(
        [name for name in rows.column_names if name in (KEY, ORIGIN) or rows[name].null_count < len(rows)]
    )


def in_key_order(rows: pa.Table) -> pa.Table:
    keys = rows[KEY].to_numpy()
    return rows if (keys[1:] >= keys[:-1]).all() else rows.take(np.argsort(keys, kind="stable"))


def most_rows(columns: int) -> int:
    return max(min(SEGMENT_ROWS, SEGMENT_CELLS // max(columns, 1)), 1)


def write_segments(dataset_id: int, log: str, rows: pa.Table, roles: Roles) -> Iterable[Segment]:
    """Store the rows as files of about equal size, and give their unsaved records."""
    count = -(-len(rows) // most_rows(rows.num_columns))
    if count > 1 and roles.time in rows.column_names:
        # So that a span of time lies in few segments, however the file was sorted.
        order = pc.sort_indices(rows[roles.time]).to_numpy()
        rows = rows if (order[1:] > order[:-1]).all() else rows.take(order)
    for number in range(count):
        part = without_blank_columns(rows[len(rows) * number // count : len(rows) * (number + 1) // count])
        path = _store_file(dataset_id, part)
        yield Segment(dataset_id=dataset_id, log=log, path=path, rows=len(part), bounds=_bounds_for(part, roles.row_id))


def _store_file(dataset_id: int, rows: pa.Table) -> str:
    write = partial(
        pq.write_table,
        rows.replace_schema_metadata(),
        row_group_size=GROUP_ROWS,
        # Fractions shrink too little to pay for the time.
        compression={field.name: "lz4" for field in rows.schema if not pa.types.is_floating(field.type)},
        use_dictionary=[UNSENT],
        write_statistics=[KEY],
        column_encoding=dict.fromkeys([KEY, ORIGIN], "DELTA_BINARY_PACKED"),
    )
    return store_written(f"datasets/{dataset_id}/rows/{uuid4().hex}.parquet", write)


def _bounds_for(rows: pa.Table, row_id: str | None) -> dict[str, list[int | float | str]]:
    times = [field.name for field in rows.schema if pa.types.is_timestamp(field.type)]
    found = {name: bounds_of(rows[name]) for name in (KEY, ORIGIN, *times, row_id) if name in rows.column_names}
    # PostgreSQL cannot store NUL.
    return {str(name): bounds for name, bounds in found.items() if "\0" not in "".join(map(str, bounds))}
