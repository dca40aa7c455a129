"""Opens each request's visit: where it really comes from, and whether it asks to reveal masked values."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.utils.cache import add_never_cache_headers

from triage.domain.core.visits import Visit, visiting


class VisitMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            raise BadRequest("An address cannot hold a NUL character.")
        address = request.META["REMOTE_ADDR"] = client_address(request)  # Where axes and allauth look.
        visit = Visit(address, request.path, asks_to_reveal=_asks_to_reveal(request))
        with visiting(visit):
            response = self.get_response(request)
        if visit.user:
            add_never_cache_headers(response)  # Rows must not stay on the disk of a browser or a proxy.
        return response


def _asks_to_reveal(request: HttpRequest) -> bool:
    """A panel is revealed with the page that loads it."""
    page = QueryDict(request.headers.get("HX-Current-URL", "").partition("#")[0].partition("?")[2])
    return request.GET.get("reveal", page.get("reveal", "")).lower() in ("true", "1")


def client_address(request: HttpRequest) -> str:
    """Only the last forwarded address is the proxy's own word. The client may have written those before it."""
    peer = request.META.get("REMOTE_ADDR", "")
    with suppress(ValueError):
        if any(ip_address(peer) in network for network in settings.TRUSTED_PROXIES):
            return str(ip_address(_without_port(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip())))
    return peer


def _without_port(address: str) -> str:
    """Some gateways send 192.0.2.1:4711, or [2001:db8::1]:4711."""
    is_bare_ipv6 = address.count(":") > 1 and not address.startswith("[")
    return address if is_bare_ipv6 else urlsplit(f"//{address}").hostname or ""
