"""The dashboard's pages. With `format=csv`, each gives its figures instead."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.precision import Tally
from triage.domain.core.permissions import Permission
from triage.domain.desk.browsing import list_rows
from triage.domain.figures.reports import advice
from triage.domain.figures.reports.breakdown import Group, breakdown_of
from triage.domain.figures.reports.counts import Totals
from triage.domain.figures.reports.drift import dismiss_notice, notices_of
from triage.domain.figures.reports.misses import describe_misses
from triage.domain.figures.reports.report import Report
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.pool_profiles import RANKED_ROWS
from triage.models import Dataset
from triage.web.access import Request, dataset_view
from triage.web.desk.rows import RowLayout
from triage.web.reports import charts
from triage.web.reports.download import figures_csv
from triage.web.reports.forms import AdviceForm, PeriodForm

Tables = dict[str, Iterable[Any]]
PRESET_DAYS = (7, 30, 90)
MISSES_A_PAGE, MISSES_DOWNLOADED = 25, 10_000
SHOWN_COLUMNS = 6


@require_safe
@dataset_view(Permission.VIEW)
def overview(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        return {
            "advice": advice.overview_advice(report),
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
            "cases": [report.cases],
            "notices": [{"kind": notice.kind, "text": notice.text} for notice in notices_of(dataset)],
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

    def context(report: Report) -> dict[str, Any]:
        parts = breakdown_of(report)
        return {"advice": advice.breakdown_advice(report, parts), "breakdown": parts}

    return _respond(request, "breakdown", context, tables)


@require_safe
@dataset_view(Permission.VIEW)
def misses(request: Request, dataset: Dataset) -> HttpResponseBase:
    roles = dataset.roles
    named = (roles.row_id, roles.time, roles.amount, *roles.entities, *roles.ranked_columns)
    columns = list(dict.fromkeys(filter(None, named)))[:SHOWN_COLUMNS]

    def context(report: Report) -> dict[str, Any]:
        page = Paginator(report.rows.known_misses, MISSES_A_PAGE).get_page(request.GET.get("page"))
        known = {miss.key: miss for miss in describe_misses(dataset, page.object_list)}
        table = RowLayout(dataset).table(list_rows(request.user, dataset, list(known)), columns)
        return {
            "advice": advice.misses_advice(report),
            "misses": report.misses,
            "disagreement": report.rows.disagreement,
            "page": page,
            "header": table.header,
            "known": [(known[listed.key], fields) for listed, fields in table.lines],
            "ranked_rows": RANKED_ROWS,
        }

    def tables(report: Report) -> Tables:
        known = describe_misses(dataset, report.rows.known_misses[:MISSES_DOWNLOADED])
        return {
            "misses": [report.misses],
            "verdicts with an outcome": [report.rows.disagreement],
            "known misses": [
                {"place": miss.place, "date": miss.date, "upload": miss.upload, "row": miss.row}
                | {f"cell {column}": miss.cells.get(column) for column in columns}
                for miss in known
            ],
        }

    return _respond(request, "misses", context, tables)


@require_safe
@dataset_view(Permission.VIEW)
def planner(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        pictures = charts.plan_charts(report.plan) if report.plan else []
        return {"advice": advice.capacity_advice(report), "charts": pictures, "needed": MIN_DECIDED}

    def tables(report: Report) -> Tables:
        overflow = report.overflow
        return {
            "plan": report.plan.outlooks if report.plan else [],
            "economics": [report.economics],
            "overflow": [vars(overflow) | {"overflow": overflow.rows}] if overflow else [],
        }

    return _respond(request, "planner", context, tables)


@require_POST
@dataset_view(Permission.MANAGE)
def follow_advice(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = AdviceForm(request.POST)
    changes = {name: value for name, value in form.cleaned_data.items() if value is not None} if form.is_valid() else {}
    if changes:
        update_dataset(request.user, dataset, **changes)
        messages.success(request, "The setting is changed, and today's queue follows it.")
    return redirect("misses" if "audit_share" in changes else "planner", dataset.pk)


@require_POST
@dataset_view(Permission.MANAGE)
def dismiss(request: Request, dataset: Dataset, notice_id: int) -> HttpResponseBase:
    dismiss_notice(request.user, dataset, notice_id)
    return redirect("dashboard", dataset.pk)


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
        "amount_a_review": totals.amount_a_review,
        "seconds_a_review": totals.seconds_a_review,
    }


def _groups(groups: list[Group]) -> list[dict[str, Any]]:
    return [{"name": group.name} | _totals(group.totals) for group in groups]
