"""The lists of alerts, and what can be done to many at once."""

from collections import Counter
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone

from detection.errors import InputError
from triage.domain.permissions import Permission, require, reviewers_of
from triage.domain.queues.today import todays_queue
from triage.domain.review.claims import assign
from triage.domain.review.search import AlertState, find_alerts
from triage.domain.review.second_reviews import agreement, disagreements
from triage.domain.review.verdicts import record_verdicts
from triage.models import Dataset, Decision, Verdict
from triage.web.access import Request, dataset_view
from triage.web.desk.rows import RowLayout
from triage.web.desk.searching import SearchForm, page_of


class BulkForm(forms.Form):
    alert = forms.Field(widget=forms.MultipleHiddenInput, error_messages={"required": "Tick at least one alert first."})
    action = forms.CharField()
    reason = forms.CharField(required=False)
    note = forms.CharField(required=False)
    assignee = forms.CharField(required=False)

    def clean_alert(self) -> list[int]:
        return [forms.IntegerField(min_value=1, max_value=2**63 - 1).clean(pk) for pk in self.cleaned_data["alert"]]


@dataset_view(Permission.VIEW)
def today(request: Request, dataset: Dataset) -> HttpResponse:
    date = todays_queue(dataset).date
    return _alert_list(request, dataset, "today", since=date, until=date)


@dataset_view(Permission.VIEW)
def unsure(request: Request, dataset: Dataset) -> HttpResponse:
    return _alert_list(request, dataset, "unsure", state=AlertState.UNSURE.value)


@dataset_view(Permission.VIEW)
def every_date(request: Request, dataset: Dataset) -> HttpResponse:
    return _alert_list(request, dataset, "all")


@dataset_view(Permission.MANAGE)
def second_reviews(request: Request, dataset: Dataset) -> HttpResponse:
    page = page_of(request, disagreements(dataset), "decided_by", "repeats__decided_by")
    context = {"agreement": agreement(dataset), "page": page, "layout": RowLayout(dataset)}
    return render(request, "desk/second_reviews.html", context)


def _alert_list(request: Request, dataset: Dataset, tab: str, **fixed: Any) -> HttpResponse:
    if request.method == "POST":
        _act_on_ticked(request, dataset)
        return redirect(request.get_full_path())
    form = SearchForm(request, without=tuple(fixed))
    alerts = find_alerts(request.user, dataset, replace(form.search, **fixed))
    page = page_of(request, alerts, "queue", "decided_by", "holder", "assignee")
    prefetch_related_objects(list(page), Prefetch("verdicts", Verdict.objects.order_by("-pk"), to_attr="newest_first"))
    context = {
        "tab": tab,
        "form": form,
        "page": page,
        "layout": RowLayout(dataset),
        "export_query": urlencode(request.GET.dict() | fixed),
        "now": timezone.now(),
    }
    return render(request, "desk/alerts.html", context)


def _act_on_ticked(request: Request, dataset: Dataset) -> None:
    require(request.user, Permission.REVIEW, dataset)
    form = BulkForm(request.POST)
    if not form.is_valid():
        raise InputError(next(iter(form.errors.values()))[0])
    ids, action, reason, note, name = form.cleaned_data.values()
    if action == "assign":
        assignee = get_object_or_404(reviewers_of(dataset), username=name) if name else None
        done = assign(request.user, dataset, ids, assignee)
        outcome = f"assigned to {assignee}" if assignee else "open to everyone"
        skipped = ["Only today's open alerts can be assigned."] * (len(ids) - done)
    else:
        result = record_verdicts(request.user, dataset, ids, action, reason, note)
        done, outcome, skipped = result.done, f"marked {Decision(action).label.lower()}", list(result.skipped.values())
    if done:
        messages.success(request, f"{done} alert{pluralize(done)} {outcome}.")
    for obstacle, count in Counter(skipped).items():
        messages.warning(request, f"{count} left unchanged. {obstacle}")
