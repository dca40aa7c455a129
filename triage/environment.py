"""Reads the installation's settings from the environment, and refuses those that cannot work."""

import os
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env
from platformdirs import user_data_path

SHORTEST_SECRET_KEY = 50  # What Django's deployment check asks for.


def read(name: str) -> str:
    """A blank counts as unset, because Compose passes an unset variable on as a blank."""
    return os.environ.get(name, "").strip()


def read_url(name: str, *schemes: str) -> SplitResult | None:
    if not (text := read(name)):
        return None
    with suppress(ValueError):
        url = urlsplit(text)
        if url.scheme in schemes and url.port != 0:
            return url
    # The value is left out of the message: it may hold a password.
    beginnings = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"{name} must be a URL that starts with {beginnings}. Correct it, or unset it.")


def data_dir() -> Path:
    folder = Path(read("TRIAGE_DATA_DIR") or user_data_path("anomaly-triage", appauthor=False)).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to {folder}: {error.strerror}. Set TRIAGE_DATA_DIR to a folder that you can write to."
        ) from error
    return folder


def secret_key(folder: Path) -> str:
    key = read("TRIAGE_SECRET_KEY") or _stored_secret_key(folder / "secret-key")
    if len(key) < SHORTEST_SECRET_KEY:
        raise ImproperlyConfigured(
            f"The secret key needs at least {SHORTEST_SECRET_KEY} characters. Set TRIAGE_SECRET_KEY to a longer one, "
            f"or unset it and delete {folder / 'secret-key'} to have one generated."
        )
    return key


def _stored_secret_key(path: Path) -> str:
    if not path.exists():
        # A temporary file is its owner's alone. Linking it is atomic, so processes that start together agree.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(SHORTEST_SECRET_KEY))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def public_url() -> SplitResult | None:
    url = read_url("TRIAGE_URL", "https", "http")
    if url and (not url.hostname or url.path.strip("/")):
        raise ImproperlyConfigured("TRIAGE_URL must be a host with no path, such as https://triage.example.com.")
    return url


def database(folder: Path) -> dict[str, Any]:
    if read_url("DATABASE_URL", "postgres", "postgresql", "sqlite"):
        config = Env.db_url_config(read("DATABASE_URL"))
    else:
        config = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(folder / "triage.sqlite3")}
    if config["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured("DATABASE_URL names no database. End it with one, as in postgres://host/triage.")
    if config["ENGINE"].endswith("sqlite3"):
        # Taking the write lock at BEGIN makes writers wait their turn instead of failing with "database is locked".
        options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"}
    else:
        options = {"connect_timeout": 5}
    return config | {"OPTIONS": options | config.get("OPTIONS", {}), "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def broker_url(folder: Path) -> str:
    if read_url("REDIS_URL", "redis", "rediss"):
        return read("REDIS_URL")
    return f"sqla+sqlite:///{folder / 'broker.sqlite3'}"


def file_storage() -> dict[str, Any]:
    if not (bucket := read("TRIAGE_S3_BUCKET")):
        return {"BACKEND": "triage.disk.DiskStorage"}
    if not find_spec("storages"):
        raise ImproperlyConfigured('TRIAGE_S3_BUCKET needs the s3 extra. Install it with: pip install ".[s3]"')
    endpoint = read_url("TRIAGE_S3_ENDPOINT_URL", "https", "http")
    return {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": endpoint.geturl() if endpoint else None,
            "file_overwrite": False,  # As on disk.
            "max_memory_size": 64 * 2**20,  # A larger download spills to a temporary file.
        },
    }


def email() -> dict[str, Any]:
    """Django's EMAIL_* settings. With no mail server there is no host, and nothing is sent."""
    if read_url("TRIAGE_EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl"):
        return Env.email_url_config(read("TRIAGE_EMAIL_URL"))
    return {"EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend", "EMAIL_HOST": ""}
