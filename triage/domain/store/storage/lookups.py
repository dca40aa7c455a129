"""A lookup's rows, as a log to which each refresh adds what it changed. A row gets what stood there when it arrived."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables.lookups import one_row_a_key
from detection.tables.table import ARROW_TYPES
from triage.domain.store.storage.files import open_stored, store_written
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD
from triage.models import Dataset, NamedList

KEY, SINCE, IS_GONE = " key", " since", " is gone"
"""The log's own columns. A line holds for the rows that come in the upload SINCE or a later one."""
MOST_ENTRIES = 100_000


def store_lines(named: NamedList, lines: pa.Table) -> str:
    def write(file: object) -> None:
        with pa.ipc.new_file(file, lines.schema) as writer:
            writer.write_table(lines)

    return store_written(f"datasets/{named.dataset_id}/lookups/{uuid4().hex}.arrow", write)


def read_lines(paths: Sequence[str]) -> pa.Table:
    """Oldest first. The files are mapped into memory, and not copied."""
    parts = [pa.ipc.open_file(open_stored(path)).read_all() for path in paths]
    return pa.concat_tables(parts, promote_options="default")


def read_log(named: NamedList) -> pa.Table:
    try:
        return read_lines(named.paths)
    except FileNotFoundError:  # Its files have been replaced since the record was read.
        named.refresh_from_db()
        return read_lines(named.paths)


def current_rows(named: NamedList, keys: pa.ChunkedArray | None = None) -> pa.Table:
    """What it holds today for these keys, or for all."""
    lines = read_log(named) if keys is None else _about(read_log(named), keys)
    if (latest := one_row_a_key(lines, KEY, "last")) is not None:
        lines = lines.take(latest)
    return lines.filter(pc.invert(lines[IS_GONE]))


def entries_of(named: NamedList) -> list[str]:
    if named.size > MOST_ENTRIES:
        raise InputError(f'"{named}" has over {MOST_ENTRIES:,} keys. Join it to the rows, and test one of its columns.')
    return current_rows(named)[KEY].to_pylist() if named.key else named.entries


class RowLookups:
    """What formulas look up for the rows with these keys. A lookup is searched once for all its columns."""

    def __init__(self, dataset: Dataset, row_keys: pa.ChunkedArray) -> None:
        self._dataset, self._row_keys = dataset, row_keys
        self._found: dict[str, tuple[pa.ChunkedArray, pa.Table, pa.Array]] = {}

    def __call__(self, table: str, column: str, keys: pa.ChunkedArray) -> pa.ChunkedArray:
        shape = self._dataset.added.definitions.lookups[table]
        blank = pa.chunked_array([pa.nulls(len(keys), ARROW_TYPES[shape.types[column]])])
        if table not in self._found or not self._found[table][0].equals(keys):
            if not (named := NamedList.objects.filter(pk=shape.id).exclude(key="").first()):
                return blank
            lines = _about(read_log(named), keys)
            self._found[table] = keys, lines, _in_force(lines, keys, self._row_keys.to_numpy() // KEYS_AN_UPLOAD)
        _, lines, positions = self._found[table]
        # A correction may have changed its columns since the dataset's record was read.
        return lines[column].take(positions) if pa.field(column, blank.type) in lines.schema else blank


def _about(lines: pa.Table, keys: pa.ChunkedArray) -> pa.Table:
    return lines.filter(pc.is_in(lines[KEY], keys.combine_chunks()))


def _in_force(lines: pa.Table, keys: pa.ChunkedArray, uploads: np.ndarray) -> pa.Array:
    """For each key, the position of its last line that holds for this upload. Null if it has none."""
    first = pc.index_in(keys, lines[KEY]).combine_chunks()
    if not pc.max(lines[SINCE]).as_py():
        return first
    # A key's first position stands for it, so that one sorted number orders lines by key and then by upload.
    codes = pc.index_in(lines[KEY], lines[KEY]).to_numpy().astype(np.int64)
    wanted = first.fill_null(-1).to_numpy().astype(np.int64)
    stamps = codes << 32 | lines[SINCE].to_numpy()
    order = np.argsort(stamps, kind="stable")
    places = stamps[order].searchsorted(wanted << 32 | uploads, "right") - 1
    return pa.array(order[places], mask=(places < 0) | (codes[order[places]] != wanted))
