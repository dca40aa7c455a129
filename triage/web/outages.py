"""What people are told when the disk or the database fails under a request."""

import logging

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError):
            cause = "The database is not answering, or its disk is full."
        elif isinstance(error, OSError) and error.strerror:
            cause = f"The server could not read or write a file: {error.strerror}."
        else:
            return None
        logger.error("A request failed.", exc_info=error)
        message = f"{cause} Try again in a moment, and tell an admin if it goes on."
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": message}, status=503)
        return HttpResponse(message, status=503, content_type="text/plain; charset=utf-8")
