"""Reading a dataset's stored rows. A row's key lasts through updates, and keys rise with arrival."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from detection.arrays import Keys, last_of_each
from detection.tables.cells import positions
from detection.tables.table import ARROW_TYPES, ColumnType, as_text, take_rows
from triage.domain.storage.row_files import FRESH, KEY, ROW, RowFile
from triage.models import Dataset, Upload

KEYS_AN_UPLOAD = 100_000_000
"""A key is the id of the upload that first brought the row, times this, plus its row number there."""

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class StoredRows:
    keys: Keys
    """Ascending."""
    values: pa.Table


@dataclass(frozen=True)
class Row:
    upload_id: int
    row: int
    cells: dict[str, Cell]
    """Ready for JSON. Times are ISO 8601 in the dataset's zone."""


def read_upload(upload: Upload, columns: Sequence[str], part: slice = slice(None)) -> StoredRows:
    """The rows that this upload added or updated, or a part of them. A column that it lacks is blank."""
    file = RowFile(upload.path)
    if len(range(upload.stored_rows)[part]) == upload.stored_rows:
        return _stored(_fresh(file.read([KEY, FRESH, *columns])), columns, upload.dataset)
    return _stored(file.take(positions(file.read([FRESH])[0])[part], [KEY, *columns]), columns, upload.dataset)


def read_rows(dataset: Dataset, columns: Sequence[str], newest: int | None = None) -> StoredRows:
    """The latest version of every row, or of about the newest so many."""
    parts: list[StoredRows] = []
    for upload in _holders(dataset):
        wanted = None if newest is None else newest - sum(len(part.keys) for part in parts)
        if wanted == 0:
            break
        parts.append(read_upload(upload, columns, slice(-wanted if wanted else None, None)))
    return _latest(parts, columns, dataset)


def read_keys(dataset: Dataset, keys: ArrayLike, columns: Sequence[str]) -> StoredRows:
    """The latest version of those of these rows that exist."""
    return _latest([_stored(table, columns, dataset) for _, table in _find(dataset, keys, columns)], columns, dataset)


def fetch_rows(dataset: Dataset, keys: ArrayLike) -> dict[int, Row]:
    """Like read_keys, with every column, for showing a few rows."""
    names, zone, rows = [column["name"] for column in dataset.columns], dataset.zone, {}

    def plain(value: Any) -> Cell:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat()
        return storable(value) if isinstance(value, str) else value

    for upload, table in _find(dataset, keys, [ROW, *names]):
        for record in table.to_pylist():
            rows[record[KEY]] = Row(upload.pk, record[ROW], {name: plain(record.get(name)) for name in names})
    return rows


def read_entity(dataset: Dataset, column: str, values: Sequence[Cell], columns: Sequence[str]) -> StoredRows:
    """The rows that have one of these values in the column. Values may be given as text."""
    stored = read_rows(dataset, list(dict.fromkeys([column, *columns])))
    wanted = pa.array(values).cast(stored.values[column].type)
    return _picked(stored, positions(pc.is_in(stored.values[column], wanted)), columns)


def read_span(dataset: Dataset, since: datetime | None, until: datetime | None, columns: Sequence[str]) -> StoredRows:
    """The rows whose time is from `since` up to but not including `until`. None leaves that end open."""
    time = str(dataset.roles.time)
    stored = read_rows(dataset, list(dict.fromkeys([time, *columns])))
    within = pc.field(time).is_valid()
    within &= pc.field(time) >= since if since else True
    within &= pc.field(time) < until if until else True
    return _picked(stored, stored.values.append_column(KEY, [np.arange(len(stored.keys))]).filter(within)[KEY], columns)


def read_newest(dataset: Dataset, count: int, columns: Sequence[str]) -> StoredRows:
    """The last so many rows: by their time where the dataset has one, and else by arrival."""
    return read_rows(dataset, columns, count)


