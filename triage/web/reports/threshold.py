"""The threshold's page: its policy, its evidence and its history."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from triage.domain.permissions import Permission
from triage.domain.reports.report import Report
from triage.domain.threshold import recalibration
from triage.domain.threshold.calibrations import evidence_of, policy_of, proposed_calibration, reliability_of
from triage.models import Dataset
from triage.web.access import Request, dataset_view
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
    "decided",
    "confirmed",
    "reason",
)


@require_safe
@dataset_view(Permission.VIEW)
def page(request: Request, dataset: Dataset) -> HttpResponseBase:
    if request.GET.get("format") == "csv":
        tables = {"versions": dataset.calibrations.values(*EXPORTED), "reliability": reliability_of(dataset).bins}
        return figures_csv(f"{dataset.name} threshold", Report(dataset).basis, tables)
    if request.htmx:
        return HttpResponse(status=204) if _is_recalibrating(dataset) else HttpResponseClientRefresh()
    return _render(request, dataset, PolicyForm(instance=policy_of(dataset)))


@require_POST
@dataset_view(Permission.MANAGE)
def save_policy(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = PolicyForm(request.POST, instance=policy_of(dataset))
    if not form.is_valid():
        return _render(request, dataset, form, status=400)
    recalibration.update_policy(request.user, dataset, **form.cleaned_data)
    messages.success(request, "The policy is saved.")
    return redirect("threshold", dataset.pk)


@require_POST
@dataset_view(Permission.MANAGE)
def preview_policy(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = PolicyForm(request.POST, instance=policy_of(dataset))
    preview = recalibration.preview(dataset, form.instance) if form.is_valid() else None
    return render(request, "reports/_preview.html", {"form": form, "preview": preview})


@require_POST
@dataset_view(Permission.MANAGE)
def recalibrate(request: Request, dataset: Dataset) -> HttpResponseBase:
    recalibration.request_recalibration(request.user, dataset)
    messages.success(request, "Recalibration was asked for. It adds a version if anything has changed.")
    return redirect("threshold", dataset.pk)


@require_POST
@dataset_view(Permission.MANAGE)
def settle(request: Request, dataset: Dataset, version: int, action: str) -> HttpResponseBase:
    if action not in recalibration.ACTIONS:
        raise Http404
    calibration = recalibration.ACTIONS[action](request.user, dataset, version)
    messages.success(request, f"{calibration} is {calibration.state}.")
    return redirect("threshold", dataset.pk)


def _is_recalibrating(dataset: Dataset) -> bool:
    return dataset.jobs.unfinished().filter(kind="recalibrate").exists()


def _render(request: Request, dataset: Dataset, form: PolicyForm, status: int = 200) -> HttpResponseBase:
    report, reliability = Report(dataset), reliability_of(dataset)
    versions = dataset.calibrations.defer("stored_map").select_related("settled_by")
    history = Paginator(versions, VERSIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "report": report,
        "current": report.calibration,
        "proposal": proposed_calibration(dataset),
        "is_first_due": not ((report.calibration and report.calibration.stored_map) or evidence_of(dataset).shortfall),
        "is_recalibrating": _is_recalibrating(dataset),
        "reliability": reliability,
        "reliability_chart": charts.reliability_chart(reliability),
        "history": history,
        "history_chart": charts.history_chart(list(history)),
    }
    return render(request, "reports/threshold.html", context, status=status)
