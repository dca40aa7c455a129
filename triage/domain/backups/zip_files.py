"""A backup is a zip file: a manifest, each table as lines of JSON, and every stored file."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.apps import apps
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from detection.errors import InputError
from triage.disk import DRAFTS
from triage.domain import clearance
from triage.domain.backups import records
from triage.models import Dataset, User

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
# Each round copies only the files that appeared during the one before, so rounds soon get short.
MOST_ROUNDS = 100


@dataclass(frozen=True)
class Contents:
    records: int
    files: int

    def __str__(self) -> str:
        return f"{self.records:,} records and {self.files:,} files"


def back_up(path: Path) -> Contents:
    """Copy the installation as of one moment, while people go on working."""
    if path.exists():
        raise InputError(f"{path} already exists. Choose another name.")
    # The draft is its owner's alone, and takes the name only when it is whole.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                contents = _write(archive)
            os.fsync(file.fileno())
        draft.replace(path)
    return contents


def restore(path: Path) -> Contents:
    """Fill an empty installation from a backup made by this version or an earlier one, on either database."""
    if User.objects.exists() or Dataset.objects.exists():
        raise InputError("This installation is in use. Restore into an empty TRIAGE_DATA_DIR and database.")
    try:
        with ZipFile(path) as archive:
            return _read(archive)
    except (BadZipFile, KeyError, json.JSONDecodeError, SuspiciousFileOperation) as error:
        raise InputError(f"{path} is not a whole Triage backup ({error}). Nothing was restored.") from error


def _write(archive: ZipFile) -> Contents:
    models = records.models_of(apps)
    # A file never changes, is saved before its record, and is deleted after it. So if the copy holds every file
    # that is there both just before and just after a moment, it holds all that the records of that moment name.
    copied: set[str] = set()
    for _ in range(MOST_ROUNDS):
        copied |= _copy_files(archive, set(_stored_files()) - copied)
        with records.snapshot():
            if not copied.issuperset(_stored_files()):
                continue
            for model in models:
                with archive.open(_table_name(model), "w", force_zip64=True) as file:
                    records.dump(model, file)
            [(_, migration)] = MigrationLoader(connection).graph.leaf_nodes(records.APP)
            manifest = {"format": FORMAT, "version": version("anomaly-triage"), "migration": migration}
            archive.writestr(MANIFEST, json.dumps(manifest))
            return Contents(sum(model._base_manager.count() for model in models), len(copied))
    raise InputError("Files kept arriving faster than they could be copied. Back up at a quieter time.")


def _copy_files(archive: ZipFile, names: set[str]) -> set[str]:
    copied = set()
    for name in sorted(names):
        # A ZipInfo of its own stores the file as it is: most are compressed already.
        entry = ZipInfo(FILES + name)
        with (
            suppress(FileNotFoundError),
            default_storage.open(name) as source,
            archive.open(entry, "w", force_zip64=True) as target,
        ):
            shutil.copyfileobj(source, target)
            copied.add(name)
    return copied


def _stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in set(folders) - {DRAFTS}:
            yield from _stored_files(f"{folder}{name}/")


def _read(archive: ZipFile) -> Contents:
    manifest, loader = json.loads(archive.read(MANIFEST)), MigrationLoader(connection)
    if manifest["format"] != FORMAT or (records.APP, manifest["migration"]) not in loader.graph.nodes:
        raise InputError(f"This backup was made by Triage {manifest['version']}. Install that version or a later one.")

    # Files go first: if anything fails, the installation still counts as empty, and restoring can be tried again.
    files = [entry for entry in archive.infolist() if entry.filename.startswith(FILES)]
    for entry in files:
        name = entry.filename.removeprefix(FILES)
        default_storage.delete(name)
        with archive.open(entry) as source:
            default_storage.save(name, File(source))

    # Load into the tables as they were then, and let the migrations bring them up to date.
    call_command("migrate", records.APP, manifest["migration"], verbosity=0)
    models = records.models_of(loader.project_state((records.APP, manifest["migration"])).apps)
    with records.replacing(models):
        for model in models:
            with archive.open(_table_name(model)) as file:
                records.load(model, file)
    contents = Contents(sum(model._base_manager.count() for model in models), len(files))
    call_command("migrate", verbosity=0)
    clearance.pause()
    return contents


def _table_name(model: type[Model]) -> str:
    return f"records/{model._meta.model_name}.jsonl"
