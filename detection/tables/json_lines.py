"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import quoted
from detection.tables.grid import REPORTED_ROWS, Grid, report_left_out
from detection.tables.table import Layout

BATCH_ROWS = 10_000
_ADVICE = "Put one object on each line."

# Numbers stay text, as in a CSV. Arrow's reader would round long ids, and stop at a column that mixes types.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def read_json_lines(path: Path, encoding: str, most_rows: int | None) -> Grid:
    faults: list[tuple[int, str]] = []
    records = islice(_records(path, encoding, faults), most_rows)
    parts, names, rows = [], dict[str, None](), 0
    while batch := list(islice(records, BATCH_ROWS)):
        present = dict.fromkeys(name for record in batch for name in record)
        names |= present
        rows += len(batch)
        limits.check_shape(rows, len(names))
        parts.append(pa.table({name: pa.array([row.get(name) for row in batch], pa.string()) for name in present}))
    notices = report_left_out([fault for _, fault in faults[:REPORTED_ROWS]], len(faults), rows, _ADVICE)
    if not names:
        raise InputError("The file's objects have no fields. Export it again.")
    table = pa.concat_tables(parts, promote_options="default")
    left_out = np.array([rows_before for rows_before, _ in faults], np.int64)
    return Grid(table.column_names, table.columns, Layout(encoding), notices, left_out, numeric=set(range(len(names))))


def _records(path: Path, encoding: str, faults: list[tuple[int, str]]) -> Iterator[dict[str, str]]:
    rows = 0
    with path.open(encoding=encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.MAX_LINE_BYTES), ""), 1):
            if len(line) == limits.MAX_LINE_BYTES:
                raise InputError(f"Line {number:,}: {limits.CELL_TOO_LONG}")
            text = line.removeprefix("\ufeff").strip()
            if not text or text.startswith(("//", "#", "```")):
                continue
            try:
                record = _flattened(_decode(text))
            except (ValueError, AttributeError, RecursionError):
                if not line.endswith("\n") and text.startswith("{") and rows:
                    raise InputError(f"The file is cut off in line {number:,}. Export or copy it again.") from None
                faults.append((rows, f"Line {number:,} is not a JSON object: {quoted(line.strip())}."))
                if len(faults) > max(1000, rows):
                    return  # Too many to go on, and the caller will refuse the file.
            else:
                rows += 1
                yield record


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[prefix + key] = value
        elif isinstance(value, dict):
            cells |= _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            cells[prefix + key] = json.dumps(value, ensure_ascii=False)
    return cells
