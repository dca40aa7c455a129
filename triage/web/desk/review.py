"""Working through the queue, and going back to one alert. Each answer to a key press is the next screen."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from triage.domain.errors import Conflict
from triage.domain.permissions import Permission
from triage.domain.queues.today import add_slots, open_queue, progress_of
from triage.domain.review.claims import claim, claim_next, hand_back, snooze
from triage.domain.review.precedents import last_decided
from triage.domain.review.verdicts import record_verdict, undo_verdict
from triage.models import Alert, Dataset, User
from triage.web.access import Request, dataset_view
from triage.web.desk.screen import alert_context, find_alert


@never_cache
@dataset_view(Permission.REVIEW)
def review(request: Request, dataset: Dataset) -> HttpResponse:
    return _next_screen(request, dataset)


@require_POST
@dataset_view(Permission.REVIEW)
def decide(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    """The address names the alert, so a request that is sent twice cannot touch the next one."""
    alert = get_object_or_404(dataset.alerts, pk=alert_id)
    if alert.decision and alert.decided_by_id != request.user.pk:
        # A lead may correct anyone's verdict, but not one that arrived unseen after their claim ran out.
        raise Conflict("Someone else has decided this alert in the meantime.")
    _act(request, alert)
    return _next_screen(request, dataset) if request.htmx else redirect("review", dataset.pk)


@require_POST
@dataset_view(Permission.REVIEW)
def more(request: Request, dataset: Dataset) -> HttpResponse:
    add_slots(request.user, dataset)
    return _next_screen(request, dataset) if request.htmx else redirect("review", dataset.pk)


@never_cache
@dataset_view(Permission.VIEW)
def one_alert(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    """Looking at an alert does not claim it."""
    try:
        alert = find_alert(request, alert_id)
    except Http404:
        return render(request, "desk/gone.html", status=404)
    if request.method == "POST":
        _act(request, alert)
        if not request.htmx:
            return redirect("review", dataset.pk) if request.POST["action"] == "claim" else redirect(request.path)
        alert = find_alert(request, alert_id)
    context = alert_context(alert) | {"is_saved": request.method == "POST"}
    return render(request, "desk/_one_alert.html" if request.htmx else "desk/alert.html", context)


def _act(request: Request, alert: Alert) -> None:
    user, form = request.user, request.POST
    action = form.get("action", "")
    if move := MOVES.get(action):
        move(user, alert)
    else:
        record_verdict(user, alert, action, form.get("reason", ""), form.get("note", ""))


def _next_screen(request: Request, dataset: Dataset) -> HttpResponse:
    alert = claim_next(request.user, dataset)
    queue = alert.queue if alert else open_queue(dataset)
    context: dict[str, Any] = {"progress": progress_of(queue), "last": last_decided(request.user, queue)}
    if alert:
        context |= alert_context(alert)
    else:
        context["snoozed"] = queue.alerts.filter(snoozed_until__gt=timezone.now()).count()
        context["has_rows"] = dataset.uploads.live().exists()
        context["is_busy"] = dataset.jobs.unfinished().exists()
    return render(request, "desk/_desk.html" if request.htmx else "desk/review.html", context)


MOVES: dict[str, Callable[[User, Alert], object]] = {
    "claim": claim,
    "hand-back": hand_back,
    "snooze": snooze,
    "undo": undo_verdict,
}
