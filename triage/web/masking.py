"""Passes every page through the last check for card numbers and IBANs."""

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from triage.domain.core.visits import current_visit
from triage.domain.store.privacy.last_check import checked, checked_html

CHECKS = {"text/html": checked_html, "text/plain": checked}


class MaskingMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if current_visit().user is None:
            return response
        add_never_cache_headers(response)  # Rows must not stay on the disk of a browser or a proxy.
        check = CHECKS.get(response.get("Content-Type", "").partition(";")[0])
        if check and isinstance(response, HttpResponse):
            response.content = check(response.text)
        return response
