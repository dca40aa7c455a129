import errno
import os

import pytest
from django.core.files.base import ContentFile

from triage.infrastructure.disk import DRAFTS, DiskStorage


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    class FillsTheDisk(ContentFile):
        def chunks(self):
            yield b"half"
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        DiskStorage(tmp_path).save("rows/1.parquet", FillsTheDisk(b""))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_two_writers_of_one_name_both_keep_their_files(tmp_path):
    storage = DiskStorage(tmp_path)

    class Overtaken(ContentFile):
        def chunks(self):
            storage.save("rows/1.parquet", ContentFile(b"first"))
            yield b"second"

    name = storage.save("rows/1.parquet", Overtaken(b""))
    assert [(tmp_path / name).read_bytes() for name in ("rows/1.parquet", name)] == [b"first", b"second"]


def test_only_old_drafts_are_discarded(tmp_path):
    (tmp_path / DRAFTS).mkdir()
    old, new = tmp_path / DRAFTS / "old", tmp_path / DRAFTS / "new"
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    DiskStorage(tmp_path).discard_abandoned_drafts()
    assert (old.exists(), new.exists()) == (False, True)
