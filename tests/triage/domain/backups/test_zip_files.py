import json
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command

from detection.errors import InputError
from triage.domain.backups import records, zip_files
from triage.models import Dataset

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def backup(tmp_path, dataset):
    default_storage.save("datasets/1/rows", ContentFile(b"the rows"))
    zip_files.back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    return tmp_path / "backup.zip"


def rewrite(backup, changes):
    with ZipFile(backup) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | changes
    with ZipFile(backup, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)


def test_a_file_that_arrives_just_before_the_moment_is_copied_too(tmp_path, monkeypatch):
    snapshot = records.snapshot

    def arrive_first():
        monkeypatch.undo()
        default_storage.save("late", ContentFile(b"rows"))
        return snapshot()

    monkeypatch.setattr(records, "snapshot", arrive_first)
    zip_files.back_up(tmp_path / "backup.zip")
    with ZipFile(tmp_path / "backup.zip") as archive:
        assert archive.read("files/late") == b"rows"


def test_neither_an_earlier_backup_nor_an_installation_in_use_is_overwritten(backup):
    with pytest.raises(InputError, match="already exists"):
        zip_files.back_up(backup)
    zip_files.restore(backup)
    with pytest.raises(InputError, match="in use"):
        zip_files.restore(backup)


@pytest.mark.parametrize(
    "damage",
    [
        lambda backup: backup.write_bytes(backup.read_bytes()[:-100]),
        lambda backup: backup.write_bytes(backup.read_bytes().replace(b"the rows", b"bad rows")),
        lambda backup: rewrite(backup, {"records/verdict.jsonl": "{"}),
        lambda backup: rewrite(backup, {"files/../outside": "text"}),
    ],
    ids=["cut short", "changed bytes", "broken record", "path outside the storage"],
)
def test_a_damaged_backup_restores_no_record_and_a_good_one_still_can(backup, damage):
    good = backup.read_bytes()
    damage(backup)
    with pytest.raises(InputError, match="not a whole Triage backup"):
        zip_files.restore(backup)
    assert not Dataset.objects.exists()

    backup.write_bytes(good)
    assert zip_files.restore(backup) == zip_files.Contents(records=1, files=1)


def test_a_backup_from_a_later_version_is_refused(backup):
    rewrite(backup, {"manifest.json": json.dumps({"format": 1, "version": "9.0", "migration": "9999_future"})})
    with pytest.raises(InputError, match=r"made by Triage 9\.0"):
        zip_files.restore(backup)
