"""Reading a received file in the light of the dataset that it is for."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from os import SEEK_END
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from detection.errors import InputError
from detection.sentences import Sentence
from detection.tables.names import listed, listed_cells
from detection.tables.options import ReadOptions
from detection.tables.reading import draft_table
from detection.tables.table import Column, ColumnType, Format, Table, as_text
from triage.domain.intake.uploads.schema import Schema
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.files import local_copy
from triage.models import Dataset, Upload

OPTIONS = TypeAdapter(ReadOptions)
FILE_GONE = "Its file is no longer kept, after an erasure or the retention period. Send the file again."
CONVENTIONS = ("decimal", "date_order")
ALIKE_FILES = 20
"""So many of the latest must agree on a convention for the next to take it."""
SMALL_BYTES = 4 * 2**20
"""Reading a file takes a fixed time besides, which matters up to about this size."""
CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Reading:
    table: Table
    options: ReadOptions
    """All that it took, so that the file reads the same whatever comes or goes later."""
    style: str
    """Shared by files that are alike: the same format, separator, header and way of writing dates."""
    digest: str
    is_whole: bool
    """The file holds nothing but the table."""
    fold_key: str


def dump_options(options: ReadOptions) -> dict[str, object]:
    unstored = {"known", "timezone", "written_by", "keeps_spelling"}
    return OPTIONS.dump_python(options, mode="json", exclude=unstored, exclude_defaults=True)


def options_of(upload: Upload) -> ReadOptions:
    """A log without years was written by the day that it was sent."""
    return replace(OPTIONS.validate_python(upload.options), written_by=upload.created_at.date())


def read_file(
    dataset: Dataset, source: str, given: ReadOptions, schema: Schema, most_rows: int | None = None
) -> Reading:
    """Read a file as the dataset's earlier ones were read, as far as it is like them."""
    if not source:
        raise InputError(FILE_GONE)
    with local_copy(source) as path:
        table, options = _read_in_usual_layout(path, replace(given, keeps_spelling=False), schema, most_rows)
        style = _style_of(table)
        usual = _usual_conventions(dataset, table, options, style)
        if any(_depends_on(table, name, other_than=value) for name, value in usual.items()):
            table = read_path(path, options, schema, most_rows, usual)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        is_whole = not most_rows and holds_only(path, table)
        fold_key = _fold_key(path, table, options) if is_whole else ""
    if len(table.layout.sheets) > 1:  # Each sheet is a delivery of its own.
        digest.update(str(table.layout.sheet).encode())
    options = replace(options, **_agreed(table.columns, CONVENTIONS))
    return Reading(Eraser.of(dataset).table(table), options, style, digest.hexdigest(), is_whole, fold_key)


def read_path(
    path: Path, options: ReadOptions, schema: Schema, most_rows: int | None = None, usual: dict | None = None
) -> Table:
    """Columns take the dataset's spelling and types. One that was blank so far is typed afresh."""
    units = {column.name: column.unit for column in schema.columns}
    known = tuple(Column(name, kind, unit=units.get(name), **usual or {}) for name, kind in schema.fixed_types.items())
    options = replace(options, known=known, untyped=schema.blank, timezone=schema.roles.timezone)
    return draft_table(path, options, most_rows)


def check_fit(table: Table, schema: Schema, *, only_updates: bool = False) -> None:
    """Raise InputError if the file lacks what the dataset needs. Records may leave out some, and updates any."""
    is_sparse, ranked = table.layout.format.is_sparse, schema.roles.ranked_columns if schema.columns else ()
    missing = [name for name in ranked if name not in table.names]
    if missing and not (is_sparse and (only_updates or 2 * len(missing) <= len(ranked))):
        raise InputError(
            f"The file has no column {listed(missing)}, which this dataset is ranked by. Its columns are "
            f"{listed_cells(table.names, most=12)}. Add what is missing, or ignore it on the dataset's columns page."
        )
    known = {name: kind for name, kind in schema.types.items() if name not in schema.blank}
    if changed := [column.name for column in table.columns if known.get(column.name, column.type) is not column.type]:
        raise InputError(f"The type of {listed(changed)} is set for the whole dataset. Change it on the columns page.")


