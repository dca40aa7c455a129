"""The web server."""

import socket
from contextlib import closing, suppress
from threading import Thread

import click
from django.conf import settings
from django.db import DatabaseError, connection
from django.urls import reverse
from waitress import create_server

from detection.errors import InputError
from triage.domain.store.storage.value_counts import count_ahead
from triage.domain.upkeep.accounts.invitations import first_admin_secret
from triage.wsgi import application

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Requests in hand at once. More lets slow exports crowd out less, and each holds a database connection.
THREADS = 8
OPEN_CONNECTIONS = 500  # A browser keeps about six.
FORM_ALLOWANCE_BYTES = 2**20  # What an upload's request may weigh beyond its file.


def listen(host: str, port: int) -> socket.socket:
    if host not in LOOPBACK and not settings.PUBLIC_URL:
        raise InputError("To serve other machines, set TRIAGE_URL to the address that people will use.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
    host, port = listener.getsockname()[:2]
    settings.LOCAL_URL = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    return listener


def serve_requests(listener: socket.socket) -> None:
    """Print where to go, then answer requests until interrupted."""
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=OPEN_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=settings.MAX_UPLOAD_BYTES + FORM_ALLOWANCE_BYTES,
        # The setting says that a proxy ends HTTPS in front, so no forwarded header has to say so.
        url_scheme="https" if settings.HTTPS else "http",
        clear_untrusted_proxy_headers=False,  # Triage reads X-Forwarded-For itself, from trusted proxies only.
        ident="Triage",
    )
    address = settings.PUBLIC_URL or settings.LOCAL_URL
    reverse("home")  # Imports every view now, so that the first visitor doesn't wait for it.
    Thread(target=_prepare_searches, daemon=True).start()
    if secret := first_admin_secret():
        click.echo(f"Create the first admin with this one-time link: {address}{reverse('join', args=[secret])}")
    click.echo(f"Triage is running at {address}/ with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
    server.run()


def _prepare_searches() -> None:
    """A search that meets the same fault will report it."""
    with closing(connection), suppress(OSError, DatabaseError):
        count_ahead()
