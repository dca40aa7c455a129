"""Filling and refreshing a lookup: a named list whose keys have columns beside them."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Max

from detection.errors import InputError
from detection.tables.lookups import Kept, one_row_a_key
from detection.tables.names import find_column, listed
from detection.tables.options import ReadOptions
from detection.tables.reading import draft_table, require_answered
from detection.tables.table import ARROW_TYPES, Column, ColumnType, DateOrder, DecimalMark, Table
from triage.domain.core.changes import record_change
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.deriving import joins_of
from triage.domain.ranking.queues.named_lists import changing_list, entries_in, list_named, require_seen, save_list
from triage.domain.store.privacy.eraser import ERASED, Eraser
from triage.domain.store.storage.files import delete_files, delete_on_commit
from triage.domain.store.storage.lookups import IS_GONE, KEY, SINCE, current_rows, read_lines, read_log, store_lines
from triage.models import Dataset, NamedList, Upload, User
from triage.models.datasets import COLUMNS

LARGEST_LIST_MB, LARGEST_LOOKUP_MB = 10, 200
MOST_KEYS = 5_000_000
MOST_COLUMNS = 100
MOST_FILES = 20
"""Beyond this, the files of its refreshes are merged."""


@dataclass(frozen=True)
class Terms:
    """How to take a lookup's file."""

    key: str = ""
    """By default, the column that it had before."""
    repeated_keys: Kept | None = None
    is_part: bool = False
    """Keys that the file lacks stay as they are."""
    corrects: bool = False
    """The file replaces all that came before, for stored rows too."""
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None

    @classmethod
    def among(cls, answers: Mapping[str, Any]) -> Self:
        return cls(**{field.name: answers[field.name] for field in fields(cls) if answers.get(field.name)})


def save_lookup(
    user: User | None, dataset: Dataset, name: str, path: Path, terms: Terms, seen: int | None = None
) -> NamedList:
    """Make the lookup, or refresh it for the rows that arrive from now on. A source has no user."""
    if user:
        require(user, Permission.MANAGE, dataset)
    if terms.corrects and terms.is_part:
        raise InputError("A correction replaces the whole lookup, so its file needs every key.")
    named = list_named(dataset, name)
    is_fresh = terms.corrects or not named.key
    table, key = _read(path, named, terms, () if is_fresh else COLUMNS.validate_python(named.columns))
    columns = [column for column in table.columns if column.name != key]
    rows = _one_row_a_key(table, key, terms.repeated_keys)
    if not is_fresh and (lacking := [name for name in named.types if name not in rows.column_names]):
        raise InputError(f"The file lacks {listed(lacking)}. To drop a column, upload it as a correction.")
    lines, size = (_as_lines(rows, 0), len(rows)) if is_fresh else _changes(named, rows, is_part=terms.is_part)
    allowed = _without_the_erased(named, lines, key)
    lines, size = allowed, size - (len(lines) - len(allowed))
    if size > MOST_KEYS or len(columns) > MOST_COLUMNS:
        raise InputError(f"A lookup has at most {MOST_KEYS:,} keys and {MOST_COLUMNS} other columns.")
    if not (len(lines) or is_fresh):
        return named
    require_seen(named, seen)
    with _replacing_files(named, [] if is_fresh else named.paths, lines), changing_list(named):
        named.key, named.columns = key, COLUMNS.dump_python(tuple(columns), mode="json")
        named.entries, named.rows, named.corrections = [], size, named.corrections + is_fresh
        change = f"{len(lines):,} keys for all rows" if is_fresh else f"{len(lines):,} keys changed"
        record_change(dataset, user, f'List "{name}"', after=change)
    return named


