"""File storage on a local or shared disk."""

import os
import uuid
from datetime import timedelta
from pathlib import Path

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
