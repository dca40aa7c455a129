"""Logs, with a row for each entry."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Mask
from detection.tables import limits
from detection.tables.cells import filled_count, matches, quoted
from detection.tables.grid import Grid
from detection.tables.levels import SYSLOG_LEVELS
from detection.tables.logs import mentions
from detection.tables.logs.entries import blocks_of_lines, entry_starts, joined_lines, rest_of
from detection.tables.logs.layouts import KEY_VALUE, LogLayout, split_lines
from detection.tables.logs.stamps import standard_times
from detection.tables.options import ReadOptions
from detection.tables.records import tabulate
from detection.tables.table import DecimalMark, Format, Layout

THREADS = 4
_STRAY = " stray"
"""Marks the entries that fit nothing. No field can have this name."""
_MESSAGES = ("message", "msg")
_TIMES = ("time", "rt", "devTime")
"""CEF and LEEF without a syslog header have their time among their fields."""
_REPEATED = r"^[- ]*last message repeated \d+ times?[- ]*$"
_BLANKS = pa.array(["", "-"])
_NULL = pa.scalar(None, pa.string())


def read_log(path: Path, layout: LogLayout, options: ReadOptions, most_rows: int | None) -> Grid:
    table = pa.concat_tables(_parts(path, layout, most_rows), promote_options="default")
    columns = dict(zip(table.column_names, table.columns, strict=True))
    strays = columns.pop(_STRAY)
    notices = [f"Read as a log ({layout.name})."]
    notices += _keep_strays(columns, strays, layout)
    notices += _complete_times(columns, strays, options.written_by or date.max)
    known = {column.name for column in options.known}
    columns = {name: cells for name, cells in columns.items() if filled_count(cells) or name in known}
    columns = columns or {layout.rest: strays}
    where = Layout(format=Format.LOG, log=layout.name)
    return Grid(list(columns), list(columns.values()), where, notices, decimal=DecimalMark.POINT)


def _keep_strays(columns: dict[str, pa.ChunkedArray], strays: pa.ChunkedArray, layout: LogLayout) -> list[str]:
    """Puts the lines that fit nothing among the messages, and returns a notice of them."""
    if not (count := filled_count(strays)):
        return []
    message = "msg" if layout is KEY_VALUE and "msg" in columns and "message" not in columns else layout.rest
    columns[message] = pc.coalesce(strays, columns.get(message, strays))
    example = quoted(strays.drop_null()[0].as_py())
    return [f"Lines that do not fit that layout were kept as text: {count:,} in all, such as {example}."]


def _complete_times(columns: dict[str, pa.ChunkedArray], strays: pa.ChunkedArray, written_by: date) -> list[str]:
    """Gives each time its year, and each stray line the time before it. Returns notices of what was assumed."""
    name = next((name for name in _TIMES if name in columns and filled_count(columns[name])), None)
    if not name:
        return []
    times, assumptions = standard_times(columns[name], written_by)
    columns[name] = pc.if_else(strays.is_valid(), pc.fill_null_forward(times), times)
    return assumptions


def _parts(path: Path, layout: LogLayout, most_rows: int | None) -> Iterator[pa.Table]:
    blocks = _under_their_fields(blocks_of_lines(path, layout.pattern), layout)
    rows, threads = 0, min(THREADS, pa.cpu_count())
    with ThreadPoolExecutor(threads) as pool:
        started = (pool.submit(_entries, *block) for block in blocks)
        # The next block is read while these are split, and waits for the first thread that is free.
        running = list(islice(started, 0 if most_rows else threads))
        while running := [*running, *islice(started, 1)]:
            part = running.pop(0).result()
            rows += len(part)
            limits.check_shape(rows, part.num_columns - 1)
            yield part
            if most_rows and rows >= most_rows:
                return


def _under_their_fields(blocks: Iterator[pa.Array], layout: LogLayout) -> Iterator[tuple[pa.Array, LogLayout]]:
    """Lines with their layout. A server declares its fields again whenever it starts, and they may have changed."""
    for lines in blocks:
        declarations = np.flatnonzero(pc.starts_with(lines, layout.declaration)) if layout.declaration else ()
        for start, end in pairwise(sorted({0, *declarations, len(lines)})):
            if start in declarations:
                layout = layout.with_fields(lines[start].as_py())
            yield lines[start:end], layout


def _entries(lines: pa.Array, layout: LogLayout) -> pa.Table:
    if layout.remark:
        lines = lines.filter(pc.invert(pc.starts_with(lines, layout.remark)))
    found = split_lines(lines, layout.pattern)
    fits = np.asarray(matches(lines, r"^\S*=") if layout is KEY_VALUE else found.is_valid())
    starts = entry_starts(lines, fits) if len(lines) else np.empty(0, np.int64)
    rests = _or_null(joined_lines(rest_of(lines, found), starts))
    firsts = found if len(starts) == len(found) else found.take(starts)
    fields = zip(found.type.names[1:], firsts.flatten()[1:], strict=True)
    columns = {name: _or_null(_unescaped(cells, layout.escaped)) for name, cells in fields}
    if layout.zone and "time" in columns:
        columns["time"] = pc.replace_substring_regex(columns["time"], r"(:\d\d(?:\.\d+)?)$", rf"\1{layout.zone}")
    if (priorities := columns.pop("priority", None)) is not None and "level" not in columns:
        columns["level"] = _levels(priorities)
    strays, rests = _strays_apart(rests, fits[starts])
    if layout.keeps_rest:
        # A pattern's own message goes on with the trace.
        columns[layout.rest] = _followed(columns[layout.rest], rests) if layout.rest in columns else rests
    if layout.pairs:
        columns = _with_pairs(columns, rests, layout.pairs)
    if message := next((name for name in _MESSAGES if name in columns), None):
        columns[message] = _with_repeats_spelled_out(columns[message])
        wanted = [kind for kind in mentions.KINDS if kind not in columns]
        columns |= mentions.mentions_in(columns[message], wanted)
    return pa.table(columns | {_STRAY: strays})


def _with_repeats_spelled_out(messages: pa.Array) -> pa.Array:
    """As rsyslog does, so that such a line says who did what."""
    is_repeat = matches(messages, _REPEATED)
    if not is_repeat.true_count:
        return messages
    repeated = pc.fill_null_forward(pc.if_else(is_repeat, _NULL, messages))
    spelled = pc.binary_join_element_wise(messages, ": [ ", repeated, "]", "")
    return pc.coalesce(pc.if_else(is_repeat, spelled, _NULL), messages)


def _strays_apart(texts: pa.Array, fits: Mask) -> tuple[pa.Array, pa.Array]:
    """The texts that fit nothing, and the others. Each is null where the other is filled."""
    if fits.all():
        return pa.nulls(len(texts), texts.type), texts
    return pc.if_else(fits, _NULL, texts), pc.if_else(fits, texts, _NULL)


def _or_null(cells: pa.Array) -> pa.Array:
    is_blank = pc.is_in(cells, _BLANKS)
    return pc.if_else(is_blank, _NULL, cells) if is_blank.true_count else cells


def _unescaped(cells: pa.Array, escaped: str) -> pa.Array:
    return pc.replace_substring_regex(cells, rf"\\([{re.escape(escaped)}])", r"\1") if escaped else cells


def _followed(texts: pa.Array, rests: pa.Array) -> pa.Array:
    return pc.coalesce(pc.binary_join_element_wise(texts, rests, ""), texts, rests)


def _levels(priorities: pa.Array) -> pa.Array:
    numbers = pc.if_else(matches(priorities, r"^\d{1,3}$"), priorities, _NULL).cast(pa.int64())
    return pa.array(SYSLOG_LEVELS).take(pc.bit_wise_and(numbers, 7))


def _with_pairs(
    columns: dict[str, pa.Array], rests: pa.Array, split: Callable[[str], dict[str, str]]
) -> dict[str, pa.Array]:
    """Where a line's start and its pairs give the same field, the start wins."""
    pairs = tabulate(split(text or "") for text in rests.to_pylist())
    for name in filter(None, pairs.column_names):
        cells = _or_null(pairs[name].cast(pa.string()).combine_chunks())
        columns[name] = pc.coalesce(columns[name], cells) if name in columns else cells
    return columns
