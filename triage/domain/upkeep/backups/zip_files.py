"""A backup is a zip file: a manifest, each table as lines of JSON, and the stored files but for caches."""

import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.apps import apps
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from pydantic import BaseModel
from pydantic import ValidationError as InvalidManifest

from detection.errors import InputError
from triage.domain.core import clearance
from triage.domain.core.audit import audit
from triage.domain.store.storage.files import CACHE
from triage.domain.store.storage.tidying import unnamed_files
from triage.domain.upkeep.backups import records
from triage.infrastructure.disk import DRAFTS, whole_or_nothing
from triage.infrastructure.migrating import migrate_to_latest
from triage.models import AuditAction, Dataset, User

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
# Each round copies only the files that appeared during the one before, so rounds soon get short.
MOST_ROUNDS = 100
ROW_FILES = {"segment": "path", "upload": "path"}
"""The fields, of any version, that name a file of rows. Without one of those a backup is of no use."""
DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, SuspiciousFileOperation),
    *(KeyError, ValueError, TypeError, AttributeError, OverflowError, ValidationError, IntegrityError, DataError),
)
"""What a damaged archive raises, and what records raise that are not Triage's."""


class Manifest(BaseModel):
    format: int
    version: str
    migration: str
    library_migrations: dict[str, str] = {}
    files: list[str] | None = None
    """Version 0.1 did not list them."""

    @property
    def migrations(self) -> list[tuple[str, str]]:
        return [(records.APP, self.migration), *self.library_migrations.items()]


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
    with whole_or_nothing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        contents = _write(archive)
    audit(AuditAction.BACKUP, None, f"Saved {contents} in {path.resolve()}")
    return contents


def restore(path: Path) -> Contents:
    """Fill an empty installation from a backup made by this version or an earlier one, on either database."""
    if User.objects.exists() or Dataset.objects.exists():
        raise InputError("This installation is in use. Restore into an empty TRIAGE_DATA_DIR and database.")
    try:
        with ZipFile(path) as archive:
            contents = _load(archive)
    except InputError:
        raise
    except DAMAGE as error:
        cause = "it has no manifest of Triage's" if isinstance(error, InvalidManifest) else error
        raise InputError(f"{path} is not a whole Triage backup ({cause}). Nothing was restored.") from error
    finally:
        migrate_to_latest()
    clearance.pause()
    audit(AuditAction.RESTORE, None, f"Restored {contents} from {path.resolve()}")
    return contents


def _write(archive: ZipFile) -> Contents:
    models = records.models_of(apps)
    # A file never changes, is saved before its record, and is deleted after it. So if the copy holds every file
    # that is there both just before and just after a moment, it holds all that the records of that moment name.
    copied: set[str] = set()
    for _ in range(MOST_ROUNDS):
        copied |= _copy_files(archive, _named_files() - copied)
        with records.snapshot():
            if not copied.issuperset(_named_files()):
                continue
            if lost := _named(models, ROW_FILES) - copied:
                raise InputError(
                    f"{len(lost):,} files of rows are not in the storage, such as {min(lost)}. Check that "
                    "TRIAGE_DATA_DIR and TRIAGE_S3_BUCKET are as the server has them. No backup was made."
                )
            for model in models:
                with archive.open(_table_name(model), "w", force_zip64=True) as file:
                    records.dump(model, file)
            archive.writestr(MANIFEST, _manifest(copied).model_dump_json())
            return Contents(sum(model._base_manager.count() for model in models), len(copied))
    raise InputError("Files kept arriving faster than they could be copied. Back up at a quieter time.")


def _manifest(files: set[str]) -> Manifest:
    latest = {app: name for app, name in MigrationLoader(connection).graph.leaf_nodes() if app in records.APPS}
    own = {"format": FORMAT, "version": version("anomaly-triage"), "migration": latest.pop(records.APP)}
    return Manifest(**own, library_migrations=latest, files=sorted(files))


def _copy_files(archive: ZipFile, names: set[str]) -> set[str]:
    return {name for name in sorted(names) if _copy_file(archive, name)}


def _copy_file(archive: ZipFile, name: str) -> bool:
    """False if it has been deleted since it was listed."""
    with ExitStack() as stack:
        try:
            source = stack.enter_context(default_storage.open(name))
            source.seek(0)  # A bucket's file is fetched only now.
        except Exception:  # Each storage has an error of its own for a file that is gone.
            if default_storage.exists(name):
                raise
            return False
        # A ZipInfo of its own stores the file as it is: most are compressed already.
        shutil.copyfileobj(source, stack.enter_context(archive.open(ZipInfo(FILES + name), "w", force_zip64=True)))
    return True


def _named_files() -> set[str]:
    """A file that a killed job left behind may hold someone who has since been erased."""
    return set(_stored_files()) - unnamed_files(Dataset.objects.only("pk"))


def _stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in set(folders) - {DRAFTS, CACHE}:
            yield from _stored_files(f"{folder}{name}/")


def _load(archive: ZipFile) -> Contents:
    """Into the tables as they were then. If anything fails, the installation is left empty."""
    manifest, loader = Manifest.model_validate_json(archive.read(MANIFEST)), MigrationLoader(connection)
    if manifest.format != FORMAT or not all(node in loader.graph.nodes for node in manifest.migrations):
        raise InputError(f"This backup was made by Triage {manifest.version}. Install that version or a later one.")
    for app, migration in manifest.migrations:
        call_command("migrate", app, migration, verbosity=0)
    models = records.models_of(loader.project_state(manifest.migrations).apps)

    entries = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
    files = {entry.removeprefix(FILES) for entry in entries if entry.startswith(FILES)}
    with ExitStack() as unless_loaded:
        for name in sorted(files):
            # In a move to another database the files are there already, and the old one still needs them.
            if default_storage.exists(name):
                continue
            unless_loaded.callback(default_storage.delete, name)
            with archive.open(FILES + name) as source:
                default_storage.save(name, File(source))
        with records.replacing(models):
            for model in models:
                with archive.open(_table_name(model)) as file:
                    records.load(model, file)
            listed = _named(models, {"upload": "source"}) if manifest.files is None else set(manifest.files)
            if lost := (listed | _named(models, ROW_FILES)) - files:
                raise BadZipFile(f"{len(lost):,} of its files are missing, such as {min(lost)}")
        unless_loaded.pop_all()
    return Contents(sum(model._base_manager.count() for model in models), len(files))


def _named(models: Iterable[type[Model]], fields: dict[str, str]) -> set[str]:
    """The files that these fields name, by model."""
    names: set[str] = set()
    for model in models:
        if (field := fields.get(str(model._meta.model_name))) and hasattr(model, field):
            names.update(model._base_manager.exclude(**{field: ""}).values_list(field, flat=True))
    return names


def _table_name(model: type[Model]) -> str:
    return f"records/{model._meta.model_name}.jsonl"
