"""Listing and copying the complete files of a folder or an S3 prefix."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from fnmatch import fnmatchcase
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from urllib.parse import urlsplit

from django.utils.timezone import now

from detection.errors import InputError
from triage.domain.intake.sources.access import Access, is_own, local_path
from triage.infrastructure.outbound import CallFailed, guarded
from triage.models import ConnectionKind, Source

# What programs call a file that they are still writing, and the markers that they leave beside their output.
UNFINISHED_ENDINGS = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", "._copying_", "~")
HIDDEN_BEGINNINGS = (".", "_", "~$")
CONNECT_SECONDS = 10


class FileChanged(InputError):
    def __init__(self) -> None:
        super().__init__("The file changed while it was being read. Try again.")


class FileUnreadable(CallFailed):
    """A fault of one file, which must not hold up the others."""


@dataclass(frozen=True, order=True)
class Entry:
    modified: float
    path: str
    size: int
    version: str

    @property
    def name(self) -> str:
        """The path as text that can be stored, even if its bytes are not UTF-8."""
        return os.fsencode(self.path).decode(errors="backslashreplace")


class Folder:
    def __init__(self, access: Access, quiet: timedelta) -> None:
        self._root, self._quiet = local_path(access.address), quiet
        self.label = str(self._root)

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        """Files that nothing has written to for a while. A link that leads out of the folder is passed over."""
        with _explaining_os_errors("The folder", CallFailed):
            os.scandir(self._root).close()
        quiet_since = (now() - self._quiet).timestamp()
        for path in self._root.rglob("*"):
            real = Path(os.path.realpath(path))
            status = _status_of(real) if real.is_relative_to(self._root) and not is_own(real) else None
            # A copying program can set the time of modification back, but not the time of the last change.
            if status and status.st_ctime <= quiet_since:
                yield Entry(status.st_mtime, path.relative_to(self._root).as_posix(), status.st_size, _version(status))

    def copy(self, entry: Entry, target: IO[bytes]) -> None:
        path = self._root / entry.path
        if not path.exists():
            raise FileChanged
        with _explaining_os_errors("It", FileUnreadable), path.open("rb") as file:
            shutil.copyfileobj(file, target)
            if _version(os.fstat(file.fileno())) != entry.version:
                raise FileChanged


class Bucket:
    """An object appears in S3 only when it is whole."""

    def __init__(self, access: Access, seconds: int) -> None:
        url = urlsplit(access.address)
        if url.scheme != "s3" or not url.hostname or url.username:
            raise CallFailed("Write the address like s3://bucket or s3://bucket/folder.")
        if not (access.key_id and access.secret):
            raise CallFailed("A bucket needs an access key id and its secret.")
        if not find_spec("boto3"):
            raise CallFailed("S3 needs the s3 extra. Use ./run, or: uv run --extra s3 triage")
        folder = url.path.strip("/")
        self._access, self._seconds = access, seconds
        self._bucket, self._root = url.netloc, f"{folder}/" if folder else ""
        self.label = f"s3://{self._bucket}/{self._root}"

    def entries(self, prefix: str = "") -> Iterator[Entry]:
        with self._client() as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._root + prefix)
            found = [item for page in pages for item in page.get("Contents", [])]
        for item in found:
            name = item["Key"].removeprefix(self._root)
            yield Entry(item["LastModified"].timestamp(), name, item["Size"], item["ETag"])

    def copy(self, entry: Entry, target: IO[bytes]) -> None:
        with self._client() as client:
            try:
                found = client.get_object(Bucket=self._bucket, Key=self._root + entry.path)
            except client.exceptions.NoSuchKey:
                raise FileChanged from None
            except client.exceptions.InvalidObjectState:
                raise FileUnreadable("It is archived. Restore it in S3.") from None
            except client.exceptions.ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] != HTTPStatus.FORBIDDEN:
                    raise
                raise FileUnreadable("S3 does not let this connection read it (403).") from None
            with closing(found["Body"]) as body:
                if found["ETag"] != entry.version:
                    raise FileChanged
                shutil.copyfileobj(body, target)

    @contextmanager
    def _client(self) -> Iterator[Any]:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError

        access = self._access
        # A proxy from the environment would hide the server's address from the guard.
        config = Config(connect_timeout=CONNECT_SECONDS, retries={"total_max_attempts": 2}, proxies={})
        try:
            with guarded(urlsplit(access.endpoint).hostname or "", self._seconds):
                session = boto3.Session(access.key_id, access.secret, region_name=access.region or "us-east-1")
                with closing(session.client("s3", endpoint_url=access.endpoint or None, config=config)) as client:
                    yield client
        except ClientError as error:
            raise CallFailed(f"S3 answered {error.response['Error']['Code']}.") from None
        except InputError:
            raise
        except (BotoCoreError, ValueError) as error:
            raise CallFailed(f"S3 could not be read ({type(error).__name__}). Check the endpoint.") from None


def place_of(kind: str, access: Access, *, seconds: int = CONNECT_SECONDS, quiet_minutes: int = 0) -> Folder | Bucket:
    return Bucket(access, seconds) if kind == ConnectionKind.S3 else Folder(access, timedelta(minutes=quiet_minutes))


def place_for(source: Source, seconds: int) -> Folder | Bucket:
    connection = source.connection
    return place_of(connection.kind, Access.of(connection), seconds=seconds, quiet_minutes=source.quiet_minutes)


def complete_files(place: Folder | Bucket, pattern: str) -> list[Entry]:
    """Oldest first, so that a later export's values are the ones that stay."""
    folder = pattern[: min(f"{pattern}{wildcard}".index(wildcard) for wildcard in "*?[")].rpartition("/")[0]
    return sorted(entry for entry in place.entries(folder) if entry.size and _is_wanted(entry.name, pattern))


@contextmanager
def scratch_file() -> Iterator[Path]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder, "pulled")


def _is_wanted(name: str, pattern: str) -> bool:
    is_hidden = any(part.startswith(HIDDEN_BEGINNINGS) for part in name.split("/"))
    is_unfinished = name.lower().endswith(UNFINISHED_ENDINGS)
    return fnmatchcase(name.lower(), pattern.lower()) and not (is_hidden or is_unfinished)


def _status_of(path: Path) -> os.stat_result | None:
    """None for anything but a file that is still there."""
    try:
        return path.stat() if path.is_file() else None
    except OSError:
        return None


def _version(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"


@contextmanager
def _explaining_os_errors(subject: str, failure: type[CallFailed]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure(f"{subject} cannot be read: {error.strerror}.") from None
