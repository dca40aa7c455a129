"""Servers on loopback that take what Triage sends, and a network in which nothing else can be reached."""

import json
import os
import socket
import threading
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing.util import get_temp_dir

import pytest
from aiosmtpd.controller import Controller

from tests.support.programs import free_port
from triage.domain.outgoing.deliveries import deliver_next, receivers_with_work
from triage.infrastructure.outbound import Allowed

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Received:
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Answers with `status`, once `may_answer` is set. With a `location`, that is a redirect."""

    def __init__(self):
        self.received, self.status, self.location = [], 200, None
        self.answer, self.retry_after = b"ok", None
        self.may_answer = threading.Event()
        self.may_answer.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["Content-Length"])), receiver.status
                receiver.received.append(Received(self.path, dict(self.headers), body, status))
                receiver.may_answer.wait()
                self.send_response(status)
                if receiver.location:
                    self.send_header("Location", receiver.location)
                if receiver.retry_after:
                    self.send_header("Retry-After", receiver.retry_after)
                self.send_header("Content-Length", str(len(receiver.answer)))
                self.end_headers()
                self.wfile.write(receiver.answer)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self._server.handle_error = lambda *_: None  # A sender that has given up breaks the pipe.
        self.port = self._server.server_port
        self.url = f"http://{LOOPBACK}:{self.port}/hook"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()


class Network:
    """Stands in for the resolver, and lets sockets reach only the test's own servers, whatever the guard does."""

    def __init__(self, settings):
        self.names, self.ports = {LOOPBACK}, set()
        self._settings = settings
        self.servers = []

    def receiver(self, *, allowed=True):
        self.servers.append(receiver := Receiver())
        self.open(receiver.port, allowed=allowed)
        return receiver

    def open(self, port, *, allowed=True):
        self.ports.add(port)
        if allowed:
            self.allow(f"{LOOPBACK}:{port}")

    def allow(self, entry):
        self._settings.OUTBOUND_ALLOW = [*self._settings.OUTBOUND_ALLOW, Allowed.parse(entry)]

    def resolve(self, host, port, *_, **__):
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (LOOPBACK, int(port or 0)))]


@pytest.fixture
def network(settings, monkeypatch):
    network, real_connect = Network(settings), socket.socket.connect

    def connect(self, address):
        is_own_reader = isinstance(address, str) and address.startswith(get_temp_dir())  # Files are parsed in a child.
        if not (is_own_reader or (address[0] == LOOPBACK and address[1] in network.ports)):
            pytest.fail(f"A socket was aimed at {address}")
        real_connect(self, address)

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(socket, "getaddrinfo", network.resolve)
    monkeypatch.setattr(socket.socket, "connect", connect)
    yield network
    for server in network.servers:
        server.close()


@pytest.fixture
def receiver(network):
    return network.receiver()


@pytest.fixture
def mailbox(network, settings):
    """The messages that a real SMTP server has taken."""
    taken, port = [], free_port()

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            taken.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    network.open(port, allowed=False)
    server = Controller(Handler(), LOOPBACK, port, server_hostname="mail.test")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = LOOPBACK, port
    yield taken
    server.stop()


def deliver():
    """Do the courier's part on this thread."""
    for receiver in receivers_with_work():
        while deliver_next(receiver):
            pass
