"""Runs a parser in a child process, so that no file can take the memory or the time of the one that asked."""

import gc
import mmap
import multiprocessing
import os
import pickle
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

import psutil
import pyarrow as pa

from detection.errors import InputError
from detection.tables.limits import Allowance

T = TypeVar("T")

WATCH_SECONDS = 0.02
"""Between two looks at the child, it can take about 100 MB more."""
MAPPED_BYTES = 2**16
"""A buffer this large is mapped from the child's file, and a smaller one is copied."""
_children = threading.BoundedSemaphore(2)


def run_capped(parse: Callable[[], T], allowance: Allowance) -> T:
    """The result of `parse`, which must be picklable. Raises InputError if it takes more than its allowance."""
    with _children, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        child = _context().Process(target=_run, args=(parse, folder))
        child.start()
        try:
            _watch(child, allowance)
        finally:
            child.kill()
            child.join()
        if child.exitcode:  # The system ends a process whose allocation fails, and the libraries abort.
            raise InputError(allowance.memory_message)
        result = _load(folder)
    if isinstance(result, MemoryError):
        raise InputError(allowance.memory_message)
    if isinstance(result, Exception):
        raise result
    return result


def _context() -> Any:
    """A fork takes milliseconds, but is safe only without threads. A server forks from a helper that has none."""
    if sys.platform == "linux" and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    multiprocessing.set_forkserver_preload(["detection.tables.parsing", __name__])
    return multiprocessing.get_context("forkserver")


def _watch(child: BaseProcess, allowance: Allowance) -> None:
    """Resident memory is watched, since a limit on address space would also count what Arrow only reserves."""
    deadline = time.monotonic() + allowance.seconds
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(child.pid)
        inherited = process.memory_info().rss
        while child.is_alive():
            if process.memory_info().rss - inherited > allowance.memory:
                raise InputError(allowance.memory_message)
            if time.monotonic() > deadline:
                raise InputError(allowance.time_message)
            child.join(WATCH_SECONDS)
    child.join()


def _run(parse: Callable[[], object], folder: Path) -> None:
    tempfile.tempdir = str(folder)  # So that a child that is killed leaves nothing behind.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Rust libraries print their panics.
    gc.disable()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        result = parse()
    except InputError as error:
        result = error
    except MemoryError:
        result = MemoryError()
    except Exception:
        result = RuntimeError(f"The parser failed:\n{traceback.format_exc()}")
    try:
        _dump(result, folder)
    except OSError as error:
        (folder / "result").write_bytes(pickle.dumps(error))
    os._exit(0)  # What a fork inherited, such as open connections, is the parent's to close.


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _dump(result: object, folder: Path) -> None:
    """Arrow's large buffers go to a file as they are, each once, however many columns share it."""
    places: dict[tuple[int, int], int] = {}
    with (folder / "result").open("wb") as file, (folder / "buffers").open("wb") as buffers:

        class Pickler(pickle.Pickler):
            def persistent_id(self, part: object) -> tuple[int, int] | None:
                if not isinstance(part, pa.Buffer) or part.size < MAPPED_BYTES:
                    return None
                if (part.address, part.size) not in places:
                    places[part.address, part.size] = buffers.tell()
                    buffers.write(part)
                    buffers.write(bytes(-part.size % 64))  # Arrow's alignment
                return places[part.address, part.size], part.size

        Pickler(file, pickle.HIGHEST_PROTOCOL).dump(result)


def _load(folder: Path) -> Any:
    with (folder / "result").open("rb") as file, (folder / "buffers").open("rb") as buffers:
        # Windows cannot delete a file that is mapped.
        is_mapped = sys.platform != "win32" and os.fstat(buffers.fileno()).st_size > MAPPED_BYTES
        memory = pa.py_buffer(mmap.mmap(buffers.fileno(), 0, access=mmap.ACCESS_READ) if is_mapped else buffers.read())

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, place: tuple[int, int]) -> pa.Buffer:
                return memory.slice(*place)

        return Unpickler(file).load()
