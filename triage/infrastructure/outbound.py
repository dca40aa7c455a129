"""Keeps the calls that users set up away from private addresses, unless TRIAGE_OUTBOUND_ALLOW lists them.

The check is made on the address that a socket is about to connect to, through Python's audit hook. So it holds for
any library, after name resolution and redirects, and for a name that resolves differently the second time.
"""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any, Self
from urllib.parse import urlsplit

from django.conf import settings

from detection.errors import InputError

Address = IPv4Address | IPv6Address
GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")


class CallFailed(InputError):
    """The message says why, and holds no secret."""


class NotAllowed(CallFailed):
    def __init__(self, host: object) -> None:
        super().__init__(f"{host} is not a public address. An admin can list it in TRIAGE_OUTBOUND_ALLOW.")


@dataclass(frozen=True)
class Allowed:
    """One entry of the setting: a name, an address or a network. A name or an address may have a port."""

    target: str | IPv4Network | IPv6Network
    port: int | None = None

    @classmethod
    def parse(cls, entry: str) -> Self:
        with suppress(ValueError):
            return cls(ip_network(entry))
        url = urlsplit(f"//{entry}")
        if not url.hostname or url.netloc != entry or "*" in entry:
            raise ValueError(entry)
        with suppress(ValueError):
            return cls(ip_network(url.hostname), url.port)
        return cls(url.hostname.rstrip("."), url.port)

    def covers(self, host: str, address: Address, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if isinstance(self.target, str):
            return self.target == host.lower().rstrip(".") and address in _resolve(host)
        return address in self.target


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
    if wrapped := address.ipv4_mapped or address.sixtofour or translated:
        return is_public(wrapped)
    return address.is_global and address in GLOBAL_UNICAST


def allowed_addresses(host: str, port: int) -> list[str]:
    """For an early answer to a person, and for a library that connects in C, where the hook cannot see it."""
    if not (addresses := _resolve(host)):
        raise CallFailed(f"No host is named {host}. Check the spelling.")
    if not (allowed := [str(address) for address in addresses if _may_call(host, address, port)]):
        raise NotAllowed(host)
    return allowed


@dataclass
class _Call:
    host: str
    closing: ExitStack
    sockets: list[socket.socket] = field(default_factory=list)
    refusal: NotAllowed | None = None
    is_overdue: bool = False

    def connecting(self, connection: socket.socket, target: Any) -> None:
        if self.is_overdue:
            raise TimeoutError
        try:
            is_allowed = _may_call(self.host, ip_address(target[0]), target[1])
        except ValueError:  # A socket file, or a name that would be resolved after this check.
            is_allowed = False
        if not is_allowed:
            self.refusal = NotAllowed(target[0])
            raise PermissionError
        self.refusal = None  # Another of the name's addresses may have been refused.
        # A copy, because TLS takes the socket itself over.
        self.sockets.append(self.closing.enter_context(connection.dup()))

    def cut_off(self) -> None:
        self.is_overdue = True
        for connection in self.sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


_current: ContextVar[_Call | None] = ContextVar("outbound call", default=None)


@contextmanager
def guarded(host: str, seconds: float) -> Iterator[None]:
    """Check each connection that this thread opens in the block, and cut them all when the time is up.

    `host` is the name that the call is meant for. A listed name opens its addresses only to a call for that name.
    """
    _install_hook()
    with ExitStack() as closing:
        call = _Call(host, closing)
        closing.callback(_current.reset, _current.set(call))
        timer = threading.Timer(seconds, call.cut_off)
        timer.daemon = True
        timer.start()
        closing.callback(timer.cancel)
        try:
            yield
        except Exception:
            # Libraries hide these two causes behind errors of their own.
            if call.is_overdue:
                raise CallFailed(f"No whole answer came within {seconds:g} seconds.") from None
            if call.refusal:
                raise call.refusal from None
            raise


@cache
def _install_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("socket.connect", "socket.sendto") and (call := _current.get()):
            call.connecting(*arguments)

    sys.addaudithook(hook)


def _may_call(host: str, address: Address, port: int) -> bool:
    return is_public(address) or any(entry.covers(host, address, port) for entry in settings.OUTBOUND_ALLOW)


def _resolve(host: str) -> list[Address]:
    try:
        return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, ValueError):
        return []
