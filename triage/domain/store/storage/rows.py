"""Reading a dataset's stored rows. Each read gives the current version of a row, once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Sum
from numpy.typing import ArrayLike

from detection.arrays import Keys, among, is_one_run, last_of_each
from detection.tables.table import ARROW_TYPES, ColumnType
from triage.domain.store.storage import segments
from triage.domain.store.storage.filters import Filter, between, filled, one_of
from triage.domain.store.storage.kept_columns import forget_replaced, read_kept
from triage.domain.store.storage.lookups import RowLookups
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, OpenSegment, Read, joined, may_hold
from triage.models import Dataset, Segment

Cell = str | int | float | bool | None
Log = Segment.Log
T = TypeVar("T")


@dataclass(frozen=True)
class StoredRows:
    keys: Keys
    """Ascending. Keys rise with arrival, and not with time."""
    values: pa.Table


@dataclass(frozen=True)
class Row:
    upload_id: int
    row: int
    cells: dict[str, Cell]
    """Ready for JSON. Times are ISO 8601 in the dataset's zone."""


def read_rows(dataset: Dataset, columns: Sequence[str], where: Filter | None = None) -> StoredRows:
    return as_stored_rows(select(dataset, dataset.added.own_columns(columns), where), columns, dataset)


def read_keys(dataset: Dataset, keys: ArrayLike, columns: Sequence[str]) -> StoredRows:
    """Those of these rows that exist."""
    return read_rows(dataset, columns, with_keys(keys))


def recall_entity(dataset: Dataset, column: str, values: Sequence[Cell], columns: Sequence[str]) -> StoredRows:
    """The rows that have one of these values in the column, which may be given as text.

    The columns stay in memory for the next page or reason, so ask for few.
    """
    if column in dataset.added.usable:
        wanted = pa.array(values).cast(pa.string())
        parts = scan_rows(dataset, [column])
        keys = [part.keys[pc.is_in(part.values[column].cast(pa.string()), wanted).to_numpy()] for part in parts]
        return read_keys(dataset, np.concatenate([np.empty(0, np.int64), *keys]), columns)
    names = dataset.added.own_columns(columns)
    where = one_of(column, pa.array(values).cast(_type_of(dataset, column), safe=False))
    rows = at_one_moment(dataset, lambda stored: joined(read_kept(segment, names, where) for segment in stored))
    return as_stored_rows(rows, columns, dataset)


def read_span(dataset: Dataset, since: datetime | None, until: datetime | None, columns: Sequence[str]) -> StoredRows:
    """The rows whose time is from `since` up to but not including `until`. None leaves that end open."""
    return read_rows(dataset, columns, between(str(dataset.roles.time), since, until))


def read_newest(
    dataset: Dataset, count: int, columns: Sequence[str], where: Filter | None = None, read: Read = segments.read_file
) -> StoredRows:
    """The last so many rows: by their time where the dataset has one, and else by arrival."""
    names, time = dataset.added.own_columns(columns), dataset.roles.time
    rows = at_one_moment(dataset, lambda stored: segments.read_newest(stored, count, time, names, where, read))
    return as_stored_rows(rows, columns, dataset)


recall_newest = partial(read_newest, read=read_kept)
"""For reads that are repeated: the columns stay in memory."""


def scan_rows(dataset: Dataset, columns: Sequence[str]) -> Iterator[StoredRows]:
    """Every row, in parts that fit in memory, the newest part first."""
    names, time = dataset.added.own_columns(columns), dataset.roles.time
    for part in at_one_moment(dataset, lambda stored: [*map(OpenSegment, segments.newest_first(stored, time))]):
        yield as_stored_rows(part.read(names), columns, dataset)


def fetch_rows(dataset: Dataset, keys: ArrayLike) -> dict[int, Row]:
    """Like read_keys, with every column, for showing a few rows."""
    names = list(dataset.column_types)
    return rows_to_show(read_keys(dataset, keys, [ORIGIN, *names]), dataset)


def looked_up_now(dataset: Dataset, key: int, column: str) -> dict[str, Cell]:
    """What lookups say today about the value that a row has in this column."""
    added, own = dataset.added, dataset.added.own_columns([column])
    names = [name for name, each in added.usable.items() if each.formula.lookups and {*each.own_columns} <= {*own}]
    if not names:
        return {}
    newest = pa.array([np.iinfo(np.int64).max])
    row = read_keys(dataset, [key], [ORIGIN, *own]).values.append_column(KEY, newest)
    [shown] = rows_to_show(as_stored_rows(row, [ORIGIN, *names], dataset), dataset).values()
    return shown.cells


