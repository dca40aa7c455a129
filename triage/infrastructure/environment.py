"""Reads the installation's settings from the environment, and refuses those that cannot work."""

import os
import secrets
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env
from platformdirs import user_data_path

from triage.infrastructure.outbound import Allowed

SHORTEST_SECRET_KEY = 50  # What Django's deployment check asks for.
REDIS_TLS_OPTIONS = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_cert_reqs", "ssl_check_hostname"}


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


def data_dir_named() -> Path:
    return Path(read("TRIAGE_DATA_DIR") or user_data_path("anomaly-triage", appauthor=False)).expanduser().resolve()


def data_dir() -> Path:
    """Created if it is not there."""
    folder = data_dir_named()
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
        # With secure_delete, what is deleted is overwritten, and does not linger in the file's free pages.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON"
        options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    else:
        options = {"connect_timeout": 5}
    return config | {"OPTIONS": options | config.get("OPTIONS", {}), "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def broker_url() -> str:
    """In the form that Celery's library reads, which checks no certificate unless it is told to."""
    if not (url := read_url("REDIS_URL", "redis", "rediss")):
        return "sqla+sqlite:///broker.sqlite3"
    options = dict(parse_qsl(url.query))
    number = options.pop("db", url.path.strip("/")) or "0"
    is_secure = url.scheme == "rediss"
    if not number.isdecimal() or ";" in url.netloc or options.keys() - (REDIS_TLS_OPTIONS if is_secure else set()):
        raise ImproperlyConfigured(
            "REDIS_URL must look like redis://:password@host:6379/0, with any ; in the password written as %3B. "
            f"A rediss:// one may also have the options {', '.join(sorted(REDIS_TLS_OPTIONS))}."
        )
    if is_secure:
        is_checked = options.setdefault("ssl_cert_reqs", "required") not in ("none", "CERT_NONE")
        options.setdefault("ssl_check_hostname", str(is_checked))
    return url._replace(path=f"/{number}", query=urlencode(options)).geturl()


def trusted_proxies(*, https: bool) -> list[IPv4Network | IPv6Network]:
    """HTTPS means that there is a proxy, and unless the admin says otherwise it is on this machine."""
    text = read("TRIAGE_TRUSTED_PROXIES") or ("127.0.0.1, ::1" if https else "")
    try:
        return [ip_network(word, strict=False) for word in text.replace(",", " ").split()]
    except ValueError as error:
        raise ImproperlyConfigured("TRIAGE_TRUSTED_PROXIES must list networks, like 10.0.0.0/8.") from error


def idle_seconds() -> int:
    minutes = read("TRIAGE_IDLE_MINUTES") or "30"
    if not (minutes.isdecimal() and 1 <= int(minutes) <= 720):
        raise ImproperlyConfigured("TRIAGE_IDLE_MINUTES must be a whole number from 1 to 720.")
    return 60 * int(minutes)


def single_sign_on() -> dict[str, Any]:
    """allauth's SOCIALACCOUNT_PROVIDERS, and the OIDC_* settings that say who gets in."""
    url, only = read_url("TRIAGE_OIDC_URL", "https", "http"), read("TRIAGE_OIDC_ONLY").lower()
    if only not in ("", "true", "false", "1", "0"):
        raise ImproperlyConfigured("TRIAGE_OIDC_ONLY must be true or false.")
    rules = {"OIDC_ONLY": only in ("true", "1"), "OIDC_GROUPS_CLAIM": read("TRIAGE_OIDC_GROUPS_CLAIM") or "groups"}
    if url is None:
        if rules["OIDC_ONLY"]:
            raise ImproperlyConfigured("TRIAGE_OIDC_ONLY would let nobody in without TRIAGE_OIDC_URL.")
        return rules | {"OIDC_ROLES": {}}
    if url.scheme == "http" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise ImproperlyConfigured("TRIAGE_OIDC_URL must start with https://, or anyone on the way could sign in.")
    client = {"client_id": read("TRIAGE_OIDC_CLIENT_ID"), "secret": read("TRIAGE_OIDC_CLIENT_SECRET")}
    if not all(client.values()):
        raise ImproperlyConfigured("TRIAGE_OIDC_URL needs TRIAGE_OIDC_CLIENT_ID and TRIAGE_OIDC_CLIENT_SECRET.")
    options = {
        "server_url": url.geturl().rstrip("/"),
        "scope": ["openid", "profile", "email", *read("TRIAGE_OIDC_SCOPES").split()],
        "oauth_pkce_enabled": True,
    }
    app = client | {"provider_id": "sso", "name": "single sign-on", "settings": options}
    return rules | {"OIDC_ROLES": _group_roles(), "SOCIALACCOUNT_PROVIDERS": {"openid_connect": {"APPS": [app]}}}


def _group_roles() -> dict[str, str]:
    # A group's own name may hold commas and equals signs, as a directory's do.
    pairs = [pair.rpartition("=") for pair in read("TRIAGE_OIDC_ROLES").split(";") if pair.strip()]
    roles = {group.strip(): role.strip() for group, _, role in pairs}
    if not roles or "" in roles or set(roles.values()) - {"admin", "lead", "analyst", "viewer"}:
        raise ImproperlyConfigured("TRIAGE_OIDC_ROLES must give groups their roles, like it=admin;fraud team=analyst.")
    return roles


def file_storage() -> dict[str, Any]:
    if not (bucket := read("TRIAGE_S3_BUCKET")):
        return {"BACKEND": "triage.infrastructure.disk.DiskStorage"}
    if not find_spec("storages"):
        raise ImproperlyConfigured("TRIAGE_S3_BUCKET needs the s3 extra. Use ./run, or: uv run --extra s3 triage")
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


def outbound_allow() -> list[Allowed]:
    try:
        return [Allowed.parse(entry) for entry in read("TRIAGE_OUTBOUND_ALLOW").replace(",", " ").split()]
    except ValueError:
        raise ImproperlyConfigured(
            "TRIAGE_OUTBOUND_ALLOW must list hosts or networks, such as db.internal, cards.internal:8443, 10.2.0.0/16."
        ) from None


def email() -> dict[str, Any]:
    """Django's EMAIL_* settings. With no mail server there is no host, and nothing is sent."""
    if read_url("TRIAGE_EMAIL_URL", "smtp", "smtp+tls", "smtp+ssl"):
        return Env.email_url_config(read("TRIAGE_EMAIL_URL"))
    return {"EMAIL_BACKEND": "django.core.mail.backends.dummy.EmailBackend", "EMAIL_HOST": ""}
