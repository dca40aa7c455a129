"""Slack, Teams, PagerDuty and the other services that Apprise reaches."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from detection.errors import InputError
from triage.domain.outgoing.contents import Notification
from triage.infrastructure.outbound import CallFailed, guarded

if TYPE_CHECKING:
    from apprise import NotifyBase

ANSWER_SECONDS = 20
BREAK = "\N{ZERO WIDTH SPACE}"
# Apprise escapes Markdown and HTML, but passes on what services read even in plain text: <!channel>, <at>, @everyone,
# [label](link) and bare links. These stand-ins look the same and mean nothing.
DEFUSED = str.maketrans({"<": "‹", ">": "›", "@": f"@{BREAK}", "]": f"]{BREAK}", "/": f"/{BREAK}"})


def service_name(url: str) -> str:
    """Raises InputError unless messages can go to this Apprise URL."""
    return str(_service(url).service_name)


def send_through(url: str, notification: Notification) -> None:
    service = _service(url)
    with guarded(service.host or "", ANSWER_SECONDS), _signing_out(service):
        # Called directly, the service sends on this thread, which is the one that the guard watches.
        was_taken = service.notify(
            title=notification.title,
            body=f"{notification.text.translate(DEFUSED)}\n{notification.link}",
            body_format="text",
            notify_type="failure" if notification.is_urgent else "info",
        )
        if not was_taken:
            raise CallFailed(f"{service.service_name} could not be reached, or refused the message.")


@contextmanager
def _signing_out(service: "NotifyBase") -> Iterator[None]:
    """Matrix and a few others sign out in their destructors. That call is made here, and never after the guard ends."""
    kind = type(service)
    service.__class__ = type(kind.__name__, (kind,), {"__del__": lambda _: None})
    try:
        yield
    finally:
        if sign_out := getattr(kind, "__del__", None):
            sign_out(service)


def _service(url: str) -> "NotifyBase":
    import apprise  # Only those who use it wait for its many plugins to load.

    # Some URLs can name a template or a key. With these lists empty, no file is read and none is fetched.
    asset = apprise.AppriseAsset(allow_path="", allow_url="", pgp_autogen=False, pem_autogen=False)
    service = apprise.Apprise.instantiate(url, asset=asset)
    if service is None or not service.enabled:
        raise InputError("Apprise does not know this URL. Write it like slack://TokenA/TokenB/TokenC.")
    if not _speaks_http(service):
        raise InputError(f"{service.service_name} is not a web service. Only those can be used.")
    return service


def _speaks_http(service: "NotifyBase") -> bool:
    """The others act on the server itself, such as its desktop or its log, or connect where the guard cannot see."""
    own_classes = [kind for kind in type(service).__mro__ if kind.__module__ != "apprise.plugins.base"]
    return any(hasattr(sys.modules[kind.__module__], "requests") for kind in own_classes)
