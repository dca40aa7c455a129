"""The dashboard's pages. With `format=csv`, each gives its figures instead."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.precision import Tally
from triage.domain.permissions import Permission
from triage.domain.reports.breakdown import Group, breakdown_of
from triage.domain.reports.counts import Totals
from triage.domain.reports.drift import notices_of
from triage.domain.reports.report import Report
from triage.models import Dataset
from triage.web.access import Request, dataset_view
from triage.web.reports import charts
from triage.web.reports.download import figures_csv
from triage.web.reports.forms import PeriodForm

Tables = dict[str, Iterable[Any]]
PRESET_DAYS = (7, 30, 90)


@require_safe
@dataset_view(Permission.VIEW)
def overview(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        return {
            "notices": notices_of(dataset),
            "at_k_chart": charts.precision_at_k(report),
            "by_day_chart": charts.precision_by_day(report),
            "volume_chart": charts.volume_by_day(report),
        }

    def tables(report: Report) -> Tables:
        return {
            "all alerts": [_totals(report.totals)],
            "first k": [{"k": report.k} | _tally(report.at_k)],
            "every k": [{"k": k} | _tally(tally) for k, tally in report.at_every_k.items()],
            "first k by day": [{"date": day.date, "k": report.k} | _tally(day.first_k) for day in report.days],
            "all alerts by day": [{"date": day.date} | _totals(day.all_alerts) for day in report.days],
            "notices": notices_of(dataset),
        }

    return _respond(request, "overview", context, tables)


@require_safe
@dataset_view(Permission.VIEW)
def breakdown(request: Request, dataset: Dataset) -> HttpResponseBase:
    def tables(report: Report) -> Tables:
        parts = breakdown_of(report)
        return {
            "by detector": _groups(parts.by_detector),
            "by category": _groups(parts.by_category),
            "by analyst": _groups(parts.by_analyst),
            "hidden by rules": parts.hidden_by_rules,
        }

    return _respond(request, "breakdown", lambda report: {"breakdown": breakdown_of(report)}, tables)


@require_safe
@dataset_view(Permission.VIEW)
def misses(request: Request, dataset: Dataset) -> HttpResponseBase:
    return _respond(
        request, "misses", lambda report: {"misses": report.misses}, lambda report: {"misses": [report.misses]}
    )


@require_safe
@dataset_view(Permission.VIEW)
def planner(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        return {"charts": charts.plan_charts(report.plan) if report.plan else [], "needed": MIN_DECIDED}

    def tables(report: Report) -> Tables:
        overflow = report.overflow
        return {
            "plan": report.plan.outlooks if report.plan else [],
            "economics": [report.economics],
            "overflow": [vars(overflow) | {"overflow": overflow.rows}] if overflow else [],
        }

    return _respond(request, "planner", context, tables)


def _respond(
    request: Request, page: str, context: Callable[[Report], dict[str, Any]], tables: Callable[[Report], Tables]
) -> HttpResponseBase:
    dataset, today = request.dataset, request.dataset.today
    form = PeriodForm(request.GET.dict() | {"until": request.GET.get("until") or today})
    if not form.is_valid():
        return render(request, "reports/frame.html", {"form": form}, status=400)
    report = Report(dataset, **form.cleaned_data)
    if request.GET.get("format") == "csv":
        period = {"period": [{"since": report.since, "until": report.until}]}
        return figures_csv(f"{dataset.name} {page} {report.until}", report.basis, period | tables(report))
    first = dataset.queues.order_by("date").values_list("date", flat=True).first() or today
    shared = {
        "report": report,
        "form": PeriodForm(initial=form.cleaned_data | {"since": report.since}),
        "presets": [
            *((f"{days} days", today - timedelta(days - 1)) for days in PRESET_DAYS),
            ("All", min(first, today)),
        ],
    }
    return render(request, f"reports/{page}.html", shared | context(report))


def _tally(tally: Tally) -> dict[str, Any]:
    return {"reviewed": tally.reviewed, **vars(tally), "precision": tally.precision}


def _totals(totals: Totals) -> dict[str, Any]:
    return _tally(totals.tally) | {
        "amount_confirmed": totals.amount_confirmed,
        "seconds_a_review": totals.seconds_a_review,
    }


def _groups(groups: list[Group]) -> list[dict[str, Any]]:
    return [{"name": group.name} | _totals(group.totals) for group in groups]
