"""The threshold's page: its policy, its evidence and its history."""

from collections.abc import Iterable
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from detection.evaluation.threshold import Recalibration
from triage.domain.core.permissions import Permission
from triage.domain.figures.reports.advice import threshold_advice
from triage.domain.figures.reports.kept import report_of
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold import recalibration
from triage.domain.figures.threshold.calibrations import policy_of
from triage.domain.figures.threshold.versions import ACTIONS
from triage.models import Calibration, Dataset
from triage.web.access import Request, dataset_action, dataset_page, dataset_view, paginate, under_lock
from triage.web.reports import charts
from triage.web.reports.download import figures_csv
from triage.web.reports.forms import PolicyForm

VERSIONS_A_PAGE = 14
EXPORTED = (
    "version",
    "created_at",
    "state",
    "goal",
    "threshold",
    "volume",
    "precision",
    "precision_low",
    "precision_high",
    "decided",
    "confirmed",
    "reason",
)


@dataset_page(Permission.VIEW)
def page(request: Request, dataset: Dataset) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        report = report_of(dataset)
        tables: dict[str, Iterable[Any]] = {
            "now": filter(None, [report.line]),
            "versions": dataset.calibrations.values(*EXPORTED),
            "reliability": report.reliability.bins,
        }
        return figures_csv(f"{dataset.name} threshold", report.basis, tables)
    if request.htmx:
        return HttpResponse(status=204) if _is_recalibrating(dataset) else HttpResponseClientRefresh()
    return _render(request, dataset, PolicyForm(instance=policy_of(dataset)))


@dataset_view(Permission.MANAGE)
@under_lock
def save_policy(request: Request, dataset: Dataset) -> HttpResponseBase:
    if request.method != "POST":
        return redirect("threshold", dataset.pk)
    form = PolicyForm(request.POST, instance=policy_of(dataset))
    if not form.is_valid():
        return _render(request, dataset, form, status=400)
    recalibration.update_policy(request.user, dataset, **form.changes)
    messages.success(request, f"The policy is saved. {_while_held(dataset)}")
    return redirect("threshold", dataset.pk)


@dataset_action(Permission.MANAGE)
def preview_policy(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = PolicyForm(request.POST, instance=policy_of(dataset))
    preview = recalibration.preview(dataset, form.instance) if form.is_valid() else None
    return render(request, "reports/_preview.html", {"form": form, "preview": preview})


@dataset_action(Permission.MANAGE)
def recalibrate(request: Request, dataset: Dataset) -> HttpResponseBase:
    recalibration.request_recalibration(request.user, dataset)
    messages.success(request, _while_held(dataset) or "Recalibration adds a version if anything has changed.")
    return redirect("threshold", dataset.pk)


@dataset_action(Permission.MANAGE)
def act(request: Request, dataset: Dataset, version: int, action: str) -> HttpResponseBase:
    if action not in ACTIONS:
        raise Http404
    calibration = ACTIONS[action](request.user, dataset, version)
    messages.success(request, f"{calibration} is {'released' if action == 'release' else calibration.state}.")
    return redirect("threshold", dataset.pk)


@dataset_action(Permission.MANAGE)
def apply(request: Request, dataset: Dataset) -> HttpResponseBase:
    messages.success(request, f"{recalibration.apply_line(request.user, dataset)} is in force.")
    return redirect("threshold", dataset.pk)


def _while_held(dataset: Dataset) -> str:
    current = dataset.calibrations.in_force()
    return "The line stays until the rollback is released." if current and current.pinned else ""


def _judged_now(report: Report, proposal: Calibration | None) -> Recalibration | None:
    if not (proposal and report.ranking and report.line):
        return None
    return Recalibration(None, report.line, report.ranking.line_at(proposal.threshold), proposal.reason)


def _is_recalibrating(dataset: Dataset) -> bool:
    return dataset.jobs.unfinished().filter(kind="recalibrate").exists()


def _render(request: Request, dataset: Dataset, form: PolicyForm, status: int = 200) -> HttpResponseBase:
    # Asked first, so that a recalibration which ends meanwhile is waited for once more.
    is_recalibrating = _is_recalibrating(dataset)
    report, proposal = report_of(dataset), dataset.calibrations.proposed()
    versions = dataset.calibrations.defer("stored_map").select_related("decided_by")
    history = paginate(request, versions, VERSIONS_A_PAGE)
    context = {
        "form": form,
        "report": report,
        "current": report.calibration,
        "advice": threshold_advice(report),
        "proposal": proposal,
        "proposed_move": _judged_now(report, proposal),
        "is_recalibrating": is_recalibrating,
        "reliability_chart": charts.reliability_chart(report.reliability),
        "history": history,
    }
    return render(request, "reports/threshold.html", context, status=status)
