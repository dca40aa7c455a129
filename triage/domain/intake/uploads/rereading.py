"""Reading the original files again, for the cells as they were written. Small ones are read many at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from django.core.files.storage import default_storage

from detection.arrays import Keys, Mask
from detection.errors import InputError
from detection.tables.reading import require_answered
from detection.tables.table import ARROW_TYPES, Table
from triage.domain.intake.uploads.reading import holds_only, options_of, read_path
from triage.domain.intake.uploads.schema import Schema
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.files import local_copy
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN, joined, with_columns, without_blank_columns
from triage.domain.store.storage.versions import Versions, last_true
from triage.models import Dataset, Upload

FOLDED_BYTES = 32 * 2**20
"""More saves little time, and takes more memory."""


@dataclass(frozen=True)
class Reread:
    uploads: Sequence[Upload]
    table: Table
    origins: Keys
    is_whole: bool
    """The files hold nothing but the table."""


def read_again(
    uploads: Iterable[Upload],
    schema: Schema,
    progress: Callable[[float], None],
    on_error: Callable[[Upload, InputError], None],
) -> Iterator[Reread]:
    """Files that do not read cleanly as one are read in halves, so that no file's cells depend on another's."""
    runs, done = _folded(uploads), 0
    total = sum(map(len, runs))
    while runs:
        progress(done / total)
        run = runs.pop()
        try:
            reread = _read_alone(run[0], schema) if len(run) == 1 else _read_as_one(run, schema)
        except InputError as error:
            if len(run) > 1:
                runs += [run[: len(run) // 2], run[len(run) // 2 :]]
                continue
            on_error(run[0], error)
        else:
            yield reread
        done += len(run)


def read_like(upload: Upload, path: Path, schema: Schema) -> Table:
    return read_path(path, replace(options_of(upload), unreadable="skip", types={}), schema)


def _folded(uploads: Iterable[Upload]) -> list[list[Upload]]:
    runs, size = defaultdict[object, list[Upload]](list), 0
    for upload in uploads:
        size += upload.size
        is_foldable = upload.is_live and upload.fold_key
        runs[(upload.fold_key, str(upload.options), size // FOLDED_BYTES) if is_foldable else upload.pk].append(upload)
    return list(runs.values())


def _read_alone(upload: Upload, schema: Schema) -> Reread:
    with local_copy(upload.source) as path:
        table = read_like(upload, path, schema)
        return Reread([upload], table, upload.pk * KEYS_AN_UPLOAD + table.rows, holds_only(path, table))


def _read_as_one(run: Sequence[Upload], schema: Schema) -> Reread:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        counts = _write_as_one(run, path := Path(folder, "folded"))
        table = require_answered(read_like(run[0], path, schema))
        if not holds_only(path, table):
            raise InputError("These files cannot be read as one.")
    origins = [upload.pk * KEYS_AN_UPLOAD + np.arange(1, count + 1) for upload, count in zip(run, counts, strict=True)]
    return Reread(run, table, np.concatenate(origins)[table.rows - 1], is_whole=True)


def _write_as_one(run: Sequence[Upload], path: Path) -> list[int]:
    """Returns how many rows each file has. Those that an erasure has rewritten are Parquet."""
    contents = []
    for upload in run:
        with default_storage.open(upload.source) as file:
            contents.append(file.read())
    if contents[0].startswith(b"PAR1"):
        tables = [pq.read_table(pa.BufferReader(content)) for content in contents]
        pq.write_table(pa.concat_tables(tables), path)
        return [len(table) for table in tables]
    if not run[0].options.get("records"):
        contents[1:] = [content.partition(b"\n")[2] for content in contents[1:]]
    path.write_bytes(b"".join(content.removesuffix(b"\n") + b"\n" for content in contents))
    return [upload.rows for upload in run]


def _refuse(upload: Upload, error: InputError) -> NoReturn:
    raise InputError(f"{upload.name}: {error.markup}") from None


def reread_columns(
    dataset: Dataset, before: Versions, schema: Schema, names: Sequence[str], progress: Callable[[float], None]
) -> pa.Table:
    """The lines with these columns in the schema's types and zone. A cell that no file holds any more is converted."""
    eraser, parts = Eraser.of(dataset), []
    for reread in read_again(dataset.uploads.live().exclude(source=""), schema, progress, on_error=_refuse):
        try:
            table = eraser.table(require_answered(reread.table))
        except InputError as error:
            _refuse(reread.uploads[0], error)
        cells = {name: table.values[name] for name in names if name in table.names}
        parts.append(without_blank_columns(pa.table({ORIGIN: reread.origins, **cells})))
    read = joined(parts)
    places = pd.Index(read[ORIGIN].to_numpy()).get_indexer(pd.Index(before.origins))

    columns = {}
    for name in names:
        kind = ARROW_TYPES[schema.types[name]]
        cells = (
            read[name].take(pa.array(places, mask=places < 0))
            if name in read.column_names
            else pa.nulls(len(places), kind)
        )
        if name in before.lines.column_names:
            cells = pc.coalesce(cells, _converted(before.lines[name], places < 0, cells.type, name))
        if name not in schema.key:
            # A line that left a cell as it was still does, though it may be a copy with less precision.
            cells = cells.take(last_true(before.is_first | before.changes.get(name, False)))
        columns[name] = cells
    return with_columns(before.as_sent(), columns)


def _converted(cells: pa.ChunkedArray, wanted: Mask, kind: pa.DataType, name: str) -> pa.ChunkedArray:
    try:
        return pc.if_else(wanted, cells, None).cast(kind) if wanted.any() else pa.nulls(len(cells), kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(f'Some files are no longer kept, and their "{name}" cannot be given this type.') from None
