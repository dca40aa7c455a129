"""Takes erased values out of original files, which are read again for a new type or zone."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.db import transaction

from detection.arrays import Keys
from detection.errors import InputError
from detection.tables.table import Table
from triage.domain.intake.uploads.reading import SMALL_BYTES, fold_key_of
from triage.domain.intake.uploads.rereading import read_again, read_like
from triage.domain.intake.uploads.schema import Schema, schema_of
from triage.domain.store.storage.files import delete_files, store_written
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD
from triage.models import Dataset, Draft, Upload


def erase_from_files(
    dataset: Dataset,
    uploads: Iterable[Upload],
    clean: Callable[[Table, Keys], Table],
    progress: Callable[[float], None] = lambda done: None,
) -> None:
    """A file that holds an erased value, or may hide one, gives way to one of its rows without it.

    `clean` gets the rows with their origins, and gives the same object if there is nothing to take out.
    A file that failed is deleted instead: it would pass for the whole file, without the lines that made it fail.
    """
    schema, kept = schema_of(dataset), [upload for upload in uploads if upload.source and upload.is_finished]
    # What cannot be read cannot be cleaned.
    for reread in read_again(kept, schema, progress, on_error=lambda upload, error: _replace_file(upload)):
        run, cleaned = reread.uploads, clean(reread.table, reread.origins)
        if cleaned is reread.table and reread.is_whole:
            continue
        if not run[0].is_live:
            _replace_file(run[0])
            continue
        cells = _cells_to_keep(run[0], cleaned, schema)
        fold_key = fold_key_of(cells.schema.serialize().to_pybytes(), cleaned)
        senders, numbers = np.divmod(reread.origins, KEYS_AN_UPLOAD)
        for upload in run:
            own = slice(*np.searchsorted(senders, [upload.pk, upload.pk + 1]))
            _replace_file(upload, _store(cells[own], numbers[own]), fold_key if upload.size <= SMALL_BYTES else "")


def _replace_file(upload: Upload, source: str = "", fold_key: str = "") -> None:
    with transaction.atomic():
        Upload.objects.filter(pk=upload.pk).update(source=source, fold_key=fold_key)
        Draft.objects.filter(source=upload.source).delete()
    delete_files([upload.source])


def _cells_to_keep(upload: Upload, table: Table, schema: Schema) -> pa.Table:
    """As they were written, for a later change of type or zone, where they then read the same. Otherwise typed."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pq.write_table(table.written, path := Path(folder, "written"))
        try:
            again = read_like(upload, path, schema).values
        except InputError:
            return table.values
    same = {name for name in again.column_names if name in table.names and again[name].equals(table.values[name])}
    return pa.table({name: (table.written if name in same else table.values)[name] for name in table.names})


def _store(cells: pa.Table, numbers: Keys) -> str:
    """A blank row stands for each that was left out, so that the others keep their numbers."""
    places = np.full(numbers.max(initial=0), -1)
    places[numbers - 1] = np.arange(len(cells))
    spaced = cells.take(pa.array(places, mask=places < 0))
    return store_written(f"sources/{uuid4().hex}", partial(pq.write_table, spaced))