def scan_rows(dataset: Dataset, columns: Sequence[str]) -> Iterator[StoredRows]:
    """Every row once, in parts that fit in memory, the newest part first."""
    yield read_rows(dataset, columns)


def count_rows(dataset: Dataset) -> int:
    return sum(dataset.uploads.live().values_list("new_rows", flat=True))


def count_by_value(dataset: Dataset, column: str, containing: str = "") -> pa.Table:
    """Each `value` of the column that contains this text in any case, its number of `rows` and their `amount`."""
    amount, parts = dataset.roles.amount, []
    for part in scan_rows(dataset, list(dict.fromkeys([column, amount or column]))):
        amounts = part.values[amount].cast(pa.float64(), safe=False) if amount else pa.nulls(len(part.keys), "float64")
        cells = pa.table({"value": as_text(part.values[column]), "amount": amounts})
        found = cells.filter(pc.match_substring(cells["value"], containing, ignore_case=True))
        parts.append(found.group_by("value").aggregate([("value", "count"), ("amount", "sum")]))
    totals = pa.concat_tables(parts).group_by("value").aggregate([("value_count", "sum"), ("amount_sum", "sum")])
    return totals.select(["value", "value_count_sum", "amount_sum_sum"]).rename_columns(["value", "rows", "amount"])


def _picked(stored: StoredRows, places: ArrayLike, columns: Sequence[str]) -> StoredRows:
    places = np.asarray(places, np.int64)
    return StoredRows(stored.keys[places], take_rows(stored.values, places).select(list(columns)))


def storable(text: str) -> str:
    """PostgreSQL cannot store NUL."""
    return text.replace("\0", "\ufffd")


def _holders(dataset: Dataset) -> Iterable[Upload]:
    """Newest first, so that the first version found of a row is its latest."""
    return (
        dataset.uploads.live().filter(stored_rows__gt=0).reverse().only("dataset", "path", "stored_rows", "lowest_key")
    )


def _find(dataset: Dataset, keys: ArrayLike, columns: Sequence[str]) -> Iterable[tuple[Upload, pa.Table]]:
    wanted = np.unique(np.asarray(keys, np.int64))
    for upload in _holders(dataset):
        possible = wanted[(wanted >= upload.lowest_key) & (wanted // KEYS_AN_UPLOAD <= upload.pk)]
        if len(possible):
            table = _fresh(RowFile(upload.path).find(possible, [KEY, FRESH, *columns]))
            wanted = np.setdiff1d(wanted, table[KEY].to_numpy(), assume_unique=True)
            yield upload, table


def _fresh(table: pa.Table) -> pa.Table:
    return table if pc.all(table[FRESH]).as_py() else table.filter(table[FRESH])


def _stored(table: pa.Table, columns: Sequence[str], dataset: Dataset) -> StoredRows:
    present = set(table.column_names)
    blanks = _blank(dataset, [name for name in columns if name not in present], len(table))
    values = {name: table[name] if name in present else blanks[name] for name in columns}
    return StoredRows(table[KEY].to_numpy(), pa.table(values) if values else table.select([]))


def _blank(dataset: Dataset, columns: Sequence[str], length: int) -> pa.Table:
    types = {column["name"]: column["type"] for column in dataset.columns} if columns else {}
    return pa.table({name: pa.nulls(length, ARROW_TYPES[ColumnType(types.get(name, "text"))]) for name in columns})


def _latest(newest_first: list[StoredRows], columns: Sequence[str], dataset: Dataset) -> StoredRows:
    if not newest_first:
        return StoredRows(np.empty(0, np.int64), _blank(dataset, columns, 0))
    parts = newest_first[::-1]
    # A column of whole numbers in one upload may have fractions in the next.
    values = pa.concat_tables([part.values for part in parts], promote_options="permissive")
    keys = np.concatenate([part.keys for part in parts])
    latest = last_of_each(keys)
    return StoredRows(keys[latest], values if isinstance(latest, slice) or not columns else take_rows(values, latest))
