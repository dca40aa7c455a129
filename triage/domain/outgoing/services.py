"""Slack, Teams, PagerDuty and the other services that Apprise reaches."""

import math
from bisect import bisect_right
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
ACT_ON_THIS_MACHINE = {"blink1", "dbus", "glib", "gnome", "macosx", "swiftdialog", "syslog", "windows"}
OTHER_PROTOCOLS = {"amqp", "aprs", "deltachat", "growl", "irc", "mailto", "mqtt", "rsyslog", "smpp", "xmpp"}
NOT_WEB_SERVICES = ACT_ON_THIS_MACHINE | OTHER_PROTOCOLS
"""Apprise does not mark these plugins, so a test holds this list to the version that is installed."""
HEADING_ROOM = 16
"""For the markup with which Apprise joins a title to the body."""


def service_name(url: str) -> str:
    """Raises InputError unless messages can go to this Apprise URL."""
    return str(_service(url).service_name)


def send_through(url: str, notification: Notification) -> None:
    service = _service(url)
    with guarded(service.host or "", ANSWER_SECONDS), _signing_out(service):
        # Called directly, the service sends on this thread, which is the one that the guard watches.
        was_taken = service.notify(
            title=notification.title,
            body=_body_for(service, notification),
            body_format="text",
            notify_type="failure" if notification.is_urgent else "info",
        )
        if not was_taken:
            raise CallFailed(f"{service.service_name} could not be reached, or refused the message.")


def _body_for(service: "NotifyBase", notification: Notification) -> str:
    """The text is cut to fit the service's limit once it is escaped. Apprise itself would cut the link off."""
    from apprise.conversion import convert_between

    def body(length: int) -> str:
        text = notification.text if length == len(notification.text) else f"{notification.text[:length]}…"
        whole = f"{text.translate(DEFUSED)}\n{notification.link}"
        return whole.replace("\n", " ") if service.body_max_line_count else whole

    def size(length: int) -> int:
        sent = notification.title + convert_between("text", service.resolve_format("text"), body(length))
        return HEADING_ROOM + len(sent.encode() if service.maxlen_in_bytes else sent)

    lengths_that_fit = bisect_right(range(len(notification.text) + 1), service.body_maxlen or math.inf, key=size)
    return body(max(lengths_that_fit - 1, 0))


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
    if service.schemas() & NOT_WEB_SERVICES:
        raise InputError(f"{service.service_name} is not a web service. Only those can be used.")
    return service
