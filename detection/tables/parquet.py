"""Parquet files, whose columns keep their own types."""

import json
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import count, matches
from detection.tables.grid import Grid
from detection.tables.table import DecimalMark, Format, Layout

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

BATCH_ROWS = 2**16


def read_parquet(path: Path, most_rows: int | None) -> Grid:
    import pyarrow.parquet as pq  # Slow to import, and most files are text.

    try:
        with pq.ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
            # Spark, Hive and Impala write instants as INT96, with no zone.
            instants = {column.path for column in file.schema if column.physical_type == "INT96"}
            empty = _spelled_out(_flat(file.schema_arrow.empty_table()))
            return grid_of_arrow(pa.concat_tables([empty, *_batches(file, most_rows)]), instants)
    except (InputError, MemoryError):
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise InputError("The Parquet file is cut off or damaged. Export or copy it again.") from None


def grid_of_arrow(table: pa.Table, instants: Collection[str] = ()) -> Grid:
    """`instants` names the columns of times that are in UTC though they do not say so."""
    table = _spelled_out(_flat(table))
    return Grid(
        table.column_names,
        [_simplified(cells, name in instants) for name, cells in zip(table.column_names, table.columns, strict=True)],
        Layout(format=Format.PARQUET),
        decimal=DecimalMark.POINT,
        numeric={index for index, field in enumerate(table.schema) if pa.types.is_decimal(field.type)},
    )


def _batches(file: "ParquetFile", most_rows: int | None) -> Iterator[pa.Table]:
    """The sizes that a file states count a repeated text once, so each batch is measured too."""
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_size(sum(group.total_byte_size for group in groups), unpacked=True)
    rows = size = 0
    for batch in file.iter_batches(BATCH_ROWS):
        table = _flat(pa.table(batch))
        rows += len(table)
        size += sum(_unpacked_size(chunk) for column in table.columns for chunk in column.chunks)
        limits.check_size(size, unpacked=True)
        yield _spelled_out(table)
        if most_rows and rows >= most_rows:
            return


def _flat(table: pa.Table) -> pa.Table:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return table


def _unpacked_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _spelled_out(table: pa.Table) -> pa.Table:
    """Without dictionaries, of which each batch would otherwise keep a copy."""
    columns = [cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells for cells in table]
    return pa.table(columns, table.column_names)


def _simplified(column: pa.ChunkedArray, is_instant: bool) -> pa.ChunkedArray:
    """As numbers, booleans, timestamps or text."""
    kind, types = column.type, pa.types
    if types.is_timestamp(kind):
        return column.cast(pa.timestamp(kind.unit, "UTC")) if is_instant or not _has_known_zone(column) else column
    if types.is_duration(kind):
        microseconds = column.cast(pa.duration("us"), safe=False).cast(pa.int64())
        return pc.divide(microseconds.cast(pa.float64(), safe=False), 1e6)
    if types.is_float32(kind) or types.is_float16(kind):
        # By way of its shortest spelling, 36.46 stays 36.46 and does not become 36.459999084.
        return column.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return column
    if types.is_decimal(kind):
        return _decimals(column)
    if not types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType):
        try:
            text = column.cast(pa.string())
            text.validate(full=True)
            return text
        except pa.ArrowInvalid:
            if types.is_string(kind) or types.is_large_string(kind):
                return _each(column.cast(pa.binary()), lambda cell: cell.decode(errors="replace"))
    return _each(column, _text)


def _has_known_zone(times: pa.ChunkedArray) -> bool:
    try:
        pa.array([0], times.type).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def _decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without an exponent, and as whole numbers if they all are: databases export ids with ten decimals."""
    text = column.cast(pa.string())
    if count(pc.match_substring(text, "E")):
        text = _each(text, lambda cell: f"{Decimal(cell):f}")
    return text if count(matches(text, r"\.\d*[1-9]")) else pc.replace_substring_regex(text, r"\.0+$", "")


def _each(column: pa.ChunkedArray, spell: Callable[[Any], str]) -> pa.ChunkedArray:
    chunks = [[None if cell is None else spell(cell) for cell in chunk.to_pylist()] for chunk in column.chunks]
    return pa.chunked_array(chunks, pa.string())


def _text(value: object) -> str:
    match value:
        case bytes():
            return value.hex()
        case list() | dict():
            return json.dumps(value, default=str, ensure_ascii=False)
        case _:
            return str(value)
