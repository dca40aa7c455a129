"""The lists of alerts, verdicts and changes, and what can be done to many alerts at once."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from triage.domain.core.permissions import Permission, require, reviewers_of
from triage.domain.desk.deciding.verdicts import record_verdicts
from triage.domain.desk.review.claims import assign
from triage.domain.desk.review.notes import WITH_NOTES, Words
from triage.domain.desk.review.search import AlertState, find_alerts, find_changes, find_verdicts
from triage.domain.desk.review.second_looks import second_looks
from triage.domain.desk.review.second_reviews import agreement, disagreements
from triage.domain.desk.review.versions import Version
from triage.domain.ranking.queues.today import refill_queue, todays_queue
from triage.domain.ranking.scoring.working_set import NotAssessed
from triage.models import Dataset, Decision, Queue
from triage.web.access import Request, dataset_page, dataset_view, paginate
from triage.web.desk.inputs import IdsField, report
from triage.web.desk.rows import RowLayout
from triage.web.desk.searching import SearchForm, VerdictSearchForm, page_of
from triage.web.forms import cleaned


class BulkForm(forms.Form):
    alert = IdsField(error_messages={"required": "Tick at least one alert first."})
    action = forms.CharField()
    # Left blank, these leave each alert's own in place.
    reason = forms.CharField(required=False, empty_value=None)
    note = forms.CharField(required=False, empty_value=None)
    assignee = forms.CharField(required=False)


@dataset_view(Permission.VIEW)
def today(request: Request, dataset: Dataset) -> HttpResponse:
    queue = todays_queue(dataset)
    return _alert_list(request, dataset, "today", queue, since=queue.date, until=queue.date)


@dataset_view(Permission.VIEW)
def unsure(request: Request, dataset: Dataset) -> HttpResponse:
    return _alert_list(request, dataset, "unsure", state=AlertState.UNSURE.value)


@dataset_view(Permission.VIEW)
def every_date(request: Request, dataset: Dataset) -> HttpResponse:
    return _alert_list(request, dataset, "all")


@dataset_view(Permission.MANAGE)
def second_reviews(request: Request, dataset: Dataset) -> HttpResponse:
    page = paginate(request, disagreements(dataset))
    prefetch_related_objects([*page, *(second.repeats for second in page if second.repeats)], *WITH_NOTES)
    context = {
        "agreement": agreement(dataset),
        "page": page,
        "second_looks": second_looks(request.user, dataset),
        "layout": RowLayout(dataset),
    }
    return render(request, "desk/second_reviews.html", context)


def _alert_list(request: Request, dataset: Dataset, tab: str, queue: Queue | None = None, **fixed: Any) -> HttpResponse:
    if request.method == "POST":
        _act_on_ticked(request, dataset)
        if queue:
            with suppress(NotAssessed):
                refill_queue(dataset)  # Or the list that comes next would be out of date a moment later.
        return redirect(request.get_full_path())
    form = SearchForm(request, without=tuple(fixed))
    alerts = find_alerts(request.user, dataset, replace(form.search, **fixed))
    page = page_of(request, alerts, "queue", "decided_by", "holder", "assignee")
    prefetch_related_objects(list(page), *WITH_NOTES)
    context = {
        "tab": tab,
        "queue": queue,
        "form": form,
        "page": page,
        "has_ranks": any(alert.rank for alert in page),
        "layout": RowLayout(dataset),
        "export_query": urlencode(request.GET.dict() | fixed),
        "now": timezone.now(),
    }
    return render(request, "desk/alerts.html", context)


def _act_on_ticked(request: Request, dataset: Dataset) -> None:
    require(request.user, Permission.REVIEW, dataset)
    ids, action, reason, note, name = cleaned(BulkForm(request.POST)).values()
    seen = {pk: Version.parse(text) for pk in ids if (text := request.POST.get(f"version-{pk}"))}
    if action == "assign":
        assignee = get_object_or_404(reviewers_of(dataset), username=name) if name else None
        result = assign(request.user, dataset, ids, assignee, seen, Words(reason, note))
        report(request, result, "alert", f"assigned to {assignee}" if assignee else "open to everyone")
    else:
        result = record_verdicts(request.user, dataset, ids, action, reason, note, seen)
        report(request, result, "alert", f"marked {Decision(action).label.lower()}")


@dataset_page(Permission.VIEW)
def verdicts(request: Request, dataset: Dataset) -> HttpResponse:
    form = VerdictSearchForm(request)
    page = page_of(request, find_verdicts(request.user, dataset, form.search), "user", "alert")
    return render(request, "desk/verdicts.html", {"form": form, "page": page, "layout": RowLayout(dataset)})


@dataset_page(Permission.VIEW)
def changes(request: Request, dataset: Dataset) -> HttpResponse:
    form = SearchForm(request, without=("state",))
    page = page_of(request, find_changes(dataset, form.search), "user")
    return render(request, "desk/changes.html", {"form": form, "page": page})
