"""Runs a parser in a child process, so that no file can take the memory or the time of the one that asked.

The table comes back as Arrow buffers and JSON, which cannot carry code, whatever the file did to the child.
"""

import gc
import itertools
import json
import multiprocessing
import os
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa

from detection.arrays import THREADS
from detection.errors import InputError
from detection.tables.limits import Allowance
from detection.tables.table import Column, ColumnType, DateOrder, DecimalMark, Format, Layout, Question, Table

WATCH_SECONDS = 0.02
"""Between two looks at the child, it can take about 100 MB more."""
_ERRORS = {error.__name__: error for error in (InputError, OSError, RuntimeError)}
_children = threading.BoundedSemaphore(2)

Meanwhile = Callable[[], object] | None
"""Brief work of the caller's, done once the child has started. If it raises, the child is stopped."""


def run_capped(parse: Callable[[], Table], allowance: Allowance, meanwhile: Meanwhile = None) -> Table:
    """Raises InputError if `parse` takes more than its allowance."""
    with _children, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        child = _context().Process(target=_run, args=(parse, allowance, folder))
        child.start()
        try:
            _watch(child, allowance, meanwhile)
        finally:
            child.kill()
            child.join()
        if child.exitcode == 1:  # Python's own code for an exception, which `_run` would have caught.
            raise RuntimeError("The parser's process could not start. It has printed why.")
        if child.exitcode:  # The system ends a process whose allocation fails, and the libraries abort.
            raise InputError(allowance.memory_message)
        result = json.loads((folder / "result").read_bytes())
        if "error" in result:
            raise _ERRORS[result["error"]](*result["arguments"])
        return _load(result, folder)


def _context() -> Any:
    """A fork takes milliseconds, but is safe only without threads. A server forks from a helper that has none."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(["detection.tables.parsing", __name__])
    return multiprocessing.get_context("forkserver")


def _watch(child: BaseProcess, allowance: Allowance, meanwhile: Meanwhile) -> None:
    """Resident memory is watched, since a limit on address space would also count what Arrow only reserves."""
    deadline = time.monotonic() + allowance.seconds
    inherited = _resident(child)
    if meanwhile:
        meanwhile()
    while child.is_alive():
        if _resident(child) - inherited > allowance.memory:
            raise InputError(allowance.memory_message)
        if time.monotonic() > deadline:
            raise InputError(allowance.time_message)
        child.join(WATCH_SECONDS)
    child.join()


def _resident(child: BaseProcess) -> int:
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(child.pid).memory_info().rss
    return 0


def _run(parse: Callable[[], Table], allowance: Allowance, folder: Path) -> None:
    tempfile.tempdir = str(folder)  # So that a child that is killed leaves nothing behind.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Rust libraries print their panics.
    gc.disable()
    # Arrow would obey OMP_NUM_THREADS, which is meant for other libraries.
    pa.set_cpu_count(max(pa.cpu_count(), THREADS))
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        result = _dump(parse(), folder)
    except InputError as error:
        result = {"error": "InputError", "arguments": error.args}
    except MemoryError:
        result = {"error": "InputError", "arguments": [allowance.memory_message]}
    except OSError as error:
        result = {"error": "OSError", "arguments": error.args}
    except Exception:
        result = {"error": "RuntimeError", "arguments": [f"The parser failed:\n{traceback.format_exc()}"]}
    (folder / "result").write_text(json.dumps(result))
    os._exit(0)  # What a fork inherited, such as open connections, is the parent's to close.


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _dump(table: Table, folder: Path) -> dict[str, Any]:
    """Each column in a file of its own. Cells that are the same as written and as typed are stored once."""
    respelled = [name for name in table.names if not _are_same(table.written[name], table.values[name])]
    columns = [*table.values.columns, *table.written.select(respelled).columns, *table.absent.values(), table.rows]
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(_write_column, columns, _column_files(folder)))
    return {
        "columns": [vars(column) for column in table.columns],
        "respelled": respelled,
        "absent": list(table.absent),
        "notices": table.notices,
        "questions": [asdict(question) for question in table.questions],
        "layout": asdict(table.layout),
    }


def _are_same(written: pa.ChunkedArray, typed: pa.ChunkedArray) -> bool:
    """Arrow would compare floats one by one even with themselves, and typing can only blank them."""
    if written.type == typed.type == pa.float64():
        return written.null_count == typed.null_count
    return written.equals(typed)


def _load(result: dict[str, Any], folder: Path) -> Table:
    columns, stored = tuple(map(_column, result["columns"])), map(_read_column, _column_files(folder))
    values = {column.name: next(stored) for column in columns}
    written = values | {name: next(stored) for name in result["respelled"]}
    absent = {name: next(stored).to_numpy() for name in result["absent"]}
    layout: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in result["layout"].items()
    }
    layout["format"] = Format(layout["format"])
    return Table(
        columns,
        pa.table(values),
        pa.table(written),
        next(stored).to_numpy(),
        tuple(result["notices"]),
        tuple(Question(**question) for question in result["questions"]),
        Layout(**layout),
        absent,
    )


def _column(fields: dict[str, Any]) -> Column:
    choices = {"type": ColumnType, "decimal": DecimalMark, "date_order": DateOrder}
    fields |= {name: kind(fields[name]) for name, kind in choices.items() if fields[name]}
    return Column(**fields)


def _column_files(folder: Path) -> Iterator[str]:
    return (str(folder / str(number)) for number in itertools.count())


def _write_column(cells: pa.ChunkedArray | np.ndarray, path: str) -> None:
    table = pa.table({"cells": cells})
    with pa.OSFile(path, "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
        # NumPy can use numbers where they lie, if they are in one piece.
        writer.write_table(table if table[0].type == pa.string() else table.combine_chunks())


def _read_column(path: str) -> pa.ChunkedArray:
    # Windows cannot delete a file that is mapped.
    with pa.OSFile(path) if sys.platform == "win32" else pa.memory_map(path) as file:
        return pa.ipc.open_stream(file).read_all()[0]
