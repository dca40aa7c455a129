"""A new secret on its way to the page that shows it. Reloading that page makes no second one."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

COOKIE = "shown_once"
SECONDS_KEPT = 60


def with_secret(request: HttpRequest, redirect: HttpResponse, secret: str, purpose: str) -> HttpResponse:
    """A cookie carries it, because the session would write it to the database."""
    shown = json.dumps({"secret": secret, "purpose": purpose})
    options = {"max_age": SECONDS_KEPT, "secure": request.is_secure(), "httponly": True, "samesite": "Strict"}
    redirect.set_signed_cookie(COOKIE, shown, salt=str(request.user.pk), **options)
    return redirect


def render_with_secret(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    shown = request.get_signed_cookie(COOKIE, "{}", salt=str(request.user.pk), max_age=SECONDS_KEPT)
    response = render(request, template, context | json.loads(shown or "{}"))
    add_never_cache_headers(response)
    if COOKIE in request.COOKIES:
        response.delete_cookie(COOKIE)
    return response
