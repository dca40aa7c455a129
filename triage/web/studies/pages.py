"""The list of studies, the form that starts one, and its page. With `format=csv`, that gives the figures instead."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from triage.domain.core.jobs.controls import cancel_job
from triage.domain.core.permissions import Permission
from triage.domain.figures.studies.actions import remove_study, retry_study, start_study
from triage.domain.figures.studies.adoption import adopt, is_in_use, setups_of, study_advice
from triage.domain.figures.studies.findings import findings_of
from triage.domain.figures.studies.material import has_labels, knows_only_incidents
from triage.models import Dataset
from triage.models.jobs import Job
from triage.models.studies import StudyKind
from triage.web.access import Request, dataset_action, dataset_page, dataset_view, paginate
from triage.web.forms import refusals_on
from triage.web.reports.download import figures_csv
from triage.web.studies.charts import chart_of
from triage.web.studies.forms import StudyForm
from triage.web.studies.tables import tables_of

PAGE_SIZE = 25
PURPOSES = {
    StudyKind.REPLAY: "Play the daily queue on your own history, and see how many more incidents learning finds.",
    StudyKind.PLAN: "Replay your history at half, twice and four times the capacity, and see what each finds.",
    StudyKind.REPORT: "Judge the ranking against every known outcome: the PR curve, precision at k and the misses.",
    StudyKind.COMPARISON: "Find which detector, column or learner does best on rows that it has never seen.",
}


@dataset_page(Permission.VIEW)
def study_list(request: Request, dataset: Dataset) -> HttpResponse:
    studies = dataset.studies.select_related("job", "user").defer("findings").order_by("-pk")
    page = paginate(request, studies, PAGE_SIZE)
    context = {
        "page": page,
        "purposes": PURPOSES,
        "has_labels": has_labels(dataset),
        "is_busy": any(not study.job.is_finished for study in page),
    }
    return render(request, "studies/list.html", context)


@dataset_view(Permission.MANAGE)
def new_study(request: Request, dataset: Dataset, kind: str) -> HttpResponse:
    if kind not in StudyKind.values:
        raise Http404
    chosen = StudyKind(kind)
    form = StudyForm(request.POST if request.method == "POST" else None, dataset=dataset, kind=chosen)
    if form.is_valid():
        with refusals_on(form):
            return redirect("study", dataset.pk, start_study(request.user, dataset, kind, **form.cleaned_data).pk)
    return render(request, "studies/new.html", {"form": form, "kind": chosen, "purpose": PURPOSES[chosen]})


@dataset_page(Permission.VIEW)
def study_page(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    study = get_object_or_404(dataset.studies.select_related("job", "user"), pk=study_id)
    if request.htmx and study.job.is_finished:
        return HttpResponseClientRefresh()
    findings = findings_of(study) if study.job.state == Job.State.DONE else None
    if not findings:
        needs_tick = study.job.can_retry and not study.blank_is_normal and knows_only_incidents(dataset)
        return render(request, "studies/unfinished.html", {"study": study, "needs_tick": needs_tick})
    if request.GET.get("format") == "csv":
        return figures_csv(f"{study.kind}-{study.pk}", findings.basis, tables_of(findings))
    context: dict[str, Any] = {"study": study, "findings": findings, "picture": chart_of(findings)}
    context["advice"] = study_advice(dataset, findings)
    context["unused"] = [name for name, setup in setups_of(findings).items() if not is_in_use(dataset, setup)]
    return render(request, f"studies/{study.kind}.html", context)


@dataset_action(Permission.MANAGE)
def act(request: Request, dataset: Dataset, study_id: int, action: str) -> HttpResponse:
    study = get_object_or_404(dataset.studies, pk=study_id)
    match action:
        case "cancel":
            cancel_job(request.user, study.job)
        case "retry":
            retry_study(request.user, study, blank_is_normal="blank_is_normal" in request.POST)
        case "adopt":
            adopt(request.user, study, request.POST.get("entrant", ""))
            messages.success(request, "The ranking is changed, and today's queue is being made again.")
        case "remove":
            remove_study(request.user, study)
            return redirect("studies", dataset.pk)
        case _:
            raise Http404
    return redirect("study", dataset.pk, study.pk)
