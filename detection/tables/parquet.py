"""Parquet files, whose columns keep their own types."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from detection.errors import InputError
from detection.tables import limits
from detection.tables.grid import Grid
from detection.tables.table import DecimalMark

BATCH_ROWS = 2**17


def read_parquet(path: Path, most_rows: int | None) -> Grid:
    try:
        table = _read(path, most_rows)
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        decimals = {index for index, field in enumerate(table.schema) if pa.types.is_decimal(field.type)}
        return Grid(
            table.column_names,
            [_simplified(column) for column in table.columns],
            decimal=DecimalMark.POINT,
            numeric=decimals,
        )
    except (pa.ArrowException, OSError):
        raise InputError("The Parquet file is cut off or damaged. Export or copy it again.") from None


def _read(path: Path, most_rows: int | None) -> pa.Table:
    metadata = pq.read_metadata(path)
    limits.check_shape(metadata.num_rows, metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    limits.check_size(sum(group.total_byte_size for group in groups), unpacked=True)
    # That size counts a repeated text once, so text is read as codes and measured before it is spelled out.
    texts = [
        column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY" and "." not in column.path
    ]
    batches, rows, size = [], 0, 0
    with pq.ParquetFile(path, metadata=metadata, read_dictionary=texts) as file:
        for batch in file.iter_batches(BATCH_ROWS):
            batches.append(batch)
            rows, size = rows + len(batch), size + sum(map(_unpacked_size, batch.columns))
            limits.check_size(size, unpacked=True)
            if most_rows and rows >= most_rows:
                break
        return pa.Table.from_batches(batches, file.schema_arrow)


def _unpacked_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.binary()):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return column.nbytes


def _simplified(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As numbers, booleans, dates, timestamps or text."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _simplified(column.cast(kind.value_type))
    if types.is_duration(kind):
        return pc.divide(
            column.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6
        )
    if any(test(kind) for test in (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp)):
        return column
    if not types.is_nested(kind) and not isinstance(kind, pa.BaseExtensionType):
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            pass  # Bytes that are not text are spelled out below.
    return pa.chunked_array([[_text(value) for value in chunk.to_pylist()] for chunk in column.chunks], pa.string())


def _text(value: object) -> str | None:
    match value:
        case None:
            return None
        case bytes():
            return value.hex()
        case list() | dict():
            return json.dumps(value, default=str, ensure_ascii=False)
        case _:
            return str(value)
