"""What people and programs are told when a request fails. Under /api/ it is always JSON with a `detail`."""

import logging
import sys

from django.conf import settings
from django.core.exceptions import BadRequest, DisallowedHost, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from triage.infrastructure.bucket import is_bucket_outage

logger = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if response := _outage(request, error):
            logger.error("A request failed.", exc_info=error)
        return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,}"
        return _plainly(request, 413, f"The body is over {limit} bytes. Send that much as a file.")
    if isinstance(exception, DisallowedHost):
        return _plainly(request, 400, "Triage does not answer under this name. Use the address in TRIAGE_URL.")
    return _plainly(request, 400, str(exception) if isinstance(exception, BadRequest) else "The request is malformed.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _is_api(request):
        return _plainly(request, 404, "There is no such address. They are all listed at /api/v1/docs/.")
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Also gets what fails outside a view, as when the session is read with the database away."""
    if response := _outage(request, sys.exception()):
        return response
    if _is_api(request):
        return _plainly(request, 500, "The server could not finish this request. An admin can find why in its log.")
    return defaults.server_error(request)


def _outage(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if isinstance(error, OperationalError | InterfaceError):
        cause = "The database is not answering, or its disk is full."
    elif is_bucket_outage(error):
        cause = "The bucket that holds the files is not answering."
    elif isinstance(error, OSError) and error.strerror:
        cause = f"The server could not read or write a file: {error.strerror}."
    else:
        return None
    return _plainly(request, 503, f"{cause} Try again in a moment, and tell an admin if it goes on.")


def _plainly(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if _is_api(request):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
