"""The domain's refusals as messages on the page that the user came from."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from detection.errors import InputError
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.store.privacy.reader import refusal_text
from triage.web.access import Request

STATUSES = {InputError: 400, NotFound: 404, Conflict: 409}


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), None)
        if status is None:
            return None
        if request.htmx:
            return HttpResponse(refusal_text(error), status=status, content_type="text/plain; charset=utf-8")
        if isinstance(error, NotFound):
            return render(request, "404.html", status=status)
        messages.error(request, refusal_text(error))
        return go_back(request)


def go_back(request: Request) -> HttpResponse:
    back = request.headers.get("Referer", "")
    # Sending a refused GET back to itself would never end.
    is_loop = request.method == "GET" and back == request.build_absolute_uri()
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) and not is_loop else "home")
