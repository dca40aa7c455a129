"""A dataset's background jobs."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from triage.domain.core.jobs.controls import cancel_job, dismiss_job, get_job, list_jobs, retry_job, uploads_of
from triage.domain.core.jobs.kinds import KINDS
from triage.domain.core.permissions import Permission
from triage.models import Dataset
from triage.web.access import Request, dataset_page, paginate

PAGE_SIZE = 50


@dataset_page(Permission.VIEW)
def job_list(request: Request, dataset: Dataset) -> HttpResponse:
    page = paginate(request, list_jobs(dataset), PAGE_SIZE)
    files = uploads_of(dataset, page)
    context = {
        "page": page,
        "jobs": [(job, KINDS[job.kind].label, files.get(job.pk)) for job in page],
        "is_busy": any(not job.is_finished for job in page),
    }
    return render(request, "jobs/list.html", context)


@require_POST
def cancel(request: Request, job_id: int) -> HttpResponse:
    job = get_job(request.user, job_id)
    cancel_job(request.user, job)
    return redirect("jobs", job.dataset_id)


@require_POST
def retry(request: Request, job_id: int) -> HttpResponse:
    job = get_job(request.user, job_id)
    retry_job(request.user, job)
    return redirect("jobs", job.dataset_id)


@require_POST
def dismiss(request: Request, job_id: int) -> HttpResponse:
    job = get_job(request.user, job_id)
    dismiss_job(request.user, job)
    return redirect("jobs", job.dataset_id)


urlpatterns = [
    path("datasets/<int:dataset_id>/jobs/", job_list, name="jobs"),
    path("jobs/<int:job_id>/cancel/", cancel, name="job-cancel"),
    path("jobs/<int:job_id>/retry/", retry, name="job-retry"),
    path("jobs/<int:job_id>/dismiss/", dismiss, name="job-dismiss"),
]