def holds_only(path: Path, table: Table) -> bool:
    """Whether each line is a row, and each cell was read. A title, remark, envelope or archive may hide anything."""
    is_quoted = any(quote for notice in table.notices for quote in Sentence.parse(notice).quotes)
    if is_quoted or table.layout.is_document:
        return False
    with path.open("rb") as file:
        if b"\0" in (start := file.read(CHUNK_BYTES)):
            return start.startswith(b"PAR1")
        file.seek(0)
        lines = sum(chunk.count(b"\n") for chunk in iter(partial(file.read, CHUNK_BYTES), b""))
        file.seek(-1, SEEK_END)
        lines += file.read() != b"\n"
    return lines == len(table) + bool(table.layout.header_row)


def fold_key_of(header: bytes, table: Table) -> str:
    """Whether a time counts days or seconds is told from its whole column, so the files must agree in its digits."""
    digits = sorted(len(re.split(r"\D", cell)[0]) for cell in _first_times(table))
    return hashlib.sha256(repr([header, digits]).encode()).hexdigest()


def _fold_key(path: Path, table: Table, options: ReadOptions) -> str:
    """Only small files of records and small plain CSVs have one."""
    layout = table.layout
    is_csv = (layout.format, layout.header_row, layout.encoding) == (Format.DELIMITED, 1, "utf-8")
    if not (is_csv or options.records) or path.stat().st_size > SMALL_BYTES:
        return ""
    with path.open("rb") as file:
        return fold_key_of(file.readline().strip() if is_csv else b"", table)


def _read_in_usual_layout(
    path: Path, given: ReadOptions, schema: Schema, most_rows: int | None
) -> tuple[Table, ReadOptions]:
    remembered = {name: value for name, value in schema.read_options.items() if getattr(given, name) is None}
    if remembered and not given.records:
        with suppress(InputError):
            options = replace(given, **remembered)
            table = read_path(path, options, schema, most_rows)
            check_fit(table, schema)
            told = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in remembered.items())
            notices = (f"Read like this dataset's earlier files: {told}.", *table.notices)
            return replace(table, notices=notices), options
    return read_path(path, given, schema, most_rows), given


def _first_times(table: Table) -> list[str]:
    times = [table.written[column.name].drop_null()[:1] for column in table.columns if column.type is ColumnType.TIME]
    return [cell for cells in times for cell in as_text(cells).to_pylist()]


def _style_of(table: Table) -> str:
    # Of the date alone, since a time of day is written with more or fewer parts.
    dates = [re.sub(r"\d+", "9", cell)[:5] for cell in _first_times(table)]
    header = sorted(table.names) if table.layout.format.is_sparse else table.names
    return hashlib.sha256(repr([table.layout.format, table.layout.separator, header, dates]).encode()).hexdigest()


def _usual_conventions(dataset: Dataset, table: Table, options: ReadOptions, style: str) -> dict:
    wanted = [name for name in CONVENTIONS if not getattr(options, name) and _depends_on(table, name)]
    alike = dataset.uploads.live().filter(style=style).reverse().values_list("options", flat=True)
    return _agreed([OPTIONS.validate_python(each) for each in alike[:ALIKE_FILES]], wanted) if wanted else {}


def _depends_on(table: Table, convention: str, other_than: object = None) -> bool:
    is_asked = any(question.option == convention for question in table.questions)
    return is_asked or any(getattr(column, convention) not in (None, other_than) for column in table.columns)


def _agreed(readings: Sequence[Column | ReadOptions], conventions: Sequence[str]) -> dict[str, Any]:
    """The conventions that some of them have, and on which none differ."""
    found = {name: {getattr(each, name) for each in readings} - {None} for name in conventions}
    return {name: values.pop() for name, values in found.items() if len(values) == 1}
