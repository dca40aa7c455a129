"""Writing a large file into the storage."""

from collections.abc import Callable
from typing import BinaryIO, cast

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile


def store_written(name: str, write: Callable[[BinaryIO], None]) -> str:
    """Store what `write` writes, and return its name in the storage."""
    # Django moves this kind of temporary file into place where it can, and copies any other.
    with TemporaryUploadedFile(name, None, 0, None) as file:
        write(cast(BinaryIO, file.file))
        file.size = file.tell()
        file.flush()
        return default_storage.save(name, file)
