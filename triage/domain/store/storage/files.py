"""Stored files, the same way on a disk and in a bucket. A file is never changed, only replaced."""

import errno
import mmap
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO, cast

import pyarrow as pa
from cachetools import LRUCache
from django.core.files.storage import FileSystemStorage, default_storage, storages
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import transaction

CACHE = "cache"
"""The folders of this name hold only what can be made again."""
COPIED_BYTES = 4 * 2**30
"""How much of a bucket each process keeps at hand. More spares downloads, and takes temporary disk space."""
LEAST_BYTES = COPIED_BYTES // 256
"""A smaller copy counts as this large, since each one holds a file descriptor."""

_copies = LRUCache[str, pa.Buffer](COPIED_BYTES, lambda copy: min(max(copy.size, LEAST_BYTES), COPIED_BYTES))
_copies_lock = threading.Lock()


def store_written(name: str, write: Callable[[BinaryIO], None]) -> str:
    """Store what `write` writes, and return its name in the storage."""
    # Django moves this kind of temporary file into place where it can, and copies any other.
    with TemporaryUploadedFile(name, None, 0, None) as file:
        write(cast(BinaryIO, file.file))
        file.size = file.tell()
        file.flush()
        if not _is_on_disk():
            file.seek(0)
            _keep_copy(name, file)
        return default_storage.save(name, file)


def open_stored(name: str) -> pa.Buffer:
    """The file's bytes, which stay readable after it is deleted. Raises FileNotFoundError if it is gone already."""
    if _is_on_disk():
        try:
            # Windows cannot delete a file while any process has it mapped.
            with (pa.OSFile if os.name == "nt" else pa.memory_map)(default_storage.path(name)) as file:
                return file.read_buffer()
        except OSError as error:
            # Arrow's message holds the path on the server, which people must not be shown.
            raise OSError(error.errno, os.strerror(error.errno or errno.EIO)) from error
    with _copies_lock:
        if (copy := _copies.get(name)) is not None:
            return copy
    try:
        with default_storage.open(name) as stored:
            return _keep_copy(name, stored)
    except Exception as error:  # Each storage has an error of its own for a file that goes while it is fetched.
        if default_storage.exists(name):
            raise
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT)) from error


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """A path for the length of the block: the file itself, or a temporary copy of one in a bucket."""
    if _is_on_disk():
        yield Path(default_storage.path(name))
        return
    with tempfile.TemporaryDirectory(prefix="triage-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "copy")
        with default_storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        yield path


def delete_files(names: Iterable[str]) -> None:
    for name in names:
        with _copies_lock:
            _copies.pop(name, None)
        default_storage.delete(name)


def delete_on_commit(names: Iterable[str]) -> None:
    """A failure is only logged: the records are right, and the daily tidying finds files that none of them names."""
    transaction.on_commit(partial(delete_files, list(names)), robust=True)


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in folders:
            delete_folder(f"{folder}/{name}")
        delete_files(f"{folder}/{name}" for name in files)
        default_storage.delete(folder)


def _is_on_disk() -> bool:
    return isinstance(storages["default"], FileSystemStorage)


def _keep_copy(name: str, source: IO[bytes]) -> pa.Buffer:
    """The copy has no name, so its space is freed when its last reader lets go, however the process ends."""
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(source, file)
        file.flush()
        copy = pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    with _copies_lock:
        _copies[name] = copy
    return copy
