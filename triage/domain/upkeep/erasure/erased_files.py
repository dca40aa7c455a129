"""Takes erased values out of original files, which a dataset reads again whenever it is rebuilt."""

from dataclasses import replace
from functools import partial
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.db import transaction

from detection.errors import InputError
from detection.tables.table import Format, Table
from triage.domain.intake.uploads.reading import OPTIONS, read_source
from triage.domain.intake.uploads.schema import schema_of
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.files import delete_files, store_written
from triage.models import Draft, Upload


def erase_from_file(upload: Upload, eraser: Eraser) -> None:
    """A file that holds an erased value, or may hide one, gives way to a Parquet file of its rows without it.

    One that failed is deleted instead: it would pass for the whole file, without the lines that made it fail.
    """
    if not (eraser and upload.source and upload.is_finished):
        return
    try:
        table = _read(upload, upload.source)
    except InputError:
        replace_file(upload, "")  # What cannot be read cannot be cleaned.
        return
    cleaned = eraser.table(table)
    if cleaned is not table or _has_unread_parts(table) or any(eraser.text(each) != each for each in table.notices):
        replace_file(upload, _store(upload, cleaned) if upload.is_live else "")


def replace_file(upload: Upload, source: str) -> None:
    """The old file goes whoever else names it."""
    old = upload.source
    with transaction.atomic():
        Upload.objects.filter(source=old).update(source=source)
        Draft.objects.filter(source=old).delete()
    upload.source = source
    delete_files([old])


def _has_unread_parts(table: Table) -> bool:
    """Other sheets, a title, or lines that were left out."""
    layout = table.layout
    if layout.format is Format.PARQUET:
        return False
    has_gaps = len(table) and table.rows[-1] > len(table)
    return bool(len(layout.sheets) > 1 or (layout.header_row or 0) > 1 or has_gaps)


def _read(upload: Upload, source: str) -> Table:
    options = OPTIONS.validate_python(upload.options)
    options = replace(options, written_by=options.written_by or upload.created_at.date(), unreadable="skip")
    schema = schema_of(upload.dataset)
    return read_source(source, options, schema, schema.types)


def _store(upload: Upload, table: Table) -> str:
    """Cells stay as they were written, for a later change of type or zone, where they then read the same."""
    source = _write(table.written, table)
    try:
        again = _read(upload, source).values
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