def rows_to_show(stored: StoredRows, dataset: Dataset) -> dict[int, Row]:
    zone, rows = dataset.zone, {}

    def plain(value: Any) -> Cell:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat()
        return storable(value) if isinstance(value, str) else value

    for key, record in zip(stored.keys.tolist(), stored.values.to_pylist(), strict=True):
        upload_id, row = divmod(record.pop(ORIGIN), KEYS_AN_UPLOAD)
        rows[key] = Row(upload_id, row, {name: plain(value) for name, value in record.items()})
    return rows


def count_rows(dataset: Dataset) -> int:
    return Segment.objects.filter(dataset=dataset, log=Log.CURRENT).aggregate(rows=Sum("rows", default=0))["rows"]


def keys_sent_in(dataset: Dataset, upload_id: int) -> Keys:
    """The rows that an upload held, whether they were new, updated or already there. Ascending."""
    keys = select(dataset, [], from_upload(upload_id), Log)[KEY].to_numpy()
    return keys[last_of_each(keys)]


def is_filled_beyond(dataset: Dataset, column: str, keys: Keys) -> bool:
    """Whether any version of any other row has a value in the column. The first segment with one decides it."""

    def read(stored: list[Segment]) -> bool:
        holders = (segments.read_file(segment, [], filled(column))[KEY].to_numpy() for segment in stored)
        return any(not among(found, keys).all() for found in holders)

    return at_one_moment(dataset, read, [Log.CURRENT, Log.REPLACED])


def from_upload(upload_id: int) -> Filter:
    return between(ORIGIN, upload_id * KEYS_AN_UPLOAD, (upload_id + 1) * KEYS_AN_UPLOAD)


def storable(text: str) -> str:
    """PostgreSQL cannot store NUL."""
    return text.replace("\0", "\ufffd")


def select(
    dataset: Dataset, columns: Sequence[str] | None, where: Filter | None, logs: Iterable[Log] = (Log.CURRENT,)
) -> pa.Table:
    """Rows as the segments hold them: in no order, with KEY, and without the columns that are blank throughout."""

    def read(stored: list[Segment]) -> pa.Table:
        return joined(segments.read_file(segment, columns, where) for segment in stored if may_hold(segment, where))

    return at_one_moment(dataset, read, logs)


def at_one_moment(dataset: Dataset, read: Callable[[list[Segment]], T], logs: Iterable[Log] = (Log.CURRENT,)) -> T:
    """Read the segments that there are. If a job replaces one meanwhile, start again."""
    logs = list(logs)
    stored = Segment.objects.filter(dataset=dataset, log__in=logs).defer("periods").order_by("pk")
    while True:
        listed = list(stored.all())
        if logs == [Log.CURRENT]:
            forget_replaced(dataset.pk, listed)
        try:
            return read(listed)
        except FileNotFoundError:
            if listed == list(stored.all()):
                raise


def with_keys(keys: ArrayLike) -> Filter:
    keys = np.asarray(keys, np.int64)
    # An upload's keys are mostly one run, which is far quicker to test for than a set of millions.
    return between(KEY, int(keys[0]), int(keys[-1]) + 1) if is_one_run(keys) else one_of(KEY, pa.array(keys))


def as_stored_rows(rows: pa.Table, columns: Sequence[str], dataset: Dataset) -> StoredRows:
    """The one place where column names become a table. A column that the rows lack is blank."""
    rows = segments.in_key_order(rows)
    cells, added = dict(zip(rows.column_names, rows.columns, strict=True)), dataset.added.usable
    look_up = RowLookups(dataset, rows[KEY])

    def column(name: str) -> pa.Array | pa.ChunkedArray:
        if name in added and name not in cells:
            inputs = pa.table({each: column(each) for each in added[name].formula.columns})
            cells[name] = added[name].cells(inputs, look_up)
        return cells[name] if name in cells else pa.nulls(len(rows), _type_of(dataset, name))

    values = {name: column(name) for name in columns}
    return StoredRows(rows[KEY].to_numpy(), pa.table(values) if values else rows.select([]))


def _type_of(dataset: Dataset, name: str) -> pa.DataType:
    return ARROW_TYPES[dataset.column_types.get(name, ColumnType.TEXT)]
