"""Working through the queue, and going back to one alert. Each answer to a key press is the next screen."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRedirect

from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.deciding.flags import undo_flags
from triage.domain.desk.deciding.following import set_following
from triage.domain.desk.deciding.related import confirm_related, take_back_related
from triage.domain.desk.deciding.verdicts import record_verdicts, undo_verdict
from triage.domain.desk.review.all_datasets import claim_next_of_any, datasets_to_review, todays_queues
from triage.domain.desk.review.claims import claim, claim_next, get_alert, hand_back, snooze
from triage.domain.desk.review.notes import Words
from triage.domain.desk.review.precedents import last_decided
from triage.domain.desk.review.standing import has_only_known_rows
from triage.domain.desk.review.versions import Version
from triage.domain.ranking.queues.today import add_slots, is_being_made, open_queue, progress_of
from triage.domain.store.privacy.blindness import alerts_for
from triage.models import Alert, Dataset, Queue, User
from triage.web.access import Request, dataset_action, dataset_view
from triage.web.desk.inputs import IdField, IdsField, id_in, report
from triage.web.desk.screen import alert_context, file_alert, find_alert, undo_context
from triage.web.forms import cleaned

REASON_AS_IT_WAS = " "
"""What a decided alert's form sends unless a reason is chosen. The old reason then stays only if the decision does."""


class ActionForm(forms.Form):
    action = forms.CharField()
    version = forms.CharField(required=False)
    key = IdsField(required=False, help_text="The related rows to confirm.")
    related_count = IdField(required=False, help_text="How many related rows an undo was to take back.")


@never_cache
@dataset_view(Permission.REVIEW)
def review(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        _act(request, alert_id=0)
    return _next_screen(request, dataset)


@never_cache
def review_all(request: Request) -> HttpResponse:
    """Each alert is shown and decided as in its own dataset."""
    if request.method == "POST":
        alert = get_alert(request.user, id_in(request.POST, "alert") or 0, Permission.REVIEW)
        request.dataset = alert.dataset
        _act(request, alert.pk, unless_stated=Version())
        if request.POST["action"] == "hand-back":
            return _leave_for(request, alert.pk)
    return _next_of_any(request) if request.htmx else render(request, "desk/review_all.html")


@dataset_action(Permission.REVIEW)
def decide(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    """The address names the alert, so a request that is sent twice cannot touch the next one."""
    _act(request, alert_id, unless_stated=Version())
    if request.POST["action"] == "hand-back":
        return _leave_for(request, alert_id)
    return _next_screen(request, dataset) if request.htmx else redirect("review", dataset.pk)


@dataset_action(Permission.REVIEW)
def more(request: Request, dataset: Dataset) -> HttpResponse:
    add_slots(request.user, dataset)
    return _next_screen(request, dataset) if request.htmx else redirect("review", dataset.pk)


@never_cache
@dataset_view(Permission.VIEW)
def one_alert(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    """Looking at an alert does not claim it."""
    outcome = ""
    if request.method == "POST":
        require(request.user, Permission.REVIEW, dataset)
        outcome = "Saved." if _act(request, alert_id) else "Nothing was changed."
        if not request.htmx:
            return redirect("review", dataset.pk) if request.POST["action"] == "claim" else redirect(request.path)
    try:
        alert = find_alert(request, alert_id)
    except NotFound:
        return render(request, "desk/gone.html", status=404)
    context = alert_context(request.user, alert) | undo_context(request.user, alert) | {"outcome": outcome}
    return render(request, "desk/_one_alert.html" if request.htmx else "desk/alert.html", context)


def _act(request: Request, alert_id: int, unless_stated: Version | None = None) -> bool:
    """Returns whether it changed anything."""
    # The keys for the last verdict name its alert, which may not be the one on the screen.
    alert = find_alert(request, id_in(request.POST, "alert") or alert_id)
    user, form = request.user, cleaned(ActionForm(request.POST))
    seen = Version.parse(form["version"]) if form["version"] else unless_stated
    reason = request.POST.get("reason")
    words = Words(None if reason == REASON_AS_IT_WAS else reason, request.POST.get("note"))
    match form["action"]:
        case "claim":
            claim(user, alert)
        case "hand-back":
            hand_back(user, alert, words, seen)
        case "snooze":
            snooze(user, alert, words=words)
        case "undo":
            return Version.of(undo_verdict(user, alert, seen, form["related_count"])) != Version.of(alert)
        case "confirm-related":
            result = confirm_related(user, alert, form["key"], seen)
            report(request, result, "related row", "confirmed")
            if request.POST.get("case"):
                file_alert(request, alert)
            return bool(result.changed)
        case "follow" | "unfollow" as action:
            return set_following(user, alert, follows=action == "follow")
        case "unflag":
            return bool(undo_flags(user, alert))
        case "take-back":
            return bool(take_back_related(user, alert, form["related_count"]))
        case decision:
            return _decide(request, alert, decision, words, seen)
    return True


def _decide(request: Request, alert: Alert, decision: str, words: Words, seen: Version | None) -> bool:
    versions = {alert.pk: seen} if seen else {}
    result = record_verdicts(request.user, alert.dataset, [alert.pk], decision, words.reason, words.note, versions)
    if result.skipped:
        raise Conflict(result.skipped[alert.pk])
    return bool(result.changed)


def _leave_for(request: Request, alert_id: int) -> HttpResponse:
    """After a hand-back, the queue would claim the same alert again."""
    address = reverse("alert", args=[request.dataset.pk, alert_id])
    return HttpResponseClientRedirect(address) if request.htmx else redirect(address)


def _next_of_any(request: Request) -> HttpResponse:
    user, datasets = request.user, datasets_to_review(request.user)
    alert = claim_next_of_any(user, datasets)
    context = undo_context(user, last_decided(user, todays_queues(datasets)))
    if alert is None:
        busy = [dataset for dataset in datasets if dataset.jobs.unfinished().exists()]
        context["is_busy"] = any(map(is_being_made, busy))
        alert = claim_next_of_any(user, datasets)  # A job may have filled a queue just before that answer.
    if alert is None:
        return render(request, "desk/_all_done.html", context)
    request.dataset = alert.dataset
    with timezone.override(alert.dataset.zone):
        context |= {"is_across": True, "progress": progress_of(alert.queue), **alert_context(user, alert)}
        return render(request, "desk/_desk.html", context)


def _next_screen(request: Request, dataset: Dataset) -> HttpResponse:
    user = request.user
    alert = claim_next(user, dataset)
    if alert is None:
        context = _ending_context(user, open_queue(dataset))
        alert = claim_next(user, dataset)  # A job may have filled the queue while that was read.
    if alert:
        context = _queue_context(user, alert.queue) | alert_context(user, alert)
    return render(request, "desk/_desk.html" if request.htmx else "desk/review.html", context)


def _queue_context(user: User, queue: Queue) -> dict[str, Any]:
    return {"progress": progress_of(queue), **undo_context(user, last_decided(user, [queue]))}


def _ending_context(user: User, queue: Queue) -> dict[str, Any]:
    """Why the queue has no alert for this user."""
    dataset, context = queue.dataset, _queue_context(user, queue)
    return context | {
        "queue": queue,
        "snoozed": alerts_for(user).filter(queue=queue, snoozed_until__gt=timezone.now()).count(),
        "has_rows": dataset.uploads.live().exists(),
        "is_busy": dataset.jobs.unfinished().exists(),
        "is_all_known": not context["progress"].total and has_only_known_rows(dataset),
    }
