import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from allauth.mfa.totp.internal.auth import TOTP
from allauth.socialaccount.models import SocialAccount
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command

from detection.errors import InputError
from triage.cli.main import main
from triage.domain.core.audit import audit
from triage.domain.upkeep.accounts.protection import has_second_factor
from triage.domain.upkeep.backups import records, zip_files
from triage.models import AuditAction, AuditEvent, Dataset

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def backup(tmp_path, dataset):
    default_storage.save("datasets/1/file", ContentFile(b"the rows"))
    zip_files.back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    default_storage.delete("datasets/1/file")
    return tmp_path / "backup.zip"


def rewrite(backup, changes):
    with ZipFile(backup) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()} | changes
    with ZipFile(backup, "w") as archive:
        for name, content in entries.items():
            if content is not None:
                archive.writestr(name, content)


def garble(backup):
    content = bytearray(backup.read_bytes())
    start = content.index(b"records/dataset.jsonl") + len("records/dataset.jsonl") + 20
    content[start : start + 30] = b"\xff" * 30
    backup.write_bytes(content)


def test_a_backup_of_the_first_release_without_its_files_is_refused(tmp_path):
    backup = Path(shutil.copy(Path(__file__).parents[4] / "system/stored/0.1.0.zip", tmp_path))
    with ZipFile(backup) as archive:
        files = [name for name in archive.namelist() if name.startswith("files/")]
    rewrite(backup, dict.fromkeys(files))
    with pytest.raises(InputError, match="of its files are missing"):
        zip_files.restore(backup)
    assert not Dataset.objects.exists()


def test_second_factors_and_the_audit_log_come_back(tmp_path, analyst):
    TOTP.activate(analyst, "A" * 32)
    SocialAccount.objects.create(user=analyst, provider="sso", uid="1")
    audit(AuditAction.SIGN_IN, analyst)
    zip_files.back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    zip_files.restore(tmp_path / "backup.zip")
    assert (has_second_factor(analyst), SocialAccount.objects.get().user) == (True, analyst)
    assert list(AuditEvent.objects.order_by("pk").values_list("action", flat=True)) == ["sign_in", "restore"]


def test_a_mistyped_data_folder_is_refused_and_not_created(tmp_path):
    typo = tmp_path / "typo"
    result = CliRunner(env={"TRIAGE_DATA_DIR": str(typo)}).invoke(main, ["backup", str(tmp_path / "backup.zip")])
    assert ("no installation" in result.stderr, list(tmp_path.iterdir())) == (True, [])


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


def test_a_file_that_leaves_a_bucket_meanwhile_does_not_stop_the_backup(tmp_path, monkeypatch, bucket):
    for name in ("sources/leaves", "sources/stays"):
        default_storage.save(name, ContentFile(b"rows"))
    copy_files = zip_files._copy_files

    def delete_first(archive, names):
        default_storage.delete("sources/leaves")
        return copy_files(archive, names)

    monkeypatch.setattr(zip_files, "_copy_files", delete_first)
    assert zip_files.back_up(tmp_path / "backup.zip").files == 1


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
        lambda backup: rewrite(backup, {"files/datasets/1/file": None}),
        lambda backup: rewrite(backup, {"manifest.json": '["a browser extension"]'}),
        lambda backup: rewrite(backup, {"records/verdict.jsonl": '{"id": 1, "created_at": "never"}'}),
        lambda backup: rewrite(backup, {"records/verdict.jsonl": '{"id": 1, "alert_id": 7, "user_id": 7}'}),
        garble,
    ],
    ids=[
        *("cut short", "changed bytes", "broken record", "path outside the storage", "no files", "foreign manifest"),
        *("bad value", "dangling record", "garbled table"),
    ],
)
def test_a_damaged_backup_restores_no_record_and_a_good_one_still_can(backup, damage):
    good = backup.read_bytes()
    damage(backup)
    with pytest.raises(InputError, match="not a whole Triage backup"):
        zip_files.restore(backup)
    assert not Dataset.objects.exists()
    assert not default_storage.exists("datasets/1/file")

    backup.write_bytes(good)
    assert zip_files.restore(backup) == zip_files.Contents(records=1, files=1)


def test_a_failed_restore_leaves_the_files_that_were_there(backup):
    default_storage.save("datasets/1/file", ContentFile(b"the rows"))
    rewrite(backup, {"records/verdict.jsonl": "{"})
    with pytest.raises(InputError):
        zip_files.restore(backup)
    assert default_storage.exists("datasets/1/file")


def test_a_backup_from_a_later_version_is_refused(backup):
    rewrite(backup, {"manifest.json": json.dumps({"format": 1, "version": "9.0", "migration": "9999_future"})})
    with pytest.raises(InputError, match=r"made by Triage 9\.0"):
        zip_files.restore(backup)
