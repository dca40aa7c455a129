"""Reading the original files again, for the cells as they were written. Small ones are read many at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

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
from triage.domain.intake.uploads.reading import options_of, read_path
from triage.domain.intake.uploads.schema import Schema
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.files import local_copy
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD, ORIGIN, joined, with_columns, without_blank_columns
from triage.domain.store.storage.versions import Versions, last_true
from triage.models import Dataset, Upload

FOLDED_BYTES = 32 * 2**20
"""More saves little time, and takes more memory."""


def folded(uploads: Iterable[Upload]) -> list[list[Upload]]:
    """The uploads in runs that can be read as one file."""
    runs, size = defaultdict[object, list[Upload]](list), 0
    for upload in uploads:
        size += upload.size
        is_foldable = upload.is_live and (upload.fold_key or upload.options.get("records"))
        runs[(upload.fold_key, str(upload.options), size // FOLDED_BYTES) if is_foldable else upload.pk].append(upload)
    return list(runs.values())


def read_again(run: Sequence[Upload], schema: Schema) -> tuple[Table, Keys]:
    """With the origin of each line."""
    if len(run) == 1:
        with local_copy(run[0].source) as path:
            table = read_like(run[0], path, schema)
        return table, run[0].pk * KEYS_AN_UPLOAD + table.rows
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        counts = _write_as_one(run, path := Path(folder, "folded"))
        table = read_like(run[0], path, schema)
    origins = [upload.pk * KEYS_AN_UPLOAD + np.arange(1, count + 1) for upload, count in zip(run, counts, strict=True)]
    return table, np.concatenate(origins)[table.rows - 1]


def read_like(upload: Upload, path: Path, schema: Schema) -> Table:
    return read_path(path, replace(options_of(upload), unreadable="skip", types={}), schema)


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
    files = [content.splitlines() for content in contents]
    start = 0 if run[0].options.get("records") else 1
    path.write_bytes(b"\n".join([*files[0][:start], *(line for lines in files for line in lines[start:]), b""]))
    return [len(lines) - start for lines in files]


def reread_columns(
    dataset: Dataset, before: Versions, schema: Schema, names: Sequence[str], progress: Callable[[float], None]
) -> pa.Table:
    """The lines with these columns in the schema's types and zone. A cell that no file holds any more is converted."""
    runs, eraser, parts = folded(dataset.uploads.live().exclude(source="")), Eraser.of(dataset), []
    for done, run in enumerate(runs):
        progress(done / len(runs))
        try:
            table, origins = read_again(run, schema)
            table = eraser.table(require_answered(table))
        except InputError as error:
            raise InputError(f"{run[0].name}: {error.markup}") from None
        cells = {name: table.values[name] for name in names if name in table.names}
        parts.append(without_blank_columns(pa.table({ORIGIN: origins, **cells})))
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
