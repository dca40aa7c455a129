"""Running a lead's query on PostgreSQL, MySQL or SQLite: read-only, within a time limit, and a few rows at a time."""

import re
import sqlite3
import ssl
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from functools import partial
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError
from sqlalchemy.util import asbool

from detection.sentences import excerpt
from triage.domain.intake.sources.access import Access, local_path
from triage.infrastructure.outbound import CallFailed, allowed_addresses, guarded

DRIVERS = {
    "postgresql": "postgresql+psycopg",
    "postgres": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
    "sqlite": "sqlite",
}
TLS_OPTIONS = {
    "postgresql": ("sslmode", "sslrootcert", "sslcrl", "sslcert", "sslkey", "sslpassword"),
    "mysql": ("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key", "ssl_check_hostname", "ssl_verify_cert"),
}
CONNECT_SECONDS = 10
GRACE_SECONDS = 5
"""For the server to stop a query by itself, before its connection is cut."""
ROWS_AT_ONCE = 5000
SQLITE_STEPS_A_CHECK = 100_000


def url_of(access: Access) -> sql.URL:
    with suppress(ArgumentError, ValueError, KeyError):
        url = sql.make_url(access.address)
        url = url.set(drivername=DRIVERS[url.get_backend_name()], password=url.password or access.secret or None)
        # An unescaped @ in the password would put its rest into the host's name, and so into messages.
        is_whole = url.database and (url.drivername == "sqlite" or (url.host and "@" not in url.host))
        # Other options could lead to another host, or let the server read this machine's files.
        if is_whole and set(url.query) <= set(TLS_OPTIONS.get(url.get_backend_name(), ())):
            return url
    options = "; ".join(f"for {name} {', '.join(options)}" for name, options in TLS_OPTIONS.items())
    raise CallFailed(
        "Write the address like postgresql://user@host/database, mysql://user@host/database or "
        f"sqlite:////path/to/file.db. Only these options may follow: {options}."
    )


def label_of(access: Access) -> str:
    url = url_of(access)
    return sql.URL.create(
        url.get_backend_name(), host=url.host, port=url.port, database=url.database
    ).render_as_string()


def check(access: Access) -> None:
    with opened(access, CONNECT_SECONDS) as database:
        # SQLite opens any file, and finds that it is no database only when it reads.
        database.exec_driver_sql(
            "SELECT 1 FROM sqlite_master" if database.dialect.name == "sqlite" else "SELECT 1"
        ).all()


@contextmanager
def opened(access: Access, seconds: int) -> Iterator[sql.Connection]:
    """Raises CallFailed, with the database's own words unless they may quote a cell."""
    url, deadline = url_of(access), time.monotonic() + seconds
    connect = {"postgresql": _postgresql, "mysql": _mysql, "sqlite": _sqlite}[url.get_backend_name()]
    try:
        with connect(url, seconds) as database:
            yield database
    except DBAPIError as error:
        raise (_too_slow(seconds) if time.monotonic() >= deadline else _explained(error, url)) from None


def stream(database: sql.Connection, statement: sql.Select[Any], seconds: int) -> Generator[dict[str, Any]]:
    deadline = time.monotonic() + seconds
    with database.execute(statement, execution_options={"yield_per": ROWS_AT_ONCE}) as result:
        names = list(result.keys())
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise CallFailed(f'The query gives two columns the name "{repeated}". Rename one with AS.')
        for rows in result.partitions():
            # PostgreSQL's own limit starts again at each fetch.
            if time.monotonic() > deadline:
                raise _too_slow(seconds)
            yield from (dict(zip(names, row, strict=True)) for row in rows)


def select_from(query: str) -> sql.Select[Any]:
    """As a subquery it can only be a SELECT. Its colons are escaped, or SQLAlchemy would take them for parameters."""
    inner = query.strip().removesuffix(";").replace(":", r"\:")
    return sql.select(sql.literal_column("*")).select_from(sql.text(f"(\n{inner}\n) AS source"))


@contextmanager
def _postgresql(url: sql.URL, seconds: int) -> Iterator[sql.Connection]:
    host = str(url.host)
    addresses = allowed_addresses(host, url.port or 5432)
    options = {
        # libpq connects in C, unseen by the guard, so it is held to the addresses that were checked.
        "host": ",".join([host] * len(addresses)),
        "hostaddr": ",".join(addresses),
        "port": url.port or 5432,
        "password": url.password or "",  # Left out, it would be PGPASSWORD, which is for Triage's own database.
        "connect_timeout": CONNECT_SECONDS,
        "keepalives_idle": CONNECT_SECONDS,
        "keepalives_interval": CONNECT_SECONDS,
        "application_name": "Triage",
        "client_encoding": "UTF8",
    }
    with _engine(url, connect_args=options).connect() as database:
        database.exec_driver_sql("SET TRANSACTION READ ONLY")
        # The two styles are the only ones that psycopg reads.
        for setting in ("DateStyle = ISO", "IntervalStyle = postgres", f"statement_timeout = {seconds * 1000}"):
            database.exec_driver_sql(f"SET LOCAL {setting}")
        _blank_impossible_times(database.connection.driver_connection)
        yield database


