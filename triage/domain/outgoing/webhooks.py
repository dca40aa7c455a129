"""Webhooks by the Standard Webhooks specification: setting them up, and posting one message."""

import hmac
import json
import secrets
from base64 import b64decode, b64encode
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from functools import cache
from http import HTTPStatus
from ssl import SSLContext

import httpx
from django.db.models import Count, Q, QuerySet
from django.utils.http import parse_http_date_safe
from django.utils.timezone import now

from detection.errors import InputError
from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.outgoing.audiences import WEBHOOK_EVENTS, check_events
from triage.domain.outgoing.contents import payload_of
from triage.infrastructure.outbound import CallFailed, allowed_addresses, guarded
from triage.infrastructure.sealing import seal, unseal
from triage.models import AuditAction, Dataset, Delivery, User, Webhook

SECRET_PREFIX = "whsec_"
DEFAULT_PORTS = {"https": 443, "http": 80}
ANSWER_SECONDS = 15
"""The shortest wait that the specification recommends."""
OVERLOADED = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT)
"""The answers after which the specification asks a sender to slow down."""
USUAL_REST_SECONDS = 10
LONGEST_REST_SECONDS = 24 * 3600
MAX_WEBHOOKS = 10
"""For one dataset. Each costs every verdict a record."""


class Gone(CallFailed):
    """Trying again is no use until a lead asks for it."""


def add_webhook(
    user: User, dataset: Dataset, url: str, events: Collection[str], *, name: str = "", with_cells: bool = False
) -> tuple[Webhook, str]:
    """Returns the signing secret too, which is never shown again."""
    require(user, Permission.MANAGE, dataset)
    check_events(events, WEBHOOK_EVENTS, at_least_one=True)
    # Many receivers put their secret in the path.
    label = str(_checked(url).copy_with(userinfo=b"", raw_path=b"/", fragment=None))
    secret = SECRET_PREFIX + b64encode(secrets.token_bytes(32)).decode()
    with locked(dataset):
        require(user, Permission.MANAGE, dataset)  # They may have left while the address was looked up.
        if dataset.webhooks.count() >= MAX_WEBHOOKS:
            raise InputError(f"A dataset can have {MAX_WEBHOOKS} webhooks. Remove one first.")
        webhook = dataset.webhooks.create(
            owner=user,
            name=name,
            label=label,
            sealed_url=seal(url),
            sealed_secret=seal(secret),
            events=sorted(set(events)),
            with_cells=with_cells,
        )
        record_change(dataset, user, f"Webhook {webhook.pk}", after=webhook.events)
        audit(AuditAction.SETTING, user, f"Webhook {webhook.pk} sends to {httpx.URL(url).host}", dataset)
    return webhook, secret


def remove_webhook(user: User, webhook: Webhook) -> None:
    """Its log and the messages that still wait go with it."""
    require(user, Permission.MANAGE, webhook.dataset)
    with locked(webhook.dataset):
        record_change(webhook.dataset, user, f"Webhook {webhook.pk}", webhook.events, "removed")
        audit(AuditAction.SETTING, user, f"Webhook {webhook.pk} removed", webhook.dataset)
        webhook.delete()


def list_webhooks(dataset: Dataset) -> QuerySet[Webhook]:
    counts = {state: Count("deliveries", filter=Q(deliveries__state=state)) for state in Delivery.State.values}
    return dataset.webhooks.select_related("owner").annotate(**counts).order_by("pk")


def log_of(webhook: Webhook) -> QuerySet[Delivery]:
    return webhook.deliveries.select_related("event").prefetch_related("attempts").order_by("-pk")


def resend(user: User, webhook: Webhook, delivery_id: int | None = None) -> int:
    """Send one message again under its id, or else all that are not delivered. Returns how many.

    It starts a paused webhook again, and takes over a leaver's.
    """
    with locked(webhook.dataset):
        require(user, Permission.MANAGE, webhook.dataset)
        Webhook.objects.filter(pk=webhook.pk).update(is_gone=False, held_until=None)
        if Webhook.objects.filter(pk=webhook.pk, owner=None).update(owner=user):
            audit(AuditAction.SETTING, user, f"Webhook {webhook.pk} taken over", webhook.dataset)
    chosen = ~Q(state=Delivery.State.DELIVERED) if delivery_id is None else Q(pk=delivery_id)
    return webhook.deliveries.filter(chosen).update(state=Delivery.State.WAITING, due_at=now(), tries=0)


def post(webhook: Webhook, delivery: Delivery) -> None:
    """Raises InputError unless the receiver answers with a 2xx. A redirect is a failure, and is not followed."""
    if webhook.owner_id is None:
        raise Gone("Not sent, because whoever chose this address no longer leads the dataset. Resend to take it over.")
    if webhook.is_gone:
        raise Gone("Not sent, because the receiver has answered 410. Resend a message to start again.")
    url = httpx.URL(unseal(webhook.sealed_url))
    body = json.dumps(payload_of(delivery.event, with_cells=webhook.with_cells)).encode()
    headers = _signed_headers(unseal(webhook.sealed_secret), str(delivery.message_id), body)
    try:
        # A proxy from the environment would hide the receiver's address from the guard.
        with (
            guarded(url.raw_host.decode(), ANSWER_SECONDS),
            httpx.Client(verify=_trusted_authorities(), trust_env=False, timeout=ANSWER_SECONDS) as client,
            client.stream("POST", url, content=body, headers=headers) as response,
        ):
            status = response.status_code
    except httpx.ConnectError as error:
        raise CallFailed(f"Could not connect: {error}") from None
    except httpx.HTTPError as error:
        raise CallFailed(f"The receiver gave no proper answer ({type(error).__name__}).") from None
    if status == HTTPStatus.GONE:
        Webhook.objects.filter(pk=webhook.pk).update(is_gone=True)
        raise Gone(f"The receiver answered {status}.")
    if not response.is_success:
        if rest := _rest_asked_by(response):
            Webhook.objects.filter(pk=webhook.pk).update(held_until=now() + rest)
        raise CallFailed(f"The receiver answered {status}.")


def _rest_asked_by(response: httpx.Response) -> timedelta:
    """Retry-After gives seconds or a date."""
    text = response.headers.get("Retry-After", "").strip()
    if text.isdecimal():
        seconds = float(text)
    elif moment := parse_http_date_safe(text):
        seconds = moment - now().timestamp()
    else:
        seconds = USUAL_REST_SECONDS if response.status_code in OVERLOADED else 0
    return timedelta(seconds=min(seconds, LONGEST_REST_SECONDS))


def _signed_headers(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(now().timestamp()))
    key = b64decode(secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "content-type": "application/json",
        "user-agent": "Triage",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


@cache
def _trusted_authorities() -> SSLContext:
    """The usual ones, and the system's for a company's own. Loading them costs more than a delivery."""
    context = httpx.create_ssl_context(trust_env=False)
    context.load_default_certs()
    return context


def _checked(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text)
        if url.scheme in DEFAULT_PORTS and url.host and 0 < (port := url.port or DEFAULT_PORTS[url.scheme]) < 2**16:
            allowed_addresses(url.raw_host.decode(), port)
            return url
    raise InputError("This is not a web address. Write it like https://example.com/hooks/triage.")
