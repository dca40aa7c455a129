"""File storage on a local or shared disk."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.utils import timezone

DRAFTS = ".drafts"


class DiskStorage(FileSystemStorage):
    """As on S3, a file appears whole or not at all, and once saved it survives a power cut."""

    def _save(self, name: str, content: File) -> str:
        draft_name = f"{DRAFTS}/{uuid.uuid4().hex}"
        draft = Path(self.path(draft_name))
        try:
            super()._save(draft_name, content)  # type: ignore[misc]
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            return self._publish(draft, name)
        finally:
            draft.unlink(missing_ok=True)

    def _publish(self, draft: Path, name: str) -> str:
        Path(self.path(name)).parent.mkdir(parents=True, exist_ok=True)
        while True:
            try:
                # Unlike a rename, a link never replaces a file that another process has just saved.
                Path(self.path(name)).hardlink_to(draft)
            except FileExistsError:
                name = self.get_available_name(name)
            else:
                return name.replace("\\", "/")

    def discard_abandoned_drafts(self) -> None:
        """A process that is killed while it writes leaves its draft behind."""
        for draft in Path(self.path(DRAFTS)).glob("*"):
            if self.get_modified_time(f"{DRAFTS}/{draft.name}") < timezone.now() - timedelta(days=1):
                draft.unlink()


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[BinaryIO]:
    """A new file that only its owner can read, and that gets its name once it is written and on the disk.

    On Linux it has no name at all until then, so a process that is killed leaves no draft behind.
    """
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            descriptor, draft = tempfile.mkstemp(dir=folder)
            with os.fdopen(descriptor, "wb") as file:
                yield from _until_synced(file)
            Path(draft).replace(path)
    else:
        with os.fdopen(descriptor, "wb") as file:
            yield from _until_synced(file)
            # Only when it is given a descriptor does `link` follow the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)


def _until_synced(file: BinaryIO) -> Iterator[BinaryIO]:
    yield file
    file.flush()
    os.fsync(file.fileno())