def _blank_impossible_times(connection: Any) -> None:
    """Such as `infinity`, or a year past 9999."""
    import psycopg
    from psycopg.types import datetime as times

    loaders = {"date": times.DateLoader, "timestamp": times.TimestampLoader, "timestamptz": times.TimestamptzLoader}
    for name, strict in loaders.items():

        class Lenient(strict):  # type: ignore[misc,valid-type]
            def load(self, data: Any) -> Any:
                with suppress(psycopg.DataError):
                    return super().load(data)

        connection.adapters.register_loader(name, Lenient)


@contextmanager
def _mysql(url: sql.URL, seconds: int) -> Iterator[sql.Connection]:
    options = {
        "connect_timeout": CONNECT_SECONDS,
        "charset": "utf8mb4",
        "password": str(url.password or "").encode(),  # PyMySQL would encode text as Latin-1.
        "conv": _mysql_conversions(),
        "ssl": _mysql_tls(url.query) if url.query else None,
    }
    engine = _engine(url.set(query={}), connect_args=options)
    with guarded(str(url.host), seconds + GRACE_SECONDS), engine.connect() as database:
        is_mariadb = getattr(database.dialect, "is_mariadb", False)
        limit = f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000}"
        database.exec_driver_sql(f"SET SESSION {limit}")
        database.exec_driver_sql("START TRANSACTION READ ONLY")
        yield database


def _mysql_conversions() -> dict[Any, Any]:
    """A TIME stays as it is written, and an impossible date, such as 0000-00-00, is blank."""
    from pymysql.constants import FIELD_TYPE
    from pymysql.converters import conversions

    def blank_if_impossible(kind: int, text: str) -> date | None:
        value = conversions[kind](text)
        return value if isinstance(value, date) else None

    dates = (FIELD_TYPE.DATE, FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP)
    return conversions | {FIELD_TYPE.TIME: str} | {kind: partial(blank_if_impossible, kind) for kind in dates}


def _mysql_tls(options: Mapping[str, Any]) -> ssl.SSLContext:
    """Given `ssl_verify_cert`, PyMySQL would drop the other options, so it is given the finished context."""
    ca_file, ca_folder = options.get("ssl_ca"), options.get("ssl_capath")
    try:
        is_verified = asbool(options.get("ssl_verify_cert", bool(ca_file or ca_folder)))
        is_name_checked = asbool(options.get("ssl_check_hostname", is_verified))
        context = ssl.create_default_context(cafile=ca_file, capath=ca_folder)
        if "ssl_cert" in options:
            context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"), password="")
    except OSError as error:
        raise CallFailed(f"A certificate or key cannot be read: {error.strerror}.") from None
    except (TypeError, ValueError):
        raise CallFailed("Give each option once. ssl_verify_cert and ssl_check_hostname are true or false.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    context.check_hostname = is_name_checked
    context.verify_mode = ssl.CERT_REQUIRED if is_verified or is_name_checked else ssl.CERT_NONE
    return context


@contextmanager
def _sqlite(url: sql.URL, seconds: int) -> Iterator[sql.Connection]:
    """The file is opened read-only, and `sqlite3` runs no second statement that could attach another."""
    path, deadline = local_path(str(url.database)), time.monotonic() + seconds
    engine = _engine(url, creator=lambda: sqlite3.connect(f"{path.as_uri()}?mode=ro", CONNECT_SECONDS, uri=True))
    with engine.connect() as database:
        file: Any = database.connection.driver_connection
        file.set_progress_handler(lambda: time.monotonic() > deadline, SQLITE_STEPS_A_CHECK)
        yield database


def _engine(url: sql.URL, **options: Any) -> sql.Engine:
    return sql.create_engine(url, poolclass=sql.NullPool, **options)


def _too_slow(seconds: int) -> CallFailed:
    return CallFailed(f"The query passed its time limit of {seconds} s. Narrow it, or index its cursor column.")


def _explained(error: DBAPIError, url: sql.URL) -> CallFailed:
    if isinstance(error, DataError):
        return CallFailed(f"The query met a value that it cannot convert or compute ({type(error.orig).__name__}).")
    words = str(error.orig.args[-1] if error.orig and error.orig.args else error.orig).partition("\n")[0]
    words = words.replace(url.password, "***") if url.password else words
    return CallFailed(f"The database said: {_with_cells_marked(words, error.statement)}")


def _with_cells_marked(words: str, statement: str | None) -> str:
    """What it quotes, and did not get from the query, may be a cell. That may hold quotes, so it runs to the end."""
    for quote in re.finditer(r"""(?<!\w)(['"])(.*?)(?:\1|$)""", words) if statement else ():
        if quote[2] not in str(statement):
            return words[: quote.start()] + excerpt(None, words[quote.start(2) :].removesuffix(quote[1]))
    return words
