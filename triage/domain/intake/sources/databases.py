"""Running a lead's query on PostgreSQL, MySQL or SQLite: read-only, within a time limit, and a few rows at a time."""

import sqlite3
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError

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
SQLITE_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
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
    }
    with _engine(url, connect_args=options).connect() as database:
        database.exec_driver_sql("SET TRANSACTION READ ONLY")
        database.exec_driver_sql(f"SET LOCAL statement_timeout = {seconds * 1000}")
        yield database


@contextmanager
def _mysql(url: sql.URL, seconds: int) -> Iterator[sql.Connection]:
    engine = _engine(url, connect_args={"connect_timeout": CONNECT_SECONDS, "charset": "utf8mb4"})
    with guarded(str(url.host), seconds + GRACE_SECONDS), _connect_to_mysql(engine) as database:
        is_mariadb = getattr(database.dialect, "is_mariadb", False)
        limit = f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000}"
        database.exec_driver_sql(f"SET SESSION {limit}")
        database.exec_driver_sql("START TRANSACTION READ ONLY")
        yield database


def _connect_to_mysql(engine: sql.Engine) -> sql.Connection:
    try:
        return engine.connect()
    except OSError as error:  # PyMySQL has errors of its own for the network, but not for these files.
        raise CallFailed(f"A certificate or key cannot be read: {error.strerror}.") from None


@contextmanager
def _sqlite(url: sql.URL, seconds: int) -> Iterator[sql.Connection]:
    path, deadline = local_path(str(url.database)), time.monotonic() + seconds
    engine = _engine(url, creator=lambda: sqlite3.connect(f"{path.as_uri()}?mode=ro", CONNECT_SECONDS, uri=True))
    with engine.connect() as database:
        file: Any = database.connection.driver_connection
        file.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in SQLITE_READS else sqlite3.SQLITE_DENY)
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
    return CallFailed(f"The database said: {words.replace(url.password, '***') if url.password else words}")
