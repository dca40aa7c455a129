"""Sending a request to each of many addresses, as one person."""

from django.db import transaction
from django.test import Client

from triage.domain.upkeep.accounts.tokens import create_token

PAGE_METHODS = ("GET", "POST")
API_METHODS = (*PAGE_METHODS, "PUT", "PATCH", "DELETE")


def walk(user, places, methods=None, *, checks_csrf=False):
    """Each request meets the same database. A view that fails gives its 500, so that one run shows them all."""
    client = Client(checks_csrf, raise_request_exception=False)
    token = {"Authorization": f"Token {create_token(user, 'walk')}"} if user else {}
    if user:
        client.force_login(user)
    session = client.cookies.output(header="", attrs=[], sep=";")
    for address in places:
        headers, body = (token, '{"name": "Walk"}') if address.is_api else ({}, "")
        allowed = ", ".join(API_METHODS)
        for method in methods or (API_METHODS if address.is_api else PAGE_METHODS):
            if method not in allowed:
                continue
            client.cookies.load(session)
            with transaction.atomic():
                response = client.generic(method, address.path, body, "application/json", headers=headers)
                response.data = response.getvalue()
                response.body = response.data.decode(errors="replace")
                transaction.set_rollback(True)
            allowed = response.get("Allow", allowed)
            yield address, method, response
