"""Checks for load balancers and monitors. They need no account, and say nothing about the data."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponsePermanentRedirect, JsonResponse
from django.middleware import common
from django.views.decorators.http import require_safe

from triage.celery import broker_answers
from triage.domain.core.jobs import health


class CommonMiddleware(common.CommonMiddleware):
    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        """A load balancer calls these by the machine's own address, which is no allowed host."""
        return None if request.path in ("/healthz", "/readyz") else super().process_request(request)


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """Can this web server answer requests? Jobs wait safely while the broker or the workers are away."""
    return _answer(database=health.database_answers())


@login_not_required
@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """Would an upload be worked on now?"""
    database = health.database_answers()
    return _answer(
        database=database,
        broker=broker_answers(),
        workers=database and not health.lanes_without_worker(),
    )


def _answer(**parts: bool) -> JsonResponse:
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
