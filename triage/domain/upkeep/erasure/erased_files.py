"""Takes erased values out of original files, which are read again for a new type or zone."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from detection.arrays import Keys
from detection.errors import InputError
from detection.tables.table import Format, Table
from triage.domain.intake.uploads.rereading import folded, read_again
from triage.domain.intake.uploads.schema import Schema, schema_of
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.files import delete_files, store_written
from triage.domain.store.storage.segments import KEYS_AN_UPLOAD
from triage.domain.store.storage.versions import differ
from triage.models import Dataset, Draft, Upload


def erase_from_files(
    dataset: Dataset, uploads: Iterable[Upload], eraser: Eraser, progress: Callable[[float], None] = lambda done: None
) -> None:
    """A file that holds an erased value, or may hide one, gives way to one of its rows without it.

    One that failed is deleted instead: it would pass for the whole file, without the lines that made it fail.
    """
    schema, runs = schema_of(dataset), folded(upload for upload in uploads if upload.source and upload.is_finished)
    for done, run in enumerate(runs if eraser else ()):
        progress(done / len(runs))
        try:
            table, origins = read_again(run, schema)
        except InputError:
            for upload in run:
                _replace_file(upload, "")  # What cannot be read cannot be cleaned.
            continue
        cleaned, upload = eraser.table(table), run[0]
        if upload.is_live and upload.options.get("records"):
            _replace_records(run, table, cleaned, origins)
        elif cleaned is not table or _has_unread_parts(table) or any(eraser.text(n) != n for n in table.notices):
            _replace_file(upload, _store(upload, cleaned, schema) if upload.is_live else "")


def _replace_records(run: Sequence[Upload], table: Table, cleaned: Table, origins: Keys) -> None:
    is_changed = np.any([differ(table.written[name], cleaned.written[name]) for name in table.names], axis=0)
    senders, numbers = np.divmod(origins, KEYS_AN_UPLOAD)
    holders = set(senders[is_changed].tolist())
    for upload in (upload for upload in run if upload.pk in holders):
        own = cleaned.take(senders == upload.pk)
        lines = ["{}\n"] * numbers[senders == upload.pk].max()
        for place, (number, cells) in enumerate(
            zip(numbers[senders == upload.pk], own.written.to_pylist(), strict=True)
        ):
            sent = {name: cell for name, cell in cells.items() if not (name in own.absent and own.absent[name][place])}
            lines[number - 1] = f"{json.dumps(sent)}\n"
        _replace_file(upload, default_storage.save(f"sources/{uuid4().hex}", ContentFile("".join(lines).encode())))


def _replace_file(upload: Upload, source: str) -> None:
    with transaction.atomic():
        Upload.objects.filter(pk=upload.pk).update(source=source)
        Draft.objects.filter(source=upload.source).delete()
    delete_files([upload.source])


def _has_unread_parts(table: Table) -> bool:
    """Other sheets, a title, or lines that were left out."""
    layout = table.layout
    if layout.format is Format.PARQUET:
        return False
    has_gaps = len(table) and table.rows[-1] > len(table)
    return bool(len(layout.sheets) > 1 or (layout.header_row or 0) > 1 or has_gaps)


def _store(upload: Upload, table: Table, schema: Schema) -> str:
    """Cells stay as they were written, for a later change of type or zone, where they then read the same."""
    source = _write(table.written, table)
    try:
        again = read_again([Upload(upload.pk, source=source, options=upload.options)], schema)[0].values
    except InputError:
        again = pa.table({})
    same = {name for name in again.column_names if name in table.names and again[name].equals(table.values[name])}
    if len(same) == len(table.names):
        return source
    delete_files([source])
    return _write(
        pa.table({name: (table.written if name in same else table.values)[name] for name in table.names}), table
    )


def _write(cells: pa.Table, table: Table) -> str:
    """A blank row stands for each that was left out, so that the others keep their numbers."""
    places = np.full(table.rows.max(initial=0), -1)
    places[table.rows - 1] = np.arange(len(table))
    spaced = cells.take(pa.array(places, mask=places < 0))
    return store_written(f"sources/{uuid4().hex}", partial(pq.write_table, spaced))
