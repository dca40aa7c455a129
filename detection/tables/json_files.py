"""JSON: one object a line, an array of objects, or records inside an envelope."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.account_numbers import mask_account_numbers
from detection.errors import InputError
from detection.tables import limits
from detection.tables.cells import quoted, quoted_name
from detection.tables.envelopes import Record, is_page, largest_table, tables_in
from detection.tables.grid import Grid
from detection.tables.losses import REPORTED_ROWS, report_left_out
from detection.tables.options import ReadOptions
from detection.tables.records import tabulate
from detection.tables.table import Format, Layout

_REMARKS = ("//", "#", "```")
_GAP = re.compile(r"(?:[\s,\x1e]|(?://|#|```).*)*+")
_TOO_DEEP = f"The JSON is nested deeper than the limit of {limits.MAX_NESTING} levels. Export flatter records."
# Numbers stay text, as in a CSV. Arrow's reader would round long ids, and stop at a column that mixes types.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def is_json(head: str) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*(?:\{\s*["}]|\[\s*["\d\[{]|\]\s*$)', head[_after_gap(head, 0) :]))


def read_json(path: Path, head: str, options: ReadOptions, most_rows: int | None) -> Grid:
    faults: list[tuple[int, str]] = []
    notices: list[str] = []
    is_document = not (options.records or _has_a_record_a_line(head))
    if is_document:
        records = _records_in(_documents(path.read_text("utf-8-sig")), options, notices)
    else:
        records = _records_by_line(path, faults)
    try:
        table = _with_null_objects(tabulate(map(flattened, islice(records, most_rows))))
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    first_faults = [fault for _, fault in faults[:REPORTED_ROWS]]
    lost, questions = report_left_out(first_faults, len(faults), len(table), "Put one object on each line.")
    if not any(table.column_names):
        raise InputError("The JSON has no records, or they have no fields. Check the export's filters and dates.")
    return Grid(
        table.column_names,
        [column.cast(pa.string()) for column in table.columns],
        Layout(format=Format.JSON, is_document=is_document),
        notices + lost,
        np.array([rows_before for rows_before, _ in faults], np.int64),
        numeric=set(range(table.num_columns)),
        questions=questions,
    )


def _with_null_objects(table: pa.Table) -> pa.Table:
    """Where an object is null, so is each of its fields."""
    columns = dict(zip(table.column_names, table.columns, strict=True))
    for name in [name for name, cells in columns.items() if not pc.any(pc.not_equal(cells, "")).as_py()]:
        if fields := [field for field in columns if field.startswith(f"{name}.")]:
            nulls = columns.pop(name)
            columns |= {field: pc.coalesce(columns[field], nulls) for field in fields}
    return pa.table(columns)


def _after_gap(text: str, place: int) -> int:
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _has_a_record_a_line(head: str) -> bool:
    lines = [line for line in re.split(r"[\r\n]", head) if line.strip() and not line.startswith(_REMARKS)][:20]
    starts = [line for line in lines if re.match(r'\s?\{\s*["}]', line)]
    if len(starts) < 2 or not lines[0].lstrip().startswith("{") or not any(map(_is_closed, lines[:2])):
        return False
    with suppress(ValueError, RecursionError):  # A broken line is reported with the others.
        return not all(is_page(DECODER.raw_decode(line.strip())[0]) for line in starts[:2])
    return True


def _is_closed(line: str) -> bool:
    return line.lstrip().startswith("{") and line.rstrip(", \t").endswith("}")


def _records_by_line(path: Path, faults: list[tuple[int, str]]) -> Iterator[Record]:
    rows = 0
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.MAX_LINE_BYTES), ""), 1):
            if len(line) == limits.MAX_LINE_BYTES:
                raise InputError(f"Line {number:,}: {limits.CELL_TOO_LONG}")
            text = line.strip().removesuffix(",")
            if not text or text.startswith(_REMARKS):
                continue
            try:
                record = DECODER.decode(text)
            except ValueError:
                record = None
            if isinstance(record, dict):
                rows += 1
                yield record
                continue
            if not line.endswith("\n") and text.startswith("{") and rows:
                raise InputError(f"The file is cut off in line {number:,}. Export or copy it again.")
            faults.append((rows, f"Line {number:,} is not a JSON object: {quoted(text)}."))
            if len(faults) > max(1000, rows):
                return  # Too many to go on, and the caller will refuse the file.


def _documents(text: str) -> Iterator[Any]:
    """Most files hold one. Tools such as jq write several, one after another."""
    place = _after_gap(text, 0)
    while place < len(text):
        try:
            document, end = DECODER.raw_decode(text, place)
        except json.JSONDecodeError as error:
            is_at_end = error.pos >= len(text.rstrip()) - 5 and not re.search(r"[\]}]", text[error.pos :])
            if is_at_end or error.msg.startswith("Unterminated"):
                raise InputError(f"The file is cut off in line {error.lineno:,}. Export or copy it again.") from None
            rest = mask_account_numbers(text[error.pos : error.pos + 200])  # Before the cut, which could halve a card.
            fault = f"The JSON is broken in line {error.lineno:,}, at {quoted(rest[:20])}."
            raise InputError(f"{fault} Fix it there, or export the file again.") from None
        yield document
        place = _after_gap(text, end)


def _records_in(documents: Iterator[Any], options: ReadOptions, notices: list[str]) -> Iterator[Record]:
    first = list(islice(documents, 2))
    name = _envelope_name(first, options)
    if name:
        notices.append(f"Read the records under {quoted_name(name)}.")
    for number, document in enumerate(chain(first, documents), 1):
        if name is None and isinstance(document, dict):
            yield document
        elif (records := dict(tables_in(document)).get(name or "")) is not None:
            yield from records
        elif name:
            raise InputError(f"Part {number:,} of the JSON has no records under {quoted_name(name)}. Export it again.")
        else:
            raise InputError("The JSON holds something other than objects. Export one object for each row.")


def _envelope_name(first: list[Any], options: ReadOptions) -> str | None:
    """Under which the documents keep their records, or None if each is a record itself."""
    document = first[0]
    if not isinstance(document, dict) or (len(first) > 1 and not is_page(document)):
        return None
    name, records = largest_table(document) or (None, [])
    is_column = any(column.name == name for column in options.known)
    return None if is_column or not (records or len(document) == 1) else name


def flattened(record: Record, prefix: str = "", depth: int = 0) -> dict[str, str]:
    """Nested objects become dotted names, lists stay JSON, and null is a blank."""
    if depth > limits.MAX_NESTING:
        raise InputError(_TOO_DEEP)
    cells = {}
    for key, value in record.items():
        name = _name(prefix, key)
        if isinstance(value, str):
            cells[name] = value
        elif isinstance(value, dict):
            cells |= flattened(value, name + ".", depth + 1)
        else:
            cells[name] = "" if value is None else json.dumps(value, ensure_ascii=False)
    return cells


def _name(prefix: str, key: str) -> str:
    if len(name := prefix + key) > limits.MAX_NAME_LENGTH:
        limit = f"the limit of {limits.MAX_NAME_LENGTH:,} characters"
        raise InputError(f"The name of the field {quoted_name(name)} is longer than {limit}. Shorten it.")
    return name