def save_upload(
    user: User, dataset: Dataset, name: str, file: UploadedFile, terms: Terms, seen: int | None, *, has_header: bool
) -> NamedList:
    """With a key column the file is a lookup. Without, its first column is a plain list."""
    is_lookup = bool(terms.key or list_named(dataset, name).key)
    largest = LARGEST_LOOKUP_MB if is_lookup else LARGEST_LIST_MB
    if (file.size or 0) > largest * 2**20:
        raise InputError(f"The file may have at most {largest} MB.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "list")
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        if is_lookup:
            return save_lookup(user, dataset, name, path, terms, seen)
        return save_list(user, dataset, name, entries_in(path, has_header=has_header), seen)


def erase_from_lookups(dataset: Dataset) -> None:
    for named in NamedList.objects.usable_in(dataset).exclude(key=""):
        lines = read_log(named)
        if not (kept := _without_the_erased(named, lines, named.key)).equals(lines):
            with _replacing_files(named, [], kept), changing_list(named):
                named.rows, named.corrections = len(current_rows(named)), named.corrections + 1


def _read(path: Path, named: NamedList, terms: Terms, known: tuple[Column, ...]) -> tuple[Table, str]:
    key = terms.key or named.key
    options = ReadOptions(decimal=terms.decimal, date_order=terms.date_order, timezone=named.dataset.timezone)
    table = require_answered(draft_table(path, replace(options, types={key: ColumnType.TEXT}, known=known)))
    return table, find_column(key, table.names)


def _one_row_a_key(table: Table, key: str, kept: Kept | None) -> pa.Table:
    positions = one_row_a_key(table.values, key, kept)
    rows = table.values if positions is None else table.values.take(positions)
    schema = pa.schema((name, ARROW_TYPES[kind]) for name, kind in table.types.items())
    return rows.cast(schema, safe=False).rename_columns({key: KEY})


def _changes(named: NamedList, rows: pa.Table, *, is_part: bool) -> tuple[pa.Table, int]:
    """The lines that bring it to these rows, and how many keys it then has."""
    stored = current_rows(named, rows[KEY] if is_part else None)
    positions = pc.index_in(rows[KEY], stored[KEY])
    earlier = {name: stored[name].take(positions) for name in stored.column_names}
    differences = (_differ(rows[name], earlier.get(name)) for name in rows.column_names)
    next_upload = Upload.objects.aggregate(last=Max("pk", default=0))["last"] + 1
    # The newest uploads may have been removed since the last refresh, which must not outrank this one.
    since = max(next_upload, pc.max(read_log(named)[SINCE]).as_py() or 0)
    changed = _as_lines(rows.filter(reduce(pc.or_, differences)), since)
    is_gone = np.full(len(stored), not is_part)
    is_gone[positions.drop_null().to_numpy()] = False
    gone = _as_lines(stored.select([KEY]).filter(is_gone), since, are_gone=True)
    return pa.concat_tables([changed, gone], promote_options="default"), named.rows + positions.null_count - len(gone)


def _differ(cells: pa.ChunkedArray, earlier: pa.ChunkedArray | None) -> pa.ChunkedArray:
    if earlier is None:
        return cells.is_valid()
    return pc.coalesce(pc.not_equal(cells, earlier), pc.not_equal(cells.is_null(), earlier.is_null()))


def _as_lines(rows: pa.Table, since: int, *, are_gone: bool = False) -> pa.Table:
    rows = rows.append_column(SINCE, pa.array(np.full(len(rows), since, np.int64)))
    return rows.append_column(IS_GONE, pa.array(np.full(len(rows), are_gone)))


def _without_the_erased(named: NamedList, lines: pa.Table, key: str) -> pa.Table:
    """A key that was erased in any dataset that uses it goes with its lines. Other cells lose their mentions."""
    for dataset in named.datasets if named.pk else [named.dataset]:
        if eraser := Eraser.of(dataset):
            columns = {key, *joins_of(dataset, named)}
            keys = pc.unique(lines[KEY]).to_pylist()
            erased = [each for each in keys if any(eraser.value(column, each) == ERASED for column in columns)]
            lines = eraser.rows(lines.filter(pc.invert(pc.is_in(lines[KEY], pa.array(erased, pa.string())))))
            lines = lines.filter(lines[KEY].is_valid())
    return lines


@contextmanager
def _replacing_files(named: NamedList, kept: list[str], lines: pa.Table) -> Iterator[None]:
    """Its paths become the kept ones, and one for these lines."""
    if len(kept) >= MOST_FILES:
        kept, lines = kept[:1], pa.concat_tables([read_lines(kept[1:]), lines], promote_options="default")
    before, named.paths = named.paths, [*kept, store_lines(named, lines)]
    with ExitStack() as unless_saved:
        unless_saved.callback(delete_files, named.paths[-1:])
        yield
        unless_saved.pop_all()
    delete_on_commit(set(before) - set(kept))
