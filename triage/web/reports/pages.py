"""The dashboard's pages. With `format=csv`, each gives its figures instead."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.drift import Drift
from triage.domain.core.permissions import Permission
from triage.domain.desk.review.standing import list_rows
from triage.domain.figures.reports import advice
from triage.domain.figures.reports.breakdown import breakdown_of
from triage.domain.figures.reports.drift import dismiss_notice, notices_of
from triage.domain.figures.reports.kept import report_of
from triage.domain.figures.reports.misses import MAX_SAMPLE, describe_misses, draw_sample
from triage.domain.figures.reports.report import Report
from triage.domain.figures.reports.suggestions import suggested_rules
from triage.domain.figures.reports.summary import chance_warning, summary_of, trend_in_words, worth_of
from triage.domain.figures.studies.adoption import study_advice
from triage.domain.figures.studies.findings import findings_of
from triage.domain.figures.studies.material import has_labels
from triage.domain.figures.threshold.calibrations import policy_of
from triage.domain.figures.threshold.recalibration import update_policy
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.capacity import running_trial
from triage.domain.ranking.queues.pool_profiles import RANKED_ROWS
from triage.domain.store.privacy.shown import Shown
from triage.models import DECIDED, AlertSlot, Dataset, Job, Rule, RuleKind
from triage.models.studies import StudyKind
from triage.web.access import Request, dataset_action, dataset_page, dataset_view, paginate, under_lock
from triage.web.conditions import condition_query
from triage.web.desk.rows import RowLayout
from triage.web.forms import cleaned
from triage.web.reports import charts
from triage.web.reports.download import figures_csv
from triage.web.reports.forms import AdviceForm, PeriodForm, SampleForm, WorthForm

Tables = dict[str, Iterable[Any]]
PRESET_DAYS = (7, 30, 90)
MISSES_A_PAGE, MISSES_DOWNLOADED = 25, 10_000
SHOWN_COLUMNS = 6


@dataset_page(Permission.VIEW)
def overview(request: Request, dataset: Dataset) -> HttpResponseBase:
    return _overview(request, WorthForm(instance=policy_of(dataset)))


@dataset_view(Permission.MANAGE)
@under_lock
def save_worth(request: Request, dataset: Dataset) -> HttpResponseBase:
    if request.method == "POST":
        form = WorthForm(request.POST, instance=policy_of(dataset))
        if not form.is_valid():
            return _overview(request, form, status=400)
        update_policy(request.user, dataset, **form.changes)
    return redirect(reverse("dashboard", args=[dataset.pk], query=request.GET))


def _overview(request: Request, worth_form: WorthForm, status: int = 200) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        return {
            "summary": summary_of(report),
            "worth": worth_of(report),
            "trend": trend_in_words(report.at_k, report.at_k_before),
            "warning": chance_warning(report),
            "advice": advice.overview_advice(report),
            "notices": [notice for notice in notices_of(request.dataset) if notice.kind != Drift.CHANCE],
            "by_day_chart": charts.precision_by_day(report),
            "worth_form": worth_form,
        }

    def tables(report: Report) -> Tables:
        return {
            "worth": [worth_of(report)],
            "without Triage": report.baselines,
            "all alerts": [report.totals],
            "first k": [{"k": report.k, "tally": report.at_k}],
            "first k, the period before": [{"tally": report.at_k_before}],
            "by day": report.days,
            "cases": [report.cases],
            "notices": [{"kind": notice.kind, "text": Shown(notice).text} for notice in notices_of(request.dataset)],
        }

    return _respond(request, "overview", context, tables, status)


@dataset_page(Permission.VIEW)
def breakdown(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        pictures = {"at_k_chart": charts.precision_at_k(report), "volume_chart": charts.volume_by_day(report)}
        return {"breakdown": breakdown_of(report), **pictures}

    def tables(report: Report) -> Tables:
        every_k = [{"k": k, "tally": tally} for k, tally in report.at_every_k.items()]
        return {"every k": every_k} | vars(breakdown_of(report))

    return _respond(request, "breakdown", context, tables)


@dataset_page(Permission.VIEW)
def misses(request: Request, dataset: Dataset) -> HttpResponseBase:
    roles = dataset.roles
    named = (roles.row_id, roles.time, roles.amount, *roles.entities, *roles.ranked_columns)
    columns = list(dict.fromkeys(filter(None, named)))[:SHOWN_COLUMNS]

    def context(report: Report) -> dict[str, Any]:
        page = paginate(request, report.rows.known_misses, MISSES_A_PAGE)
        known = {miss.key: miss for miss in describe_misses(report, page.object_list)}
        table = RowLayout(dataset).table(list_rows(request.user, dataset, list(known)) if known else [], columns)
        today = dataset.queues.filter(date=dataset.today)
        sampled = today.values_list("sample", flat=True).first() or 0
        audits = today.filter(alerts__slot=AlertSlot.AUDIT, alerts__decision__in=DECIDED, alerts__withdrawn=False)
        asked = SampleForm(request.GET)
        within = asked.cleaned_data["within"] if asked.is_valid() else None
        within = report.misses.usual_margin if within is None else within
        return {
            "advice": advice.misses_advice(report),
            "page": page,
            "header": table.header,
            "known": [(known[listed.key], fields) for listed, fields in table.lines],
            "ranked_rows": RANKED_ROWS,
            "sample_form": SampleForm(initial={"within": within}),
            "sample_size": report.misses.sample_size(within),
            "most_sampled": MAX_SAMPLE,
            "todays_sample": sampled,
            "sampled": min(sampled, audits.count()),
        }

    def tables(report: Report) -> Tables:
        known = describe_misses(report, report.rows.known_misses[:MISSES_DOWNLOADED])
        return {
            "misses": [report.misses],
            "verdicts and outcomes": [report.rows.disagreement],
            "known misses": [replace(miss, cells={name: miss.cells.get(name) for name in columns}) for miss in known],
        }

    return _respond(request, "misses", context, tables)


@dataset_page(Permission.VIEW)
def planner(request: Request, dataset: Dataset) -> HttpResponseBase:
    def context(report: Report) -> dict[str, Any]:
        study = dataset.studies.filter(kind=StudyKind.PLAN, job__state=Job.State.DONE).order_by("pk").last()
        findings = findings_of(study) if study and report.is_current else None
        return {
            "advice": study_advice(dataset, findings) if findings else advice.capacity_advice(report),
            "study": study,
            "findings": findings,
            "has_labels": has_labels(dataset),
            "trial": running_trial(dataset),
            "trial_extra": advice.trial_extra(dataset),
            "needed": MIN_DECIDED,
        }

    def tables(report: Report) -> Tables:
        outlooks = report.plan.outlooks if report.plan else []
        return {"plan": outlooks, "economics": [report.economics], "overflow": filter(None, [report.overflow])}

    return _respond(request, "planner", context, tables)


@dataset_page(Permission.MANAGE)
def suggestions(request: Request, dataset: Dataset) -> HttpResponseBase:
    lines = []
    for suggestion in suggested_rules(request.user, dataset):
        rule = Rule(dataset=dataset, kind=RuleKind.MUTE if suggestion.is_mute else RuleKind.WATCHLIST)
        rule.conditions = list(suggestion.conditions)
        query = f"{condition_query(suggestion.conditions, dataset).urlencode()}&kind={rule.kind}"
        lines.append((suggestion, rule, query))
    return render(request, "reports/suggestions.html", {"lines": lines})


@dataset_action(Permission.MANAGE)
def follow_advice(request: Request, dataset: Dataset) -> HttpResponseBase:
    asked = cleaned(AdviceForm(request.POST))
    if asked["capacity"] is not None:
        update_dataset(request.user, dataset, capacity=asked["capacity"])
    if asked["capacity"] is not None or asked["trial"] is not None:
        advice.set_trial_week(request.user, dataset, asked["trial"] or 0)
        messages.success(request, "The capacity is changed, and today's queue follows it.")
    return redirect("planner", dataset.pk)


@dataset_action(Permission.MANAGE)
def sample(request: Request, dataset: Dataset) -> HttpResponseBase:
    draw_sample(request.user, dataset, cleaned(SampleForm(request.POST))["size"] or 0)
    return redirect("misses", dataset.pk)


@dataset_action(Permission.MANAGE)
def dismiss(request: Request, dataset: Dataset, notice_id: int) -> HttpResponseBase:
    dismiss_notice(request.user, dataset, notice_id)
    return redirect("dashboard", dataset.pk)


def _respond(
    request: Request,
    page: str,
    context: Callable[[Report], dict[str, Any]],
    tables: Callable[[Report], Tables],
    status: int = 200,
) -> HttpResponseBase:
    dataset, today = request.dataset, request.dataset.today
    form = PeriodForm(request.GET.dict() | {"until": request.GET.get("until") or today})
    if not form.is_valid():
        return render(request, "reports/frame.html", {"form": form}, status=400)
    report = report_of(dataset, **form.cleaned_data)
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
    return render(request, f"reports/{page}.html", shared | context(report), status=status)
